/* Converts any level-2 matrix-vector product to the argument that its kernels share. */
#ifndef REBLAS_BLAS_GEMV_ARGUMENTS_H
#define REBLAS_BLAS_GEMV_ARGUMENTS_H

#include "blas/matrix_storage.h"

struct gemv_argument make_gemv_argument(const struct call *call);

/* True for gemv and gbmv, whose matrix is neither symmetric nor triangular. */
static inline bool is_general_matrix(const struct gemv_argument *gemv)
{
    return gemv->diagonal == DIAGONAL_IN_BAND;
}

/* Returns the number of active outputs: the leading outputs whose row of op(A) intersects the
 * band. */
int64_t count_active_outputs(const struct gemv_argument *gemv);

#endif
