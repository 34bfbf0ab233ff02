/* Runs a call on the CPU. Its operands must be in host memory, and of type S, D, C or Z. */
#ifndef REBLAS_BACKEND_CPU_H
#define REBLAS_BACKEND_CPU_H

#include "call/call.h"

/* Loads what the call needs. Returns NOT_INITIALIZED if there is no CPU BLAS, and NOT_SUPPORTED if
 * the routine, types or sizes need a GPU. */
cublasStatus_t cpu_prepare(const struct call *call);

/* Runs a call for which cpu_prepare succeeded. */
void cpu_run(const struct call *call);

cublasStatus_t cpu_prepare_and_run(struct call *call);

#endif
