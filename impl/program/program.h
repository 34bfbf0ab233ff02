/* A user program: its description, and the routine that is created from it at run time and
 * dispatched like a BLAS routine. */
#ifndef REBLAS_PROGRAM_PROGRAM_H
#define REBLAS_PROGRAM_PROGRAM_H

#include "base/types.h"
#include "call/routine.h"
#include "jit/fragment.h"
#include "jit/kernel.h"

#include <reblas.h>

enum { MAX_PROGRAM_ARGUMENTS = MAX_OPERANDS + 2, MAX_NAME_BYTES = 4096, NONE = -1 };
enum { DEFAULT_BLOCK_SIZE = 256, MAX_BLOCK_SIZE = 1024 };

/* Tiles of larger elements would not fit in shared memory. */
enum { MAX_GEMM_ELEMENT_BYTES = 64 };

enum { FUNCTION_ROLE_COUNT = REBLAS_FINISH + 1, CONVENTION_COUNT = REBLAS_BY_POINTER + 1 };

/* The argument kind of reblas_loop_add_array, which extends reblas_argument_kind. */
enum { PROGRAM_LOOP_ARRAY = REBLAS_OUTPUT + 1 };

struct program_argument {
    reblas_argument_kind kind;
    int type;
    int access;     /* for a loop's array */
    int64_t extent; /* for a loop's array; NONE if each run supplies it */
    int operand;    /* index in the call's operands; NONE for an index argument */
};

/* A user function: either a name or an expression, or neither if it is not set. */
struct user_function {
    char *name;
    reblas_convention convention;
    char *expression, *argument_names;
};

struct bounds {
    int64_t start, end, step;
};

struct program {
    reblas_program_kind kind;
    struct program_argument arguments[MAX_PROGRAM_ARGUMENTS];
    int argument_count, tensor_count;
    struct user_function functions[FUNCTION_ROLE_COUNT];
    struct fragment *fragments[MAX_FRAGMENTS];
    int fragment_count;
    int requested_accumulator_type; /* NONE for the default */
    struct bounds bounds;           /* for a loop; step is 0 until they are set */
    int block_size;

    /* program_build sets the remaining members. */
    bool is_built;
    int accumulator_type;
    bool has_index, can_fail, has_alpha_beta;
    int output;         /* operand index of the last output, or NONE */
    int gemm_inputs[2]; /* operand indices of A and B; alpha and beta come after the tensors */

    unsigned array_mask; /* the array operands, except a reduction's result */

    /* A reduction's result is a scalar in routines[0] and an array in routines[1]. */
    struct routine routines[2];
    struct operand_spec operand_specs[2][MAX_OPERANDS];
    struct type_combination type_combination;

    char *functions_source; /* the prefix of every kernel's source */
    struct prototype prototypes[FUNCTION_ROLE_COUNT];
    int prototype_count;
    struct program_target *_Atomic targets;
};

cublasStatus_t program_create(reblas_program_kind kind, struct program **program);
cublasStatus_t program_add_fragment(struct program *program, struct fragment *fragment);
cublasStatus_t program_add_argument(struct program *program, struct program_argument argument);
cublasStatus_t program_set_accumulator(struct program *program, int type);
cublasStatus_t program_set_function(struct program *program, reblas_function_role role,
                                    const char *name);
/* `argument_names` may be null. */
cublasStatus_t program_set_expression(struct program *program, reblas_function_role role,
                                      const char *expression, const char *argument_names);
cublasStatus_t program_set_bounds(struct program *program, struct bounds bounds);
cublasStatus_t program_set_block_size(struct program *program, int64_t block_size);

void function_free(const struct user_function *function);

/* Returns the type of a gemm's A if `input_index` is 0, or of B if it is 1. */
static inline int get_gemm_input_type(const struct program *program, int input_index)
{
    return program->type_combination.types[program->gemm_inputs[input_index]];
}

/* Returns the largest element size among a gemm's A, B and accumulator. */
static inline int64_t get_max_gemm_element_bytes(const struct program *program)
{
    return max_i64(get_type_size(program->accumulator_type),
                   max_i64(get_type_size(get_gemm_input_type(program, 0)),
                           get_type_size(get_gemm_input_type(program, 1))));
}

static inline bool program_has_accumulator(const struct program *program)
{
    return program->kind == REBLAS_REDUCE || program->kind == REBLAS_PRODUCT;
}

static inline bool program_has_function(const struct program *program, reblas_function_role role)
{
    return role == REBLAS_TRANSFORM || program_has_accumulator(program);
}

static inline bool function_is_set(const struct user_function *function)
{
    return function->name || function->expression;
}

/* Whether a gemm program computes the ordinary BLAS product: default multiply and add functions,
 * one type for A and B, and the accumulator type that cuBLAS uses for that type. */
static inline bool is_plus_times_gemm(const struct program *program)
{
    const int type = get_gemm_input_type(program, 0), accumulator_type = program->accumulator_type;
    const bool is_half = type == CUDA_R_16F || type == CUDA_R_16BF;
    const bool is_blas_type =
        type == CUDA_R_32F || type == CUDA_R_64F || type == CUDA_C_32F || type == CUDA_C_64F;
    for (int role = 0; role < REBLAS_FINISH; ++role)
        if (function_is_set(&program->functions[role]))
            return false;
    return type == get_gemm_input_type(program, 1) &&
           (is_half ? accumulator_type == CUDA_R_32F : is_blas_type && accumulator_type == type);
}

static inline int program_count_arguments(const struct program *program, reblas_argument_kind kind)
{
    int count = 0;
    for (int i = 0; i < program->argument_count; ++i)
        count += program->arguments[i].kind == kind;
    return count;
}

static inline const char *get_program_kind_name(reblas_program_kind kind)
{
    static const char *const names[] = {[REBLAS_MAP] = "REBLAS_MAP",
                                        [REBLAS_REDUCE] = "REBLAS_REDUCE",
                                        [REBLAS_PRODUCT] = "REBLAS_PRODUCT",
                                        [REBLAS_LOOP] = "REBLAS_LOOP"};
    return names[kind];
}

#endif
