/* The recursive step that trsm and trmm share: a diagonal block of A is split into two diagonal
 * blocks and one general block. */
#ifndef REBLAS_BLAS_TRIANGULAR_BLOCKS_H
#define REBLAS_BLAS_TRIANGULAR_BLOCKS_H

#include "blas/subcall.h"

/* Ranges of the rows of B for side = left, or of its columns. The result in `dependent` depends on
 * both ranges, and the result in `independent` only on its own. */
struct triangle_halves {
    struct index_range independent, dependent;
};

static inline int64_t call_get_nrhs(const struct call *call)
{
    return call->parameters[call->parameters[PARAMETER_SIDE] == CUBLAS_SIDE_LEFT ? PARAMETER_N
                                                                                 : PARAMETER_M];
}

/* `range` must have at least 256 indices. */
struct triangle_halves split_triangle(const struct call *call, struct index_range range);

/* Computes C(dependent) = alpha op(A)(dependent, independent) B(independent) + beta C(dependent),
 * or its transpose for side = right. C is the parent call's output. */
cublasStatus_t multiply_off_diagonal_block(const struct subcall_context *context,
                                           struct triangle_halves halves,
                                           const struct operand *alpha, const struct operand *beta);

#endif
