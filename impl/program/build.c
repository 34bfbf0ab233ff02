#include "program/build.h"

#include "base/float_environment.h"
#include "program/functions.h"
#include "program/gemm_tiles.h"
#include "program/launch.h"
#include "program/loop.h"
#include "program/map.h"
#include "program/reduce.h"

#include <stdlib.h>

static const struct program_argument *find_nth_argument(const struct program *program,
                                                        reblas_argument_kind kind, int n)
{
    for (int i = 0; i < program->argument_count; ++i)
        if (program->arguments[i].kind == kind && n-- == 0)
            return &program->arguments[i];
    return NULL;
}

static const char *find_missing_component(const struct program *program)
{
    const struct user_function *functions = program->functions;
    const reblas_program_kind kind = program->kind;
    const int input_count = program_count_arguments(program, REBLAS_INPUT);
    const int output_count = program_count_arguments(program, REBLAS_OUTPUT);
    if (kind == REBLAS_LOOP && program_count_arguments(program, REBLAS_INDEX) == 0)
        return "an index";
    if (kind != REBLAS_LOOP && output_count == 0)
        return "an output";
    if (kind == REBLAS_REDUCE && input_count + output_count == 1)
        return "an input";
    if (kind == REBLAS_PRODUCT && input_count < 2)
        return "two inputs, A and B";
    const bool has_default_transform =
        kind == REBLAS_PRODUCT || (kind == REBLAS_REDUCE && program->argument_count == 2);
    if (!function_is_set(&functions[REBLAS_TRANSFORM]) && !has_default_transform)
        return kind == REBLAS_LOOP ? "a body" : "a transform function";
    if (function_is_set(&functions[REBLAS_COMBINE]) &&
        !function_is_set(&functions[REBLAS_IDENTITY]))
        return "an identity function";
    for (int role = 0; role < FUNCTION_ROLE_COUNT; ++role)
        if (functions[role].name && program->fragment_count == 0)
            return "a fragment";
    return NULL;
}

cublasStatus_t program_check(const struct program *program)
{
    const char *missing = find_missing_component(program);
    return missing ? FAIL(CUBLAS_STATUS_INVALID_VALUE, "incomplete program: it needs %s", missing)
                   : CUBLAS_STATUS_SUCCESS;
}

static bool is_narrow_float(int type)
{
    return type == CUDA_R_16F || type == CUDA_R_16BF || type == CUDA_R_8F_E4M3 ||
           type == CUDA_R_8F_E5M2;
}

static int resolve_accumulator_type(const struct program *program)
{
    const bool is_gemm = program->kind == REBLAS_PRODUCT;
    if (program->requested_accumulator_type != NONE)
        return program->requested_accumulator_type;
    if (!program_has_accumulator(program))
        return CUDA_R_32F;
    const int type =
        program->type_combination.types[is_gemm ? program->gemm_inputs[0] : program->output];
    if (is_narrow_float(type))
        return CUDA_R_32F;
    return is_gemm && !type_is_struct(type) && get_type_size(type) < 4 ? CUDA_R_32I : type;
}

static void add_operand(struct program *program, int operand, const char *name, int type,
                        bool is_array, int access)
{
    program->type_combination.types[operand] = type;
    program->operand_specs[0][operand] =
        (struct operand_spec){.name = name,
                              .kind = is_array ? OPERAND_TENSOR : OPERAND_SCALAR,
                              .access = access,
                              .scale_operand = NO_SCALE_OPERAND,
                              .count = 1};
    program->array_mask |= (unsigned)is_array << operand;
}

static void add_argument_operands(struct program *program)
{
    static const char *const names[MAX_OPERANDS] = {"tensor0",  "tensor1",  "tensor2",  "tensor3",
                                                    "tensor4",  "tensor5",  "tensor6",  "tensor7",
                                                    "tensor8",  "tensor9",  "tensor10", "tensor11",
                                                    "tensor12", "tensor13", "tensor14", "tensor15"};
    program->array_mask = 0;

    for (int i = 0; i < program->argument_count; ++i) {
        const struct program_argument *argument = &program->arguments[i];
        const reblas_argument_kind kind = argument->kind;
        const bool is_result =
            program->kind == REBLAS_REDUCE && argument->operand == program->output;
        /* A loop's outputs are also marked as read, and so uploaded: elements that the body does
         * not write keep their values. */
        if (kind != REBLAS_INDEX)
            add_operand(program, argument->operand, names[argument->operand], argument->type,
                        kind != REBLAS_PARAMETER && !is_result,
                        kind == PROGRAM_LOOP_ARRAY ? argument->access | OPERAND_READ
                        : kind == REBLAS_OUTPUT    ? OPERAND_WRITTEN
                                                   : OPERAND_READ);
    }
}

