/* Runs a call on the installed cuBLAS. */
#ifndef REBLAS_BACKEND_CUBLAS_H
#define REBLAS_BACKEND_CUBLAS_H

#include "call/call.h"

/* Every array must be device-accessible, and the scalars all on the host or all on the device. */
cublasStatus_t run_cublas_routine(struct call *call);

/* Calls a v2 function with MAX_ARGUMENTS arguments after the handle. All are integers or pointers,
 * which the calling convention passes alike, and the callee ignores any extra ones. */
cublasStatus_t call_with_raw_arguments(void *function, cublasHandle_t handle,
                                       const raw_argument *raw_arguments);

#endif
