/* Launches a program's kernels, and checks the statuses that its user functions return. */
#ifndef REBLAS_PROGRAM_LAUNCH_H
#define REBLAS_PROGRAM_LAUNCH_H

#include "call/call.h"

/* The `launch` member of every program's routine. */
cublasStatus_t launch_program(struct call *call);

#endif
