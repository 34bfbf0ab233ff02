/* Converts a level-3 call or a batched gemv to the kernels' form, C = alpha A B^T + beta C. */
#ifndef REBLAS_BLAS_GEMM_ARGUMENTS_H
#define REBLAS_BLAS_GEMM_ARGUMENTS_H

#include "call/call.h"
#include "level3_arguments.h"

/* Returns op(operand `index`), where `operation` is a cublasOperation_t. */
static inline struct matrix_argument make_matrix_argument(const struct call *call, int index,
                                                          int64_t operation)
{
    const struct operand *operand = &call->operands[index];
    const int64_t size = get_type_size(operand->type), pitch = operand->ld_or_inc * size;
    return (struct matrix_argument){operand->data, operation ? pitch : size,
                                    operation ? size : pitch, operation == CUBLAS_OP_C};
}

static inline struct matrix_argument transpose_matrix(struct matrix_argument matrix)
{
    return (struct matrix_argument){matrix.first, matrix.column_stride, matrix.row_stride,
                                    matrix.conjugated};
}

/* Returns log2 of the row count allotted to each matrix when several matrices share an MMA tile. */
static inline int get_row_shift(int64_t rows) { return rows <= 2 ? 1 : rows <= 4 ? 2 : 3; }

static inline int64_t call_get_batch_count(const struct call *call)
{
    return call->routine->unbatched ? call->parameters[PARAMETER_BATCH] : 1;
}

struct batch_addressing make_batch_addressing(const struct call *call, int index);
struct gemm_argument make_gemm_argument(const struct call *call);

/* For batched gemm and gemv. A gemv, or a gemm with m == 1, becomes a gemm with n == 1. */
struct gemm_batched_argument make_gemm_batched_argument(const struct call *call);

/* An update of the upper triangle is transposed, so that it writes the lower triangle. */
struct gemm_split_k_argument make_rank_k_argument(const struct call *call);

/* A right-side call is transposed, so that the symmetric or triangular matrix is the product's A.
 */
struct gemm_split_k_argument make_symm_trmm_argument(const struct call *call);

/* Both rewrite the product to compute C^T = alpha B A^T + beta C^T. */
void transpose_gemm(struct gemm_argument *gemm);
void transpose_gemm_batched(struct gemm_batched_argument *batch);

#endif
