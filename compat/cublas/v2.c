#include "cublas/v2.h"

#include "blas/kernel_cache.h"
#include "dispatch/dispatch.h"
#include "vendor/cublas_handle_pool.h"
#include "vendor/cublas_settings.h"
#include "vendor/library.h"

cublasStatus_t dispatch_v2_call(const struct entry *entry, cublasHandle_t handle,
                                const raw_argument *raw_arguments)
{
    struct call_context context = {.name = entry->name,
                                   .handle = handle,
                                   .device = CURRENT_DEVICE,
                                   .has_cublas_semantics = true};
    cublasPointerMode_t mode;
    TRY(vendor_require(LIBRARY_CUBLAS));
    TRY(VENDOR(cublasGetStream_v2)(handle, &context.stream));
    TRY(VENDOR(cublasGetPointerMode_v2)(handle, &mode));
    context.device_pointer_mode = mode == CUBLAS_POINTER_MODE_DEVICE;
    return dispatch_entry(&context, entry, &entry->signature, raw_arguments);
}

cublasStatus_t override_cublasCreate_v2(cublasHandle_t *handle)
{
    TRY(vendor_require(LIBRARY_CUBLAS));
    const cublasStatus_t status = VENDOR(cublasCreate_v2)(handle);
    if (status == CUBLAS_STATUS_NOT_INITIALIZED && driver_initialize() != CUBLAS_STATUS_SUCCESS)
        print_last_error();
    if (status == CUBLAS_STATUS_SUCCESS)
        load_kernels_if_eager(CURRENT_DEVICE);
    return status;
}

cublasStatus_t override_cublasDestroy_v2(cublasHandle_t handle)
{
    TRY(vendor_require(LIBRARY_CUBLAS));
    handle_clear_workspace(handle, true);
    return VENDOR(cublasDestroy_v2)(handle);
}

cublasStatus_t override_cublasSetWorkspace_v2(cublasHandle_t handle, void *memory, size_t bytes)
{
    TRY(vendor_require(LIBRARY_CUBLAS));
    TRY(VENDOR(cublasSetWorkspace_v2)(handle, memory, bytes));
    handle_record_workspace(handle, memory, bytes);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t override_cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream)
{
    TRY(vendor_require(LIBRARY_CUBLAS));
    TRY(VENDOR(cublasSetStream_v2)(handle, stream));
    handle_clear_workspace(handle, false);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t override_cublasLoggerConfigure(int is_enabled, int uses_stdout, int uses_stderr,
                                              const char *path)
{
    TRY(vendor_require(LIBRARY_CUBLAS));
    TRY(VENDOR(cublasLoggerConfigure)(is_enabled, uses_stdout, uses_stderr, path));
    record_cublas_logger_state(is_enabled);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t override_cublasSetLoggerCallback(cublasLogCallback callback)
{
    TRY(vendor_require(LIBRARY_CUBLAS));
    TRY(VENDOR(cublasSetLoggerCallback)(callback));
    if (callback)
        record_cublas_logger_state(true);
    return CUBLAS_STATUS_SUCCESS;
}
