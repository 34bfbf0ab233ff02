/* The level-1 copy kernel, for other launchers. */
#ifndef REBLAS_BLAS_LEVEL1_H
#define REBLAS_BLAS_LEVEL1_H

#include "call/call.h"

cublasStatus_t copy_vector(const struct queue *queue, cudaDataType_t type, int64_t n,
                           struct vector_argument source, struct vector_argument destination);

#endif
