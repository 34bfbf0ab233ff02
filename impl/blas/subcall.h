/* Lets a launcher run parts of its call as other calls, on built-in kernels or on cuBLAS. */
#ifndef REBLAS_BLAS_SUBCALL_H
#define REBLAS_BLAS_SUBCALL_H

#include "call/call.h"
#include "memory/workspace.h"

struct subcall_context {
    const struct call *parent;
    cublasHandle_t handle; /* has the modes and the workspace of the parent's handle, if any */
    struct private_handle *pooled; /* null if `handle` is the parent's */
    struct workspace workspace;    /* of `pooled`, if the parent has no handle and is captured */
    bool uses_device_scalars;
};

/* Acquires a cuBLAS handle, so that no subcall fails later for lack of memory. The scalars of every
 * subcall must be on the device if `uses_device_scalars`, and otherwise on the host. */
cublasStatus_t subcall_context_open(struct subcall_context *context, const struct call *parent,
                                    bool uses_device_scalars);
void subcall_context_close(const struct subcall_context *context);

#define SCOPED_SUBCALL_CONTEXT(name)                                                               \
    __attribute__((cleanup(subcall_context_close))) struct subcall_context name = {0}

/* Returns a call of the parent's type, whose parameters and operands are still to be set. */
struct call make_subcall(const struct subcall_context *context, enum routine_id id);

/* Makes the scalar `sign`, which is 1 or -1. A device scalar is stored in `device_memory`. */
cublasStatus_t make_unit_scalar(const struct subcall_context *context, int sign,
                                char *device_memory, struct operand *scalar);

/* The arguments of a gemm in the parent's type. */
struct gemm_subcall {
    int64_t transa, transb, m, n, k;
    struct operand alpha, a, b, beta, c;
};

/* Uses the kernel that the selection rules choose, or else cuBLAS. */
cublasStatus_t run_gemm_subcall(const struct subcall_context *context,
                                const struct gemm_subcall *gemm);

/* Returns the part of `matrix` that starts at element (`row`, `column`) of op(`matrix`). */
static inline struct operand get_submatrix(struct operand matrix, bool is_transposed, int64_t row,
                                           int64_t column)
{
    const int64_t offset =
        is_transposed ? column + row * matrix.ld_or_inc : row + column * matrix.ld_or_inc;
    matrix.data = (char *)matrix.data + offset * get_type_size(matrix.type);
    return matrix;
}

static inline bool is_device_scalar(const struct operand *scalar)
{
    return scalar->location.memory_type != MEMORY_HOST;
}

/* The workspace limit of a launcher that copies panels of its operands. */
enum { MAX_PANEL_BYTES = 256 << 20 };

/* Divides `line_count` rows or columns into the fewest equal panels within MAX_PANEL_BYTES. Returns
 * the lines per panel, which is a multiple of `multiple`. */
static inline int64_t choose_panel_length(int64_t line_count, int64_t line_bytes, int64_t multiple)
{
    const int64_t max_length = MAX_PANEL_BYTES / line_bytes / multiple * multiple;
    return round_up(ceil_div(line_count, ceil_div(line_count, max_length)), multiple);
}

/* For get_unsupported_reason of a launcher that reads A and B even if alpha is zero. */
const char *check_has_product(const struct call *call);

/* Once part of the output is overwritten, a failed call must not fall back to another route. */
static inline cublasStatus_t forbid_fallback(cublasStatus_t status)
{
    return status == CUBLAS_STATUS_SUCCESS ? status : CUBLAS_STATUS_EXECUTION_FAILED;
}

#endif
