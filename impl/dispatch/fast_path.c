#include "dispatch/fast_path.h"

#include "base/settings.h"
#include "memory/memory_type.h"
#include "memory/resident.h"
#include "vendor/library.h"

bool can_forward_directly(cublasHandle_t handle, int scalar_count, int pointer_count,
                          void *const *pointers)
{
    cublasPointerMode_t mode;
    CUdevice device = 0;
    if (get_settings()->is_tracing || has_resident_regions() || vendor_load(LIBRARY_CUBLAS) ||
        !driver_is_available() || VENDOR(cublasGetPointerMode_v2)(handle, &mode) ||
        (mode == CUBLAS_POINTER_MODE_DEVICE && driver.cuCtxGetDevice(&device)))
        return false;
    for (int i = 0; i < pointer_count; ++i) {
        const bool expected_on_host = i < scalar_count && mode == CUBLAS_POINTER_MODE_HOST;
        const struct location location = expected_on_host
                                             ? query_scalar_location(pointers[i], false)
                                             : query_pointer_location(pointers[i]);
        if (expected_on_host
                ? !pointers[i] || location.memory_type != MEMORY_HOST
                : !is_on_device(location) || (i < scalar_count && location.device != device))
            return false;
    }
    return true;
}
