/* Lets a v2 entry point forward to cuBLAS without building a call, which saves 0.2 us. */
#ifndef REBLAS_DISPATCH_FAST_PATH_H
#define REBLAS_DISPATCH_FAST_PATH_H

#include "base/status.h"

#include <stdbool.h>

/* True if tracing is off, every array is in device memory and every scalar is in the memory
 * that the handle's pointer mode specifies. `pointers` has `pointer_count` entries, the scalars
 * first. */
bool can_forward_directly(cublasHandle_t handle, int scalar_count, int pointer_count,
                          void *const *pointers);

#endif
