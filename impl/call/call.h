/* The description of one call of a routine or a user's program, shared by all interfaces and
 * routes. */
#ifndef REBLAS_CALL_CALL_H
#define REBLAS_CALL_CALL_H

#include "base/float_environment.h"
#include "base/types.h"
#include "call/routine.h"
#include "device/queue.h"
#include "epilogue_arguments.h"
#include "memory/memory_type.h"
#include "memory/tensor.h"
#include "trace/trace.h"

/* The BLAS library that the caller of a host BLAS symbol would have reached without reblas. */
struct host_blas_caller {
    /* Runs the original call. Null if no library defines the symbol. */
    void (*run_call)(const struct host_blas_caller *caller);
    /* Runs a tile task of the call. Returns false if the library lacks the task's routine. */
    bool (*run_tile)(const struct host_blas_caller *caller, const struct call *tile_call);
};

/* The interface, stream and pointer mode through which a call was made. */
struct call_context {
    const char *name;
    cublasHandle_t handle; /* or null */
    CUstream stream;
    int device;
    bool device_pointer_mode;
    bool has_cublas_semantics; /* cuBLAS reports invalid arguments and runs scalar-only routines */
    bool is_blocking;          /* the call synchronizes before it returns, for any memory type */

    const struct host_blas_caller *host_blas; /* null except in a host BLAS call */
    const char *cpu_only_reason;              /* if not null, why the call must run on the CPU */
};

/* Staging changes `data`, `ld_or_inc`, `batch_stride` and `tensor` to describe the device copy. */
struct operand {
    void *data;        /* the lowest address of a vector or a tensor */
    int64_t ld_or_inc; /* an increment or a leading dimension */
    int64_t batch_stride;
    const struct tensor *tensor; /* for OPERAND_TENSOR */
    cudaDataType_t type;
    struct location location;
    int access; /* operand_spec.access, minus accesses that a zero size or scalar eliminates */
};

struct call {
    struct call_context context;
    const struct routine *routine;
    const struct entry *entry;                /* null for a user's program */
    struct program_run *run;                  /* null for a routine in routines[] */
    struct type_combination *types;           /* null if the routine table lacks these types */
    const struct epilogue_argument *epilogue; /* null except in a gemm of cublasLtMatmul */
    int64_t parameters[PARAMETER_COUNT];
    struct trace trace;
    struct queue queue;
    int64_t (*moved_bytes)[2]; /* if not null, receives each operand's bytes, by enum direction */
    bool has_host_arrays;      /* host arrays are staged, so the call synchronizes */
    struct float_environment caller_environment;
    struct operand operands[MAX_OPERANDS];
};

/* Initializes a call with `types`, unit increments and no arguments. */
void call_init(struct call *call, const struct call_context *context, const struct routine *routine,
               struct type_combination *types);

/* Returns the first operand that the device would load from a misaligned address, or -1. */
int find_misaligned_operand(const struct call *call);

static inline const struct operand_spec *call_get_spec(const struct call *call, int operand)
{
    return &call->routine->operand_specs[operand];
}

/* The type of the routine's primary operand. */
static inline cudaDataType_t call_get_type(const struct call *call)
{
    return call->operands[call->routine->primary_operand].type;
}

static inline const struct operand *call_get_output(const struct call *call)
{
    return &call->operands[call->routine->output_operand];
}

static inline bool call_is_scalar(const struct call *call, int operand)
{
    return call_get_spec(call, operand)->kind == OPERAND_SCALAR;
}

static inline int call_get_scalar_bytes(const struct call *call, int operand)
{
    return call_get_spec(call, operand)->count * get_type_size(call->operands[operand].type);
}

static inline struct footprint call_get_footprint(const struct call *call, int operand)
{
    return call->routine->get_footprint(call, operand);
}

/* Whether a level-3 call has k == 0 or alpha == 0. alpha must be in host memory. */
static inline bool call_has_no_product(const struct call *call)
{
    return call->routine->get_k(call) == 0 ||
           type_value_is_zero(call->operands[LEVEL3_ALPHA].type, call->operands[LEVEL3_ALPHA].data);
}

/* Whether op(A) of a trmm or trsm is lower triangular, after a right-side call is transposed into a
 * left-side one. */
static inline bool is_effectively_lower(const struct call *call)
{
    return (call->parameters[PARAMETER_UPLO] == CUBLAS_FILL_MODE_LOWER) ^
           (call->parameters[PARAMETER_TRANSA] != CUBLAS_OP_N) ^
           (call->parameters[PARAMETER_SIDE] == CUBLAS_SIDE_RIGHT);
}

/* The number of distinct arrays that an operand refers to. */
static inline int64_t call_get_array_count(const struct call *call, int operand)
{
    const enum operand_kind kind = call_get_spec(call, operand)->kind;
    if (kind == OPERAND_TENSOR)
        return axes_get_size(&call->operands[operand].tensor->planes);
    if (kind == OPERAND_STRIDED_BATCH && call->operands[operand].batch_stride == 0)
        return min_i64(call->parameters[PARAMETER_BATCH], 1);
    return kind == OPERAND_STRIDED_BATCH || kind == OPERAND_POINTER_BATCH
               ? call->parameters[PARAMETER_BATCH]
               : 1;
}

/* Element 0 of a vector operand, which is its last in memory if the increment is negative. */
static inline void *get_vector_start(const struct operand *vector, int64_t length)
{
    const int64_t offset =
        vector->ld_or_inc < 0 && length > 0 ? (1 - length) * vector->ld_or_inc : 0;
    return (char *)vector->data + offset * get_type_size(vector->type);
}

#endif
