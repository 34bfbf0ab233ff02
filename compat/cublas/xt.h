/* The cublasXt interface. reblas dispatches single-GPU calls itself. Multi-GPU calls, and calls
 * with an invalid argument, are forwarded to cuBLAS. */
#ifndef REBLAS_COMPAT_CUBLAS_XT_H
#define REBLAS_COMPAT_CUBLAS_XT_H

#include "call/call.h"

/* `vendor_function` is the cublasXt function's index in vendor_functions. */
cublasStatus_t dispatch_xt_call(const struct entry *entry, int vendor_function, void *handle,
                                const raw_argument *raw_arguments);

#endif
