#include "cublas/legacy.h"

#include "blas/kernel_cache.h"
#include "dispatch/dispatch.h"
#include "vendor/cublas_handle_pool.h"
#include "vendor/library.h"

#include <stdatomic.h>

static _Atomic(CUstream) kernel_stream;
static _Atomic cublasStatus_t last_status;

/* As in cuBLAS, each routine overwrites the error state, even if it succeeds. */
static cublasStatus_t dispatch_without_handle(const struct entry *entry, const char *name,
                                              const raw_argument *raw_arguments, bool is_thunking)
{
    const struct call_context context = {.name = name,
                                         .stream = kernel_stream,
                                         .device = is_thunking ? ANY_DEVICE : CURRENT_DEVICE,
                                         .has_cublas_semantics = !is_thunking,
                                         .is_blocking = is_thunking};
    const cublasStatus_t status = dispatch_entry(&context, entry, &entry->signature, raw_arguments);
    atomic_store_explicit(&last_status, status, memory_order_relaxed);
    return status;
}

void dispatch_legacy_call(const struct entry *entry, const char *name,
                          const raw_argument *raw_arguments)
{
    if (dispatch_without_handle(entry, name, raw_arguments, false) == CUBLAS_STATUS_NOT_INITIALIZED)
        print_last_error();
}

/* The toolkit's thunking wrappers return no status, so every error is printed. */
void dispatch_thunking_call(const struct entry *entry, const char *name,
                            const raw_argument *raw_arguments)
{
    if (dispatch_without_handle(entry, name, raw_arguments, true) != CUBLAS_STATUS_SUCCESS)
        print_last_error();
}

static cublasStatus_t prepare_handle(void)
{
    SCOPED_QUEUE(queue);
    struct private_handle *handle;
    TRY(vendor_load(LIBRARY_CUBLAS));
    TRY(queue_open(&queue, CURRENT_DEVICE, NULL));
    TRY(handle_acquire(&queue, NULL, CUBLAS_POINTER_MODE_HOST, &handle));
    handle_release(&queue, handle);
    load_kernels_if_eager(CURRENT_DEVICE);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t override_cublasInit(void)
{
    const cublasStatus_t status = prepare_handle();
    if (status != CUBLAS_STATUS_SUCCESS)
        print_last_error();
    return status;
}

cublasStatus_t override_cublasShutdown(void)
{
    kernel_stream = NULL;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t override_cublasGetError(void)
{
    return atomic_exchange(&last_status, CUBLAS_STATUS_SUCCESS);
}

cublasStatus_t override_cublasSetKernelStream(cudaStream_t stream)
{
    kernel_stream = stream;
    return CUBLAS_STATUS_SUCCESS;
}
