/* The v2 interface. Its handles are created by cuBLAS, and reblas only reads their state. */
#ifndef REBLAS_COMPAT_CUBLAS_V2_H
#define REBLAS_COMPAT_CUBLAS_V2_H

#include "call/call.h"

cublasStatus_t dispatch_v2_call(const struct entry *entry, cublasHandle_t handle,
                                const raw_argument *raw_arguments);

#endif
