/* Keeps cuBLAS and native calls on host arrays on the CPU until the start policy initializes the
 * GPU in this process, on a background thread. */
#ifndef REBLAS_DISPATCH_ASYNC_INIT_H
#define REBLAS_DISPATCH_ASYNC_INIT_H

#include "call/call.h"

/* Returns why the call should run on the CPU, or null. May start the initialization and wait for
 * it. */
const char *get_cpu_route_reason(const struct call *call);

#endif
