/* A built-in kernel must not run a call that cuBLASLt rejects, since programs probe for support. */
#ifndef REBLAS_COMPAT_CUBLASLT_MATMUL_VALIDATION_H
#define REBLAS_COMPAT_CUBLASLT_MATMUL_VALIDATION_H

#include "cublaslt/descriptors.h"

/* Asks cuBLASLt whether it would run the call, without launching anything. `descriptors` must be
 * complete, and has_other_attributes must be false. */
bool is_accepted_by_cublaslt(const struct matmul_arguments *arguments,
                             const struct matmul_descriptors *descriptors);

#endif