static cublasStatus_t add_alpha_beta(struct program *program)
{
    const int accumulator_type = program->accumulator_type,
              output_type = program->type_combination.types[program->output];
    const int alpha = program->tensor_count, beta = alpha + 1;
    struct operand_spec *specs = program->operand_specs[0];
    if (is_narrow_float(accumulator_type))
        return FAIL(CUBLAS_STATUS_NOT_SUPPORTED,
                    "accumulator type = %s, expected a type other than 8-bit or 16-bit floating "
                    "point for REBLAS_PRODUCT",
                    get_type_name(accumulator_type).text);
    if (get_max_gemm_element_bytes(program) > MAX_GEMM_ELEMENT_BYTES)
        return FAIL(
            CUBLAS_STATUS_NOT_SUPPORTED,
            "the largest type of A, B and the accumulator has %d bytes, expected at most %d",
            (int)get_max_gemm_element_bytes(program), MAX_GEMM_ELEMENT_BYTES);
    program->has_alpha_beta = !type_is_struct(accumulator_type) && !type_is_struct(output_type) &&
                              type_is_complex(accumulator_type) >= type_is_complex(output_type);
    const int scalar_type = program->has_alpha_beta ? accumulator_type : CUDA_R_32F;
    add_operand(program, alpha, "alpha", scalar_type, false, OPERAND_READ);
    add_operand(program, beta, "beta", scalar_type, false, OPERAND_READ);
    for (int i = 0; i < 2; ++i) {
        specs[program->gemm_inputs[i]].name = i == 0 ? "A" : "B";
        specs[program->gemm_inputs[i]].scale_operand = alpha;
    }
    specs[program->output].name = "C";
    specs[program->output].scale_operand = beta;
    specs[program->output].access |= OPERAND_READ;
    return CUBLAS_STATUS_SUCCESS;
}

static bool is_run_empty(const struct call *call) { return call->run->is_empty; }

static struct footprint get_tensor_footprint(const struct call *call, int operand)
{
    return call->operands[operand].tensor->plane;
}

static void make_routines(struct program *program, int operand_count)
{
    static const struct argument length_argument = {"n", ARGUMENT_VALUE, PARAMETER_N};
    static const char *const names[] = {"reblas_user_map", "reblas_user_reduce",
                                        "reblas_user_product", "reblas_user_loop"};
    memcpy(program->operand_specs[1], program->operand_specs[0], sizeof program->operand_specs[1]);
    if (program->kind == REBLAS_REDUCE)
        program->operand_specs[1][program->output].kind = OPERAND_TENSOR;
    for (int i = 0; i < COUNT_OF(program->routines); ++i)
        program->routines[i] =
            (struct routine){.id = ROUTINE_COUNT,
                             .name = names[program->kind],
                             .level = 1,
                             .signature = {.arguments = &length_argument, .count = 1},
                             .operand_specs = program->operand_specs[i],
                             .operand_count = operand_count,
                             .output_operand = operand_count - 1,
                             .is_empty = is_run_empty,
                             .get_footprint = get_tensor_footprint,
                             .launch = launch_program};
}

static cublasStatus_t resolve_program(struct program *program)
{
    const bool is_gemm = program->kind == REBLAS_PRODUCT;
    program->output = program->kind == REBLAS_LOOP ? NONE : program->tensor_count - 1;
    for (int i = 0; i < 2; ++i)
        program->gemm_inputs[i] =
            is_gemm ? find_nth_argument(program, REBLAS_INPUT, i)->operand : NONE;
    program->has_index = program_count_arguments(program, REBLAS_INDEX) > 0;
    program->can_fail = false;
    for (const struct user_function *function = program->functions;
         function < program->functions + FUNCTION_ROLE_COUNT; ++function)
        program->can_fail |= function->name && function->convention == REBLAS_WITH_STATUS;
    add_argument_operands(program);
    program->accumulator_type = resolve_accumulator_type(program);
    if (is_gemm)
        TRY(add_alpha_beta(program));
    make_routines(program, program->tensor_count + (is_gemm ? 2 : 0));
    return write_functions(program);
}

static struct variant get_default_variant(const struct program *program, int architecture)
{
    switch (program->kind) {
    case REBLAS_MAP:
        return get_default_map_variant(program);
    case REBLAS_REDUCE:
        return get_default_reduce_variant(program);
    case REBLAS_PRODUCT:
        return get_default_gemm_variant(program, architecture);
    default:
        return get_default_loop_variant(program);
    }
}

/* Frees the variants, prototypes and source that program_build created. Loaded kernels stay
 * loaded. */
static void discard_build(struct program *program)
{
    variants_free(program);
    for (int i = 0; i < program->prototype_count; ++i)
        free(program->prototypes[i].text);
    program->prototype_count = 0;
    free(program->functions_source);
    program->functions_source = NULL;
}

cublasStatus_t program_build(struct program *program, int architecture, bool loads_kernel)
{
    SCOPED_DEFAULT_FLOAT_ENVIRONMENT(caller_environment);
    TRY(program_check(program));
    cublasStatus_t status = program->is_built ? CUBLAS_STATUS_SUCCESS : resolve_program(program);
    if (status == CUBLAS_STATUS_SUCCESS) {
        const struct variant variant = get_default_variant(program, architecture);
        CUkernel kernel;
        status = loads_kernel ? variant_load(program, &variant, architecture, &kernel)
                              : variant_build(program, &variant, architecture);
    }
    if (!program->is_built && status != CUBLAS_STATUS_SUCCESS)
        discard_build(program);
    else if (!program->is_built)
        program->is_built = true;
    return status;
}

void program_destroy(struct program *program)
{
    discard_build(program);
    for (int i = 0; i < program->fragment_count; ++i)
        fragment_release(program->fragments[i]);
    for (int role = 0; role < FUNCTION_ROLE_COUNT; ++role)
        function_free(&program->functions[role]);
    free(program);
}
