/* Selects and launches the built-in kernel for a call. */
#ifndef REBLAS_BLAS_REGISTRY_H
#define REBLAS_BLAS_REGISTRY_H

#include "blas/kernel_spec.h"

/* Returns the reason that cuBLAS must run `call`, or null if a built-in kernel can. Needs
 * call->queue.gpu. */
const char *get_fallback_reason(const struct call *call);

/* The part of get_fallback_reason that needs only `spec`, the result of select_kernel, and whether
 * the call has an epilogue. */
const char *check_selected_kernel(const struct kernel_spec *spec, const struct call *call);

/* Requires that get_fallback_reason returned null, that the device can access every array, and that
 * each scalar is on the host or on this device. */
cublasStatus_t launch_builtin_kernel(struct call *call);

/* Returns the reason that cuBLAS must run a call whose launch returned `status`, or null if
 * `status` is final. If there is a reason, the outputs are unmodified. */
static inline const char *get_launch_fallback_reason(cublasStatus_t status)
{
    if (status == CUBLAS_STATUS_ALLOC_FAILED)
        return "no scratch memory";
    return status == CUBLAS_STATUS_NOT_INITIALIZED ? "the kernel cannot be built" : NULL;
}

#endif
