/* Selects between the CPU and the worker process for a host BLAS call. */
#ifndef REBLAS_DISPATCH_OFFLOAD_H
#define REBLAS_DISPATCH_OFFLOAD_H

#include "call/call.h"

/* Returns why the call should run on the CPU, or null. May start the worker and wait for it. */
const char *get_no_offload_reason(const struct call *call);

/* Runs the call in the worker. If the worker fails after it has written part of the output, the CPU
 * computes the rest. `*has_run` stays false if the output is unmodified. */
cublasStatus_t offload_call(struct call *call, bool *has_run);

/* Starts the worker, and lets the first profitable call use it. */
void prestart_worker(void);

/* Returns the reason that the log and the report give for a failure of the GPU route. */
const char *get_failure_reason(cublasStatus_t status);

#endif
