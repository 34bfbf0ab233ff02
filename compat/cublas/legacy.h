/* The legacy interface of cublas.h, which has one stream and one error state for the process. */
#ifndef REBLAS_COMPAT_CUBLAS_LEGACY_H
#define REBLAS_COMPAT_CUBLAS_LEGACY_H

#include "call/call.h"

/* For cublas.h and the Fortran wrappers of device arrays. Sets the legacy error state. */
void dispatch_legacy_call(const struct entry *entry, const char *name,
                          const raw_argument *raw_arguments);

/* For the thunking wrappers, which are blocking and need no GPU. */
void dispatch_thunking_call(const struct entry *entry, const char *name,
                            const raw_argument *raw_arguments);

cublasStatus_t override_cublasInit(void);
cublasStatus_t override_cublasShutdown(void);
cublasStatus_t override_cublasGetError(void);

#endif
