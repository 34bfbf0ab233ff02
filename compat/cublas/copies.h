/* cublas{Set,Get}{Vector,Matrix}. Large copies of pageable host memory use the bounce buffers, and
 * an array in a resident region is replaced by its device copy. All other calls, including those
 * with invalid sizes, are forwarded to cuBLAS. */
#ifndef REBLAS_COMPAT_CUBLAS_COPIES_H
#define REBLAS_COMPAT_CUBLAS_COPIES_H

#include "base/status.h"

__typeof__(cublasSetVector) override_cublasSetVector, override_cublasGetVector;
__typeof__(cublasSetMatrix) override_cublasSetMatrix, override_cublasGetMatrix;

#endif
