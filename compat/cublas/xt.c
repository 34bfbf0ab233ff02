#include "cublas/xt.h"

#include "backend/cublas.h"
#include "blas/kernel_cache.h"
#include "call/check.h"
#include "call/raw_arguments.h"
#include "dispatch/dispatch.h"
#include "vendor/library.h"

#include <cublasXt.h>
#include <stdlib.h>
#include <utlist.h>

enum { NO_SINGLE_DEVICE = -1 };

struct device_selection {
    void *handle;
    int device;
    struct device_selection *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct device_selection *selections;

static void set_selected_device(void *handle, int device)
{
    struct device_selection *selection;
    pthread_mutex_lock(&lock);
    LL_SEARCH_SCALAR(selections, selection, handle, handle);
    if (selection)
        LL_DELETE(selections, selection);
    free(selection);
    if (device != NO_SINGLE_DEVICE && (selection = malloc(sizeof *selection))) {
        *selection = (struct device_selection){handle, device, selections};
        selections = selection;
    }
    pthread_mutex_unlock(&lock);
}

static int get_selected_device(void *handle)
{
    struct device_selection *selection;
    pthread_mutex_lock(&lock);
    LL_SEARCH_SCALAR(selections, selection, handle, handle);
    const int device = selection ? selection->device : NO_SINGLE_DEVICE;
    pthread_mutex_unlock(&lock);
    return device;
}

cublasStatus_t override_cublasXtDeviceSelect(cublasXtHandle_t handle, int count, int *devices)
{
    TRY(vendor_require(LIBRARY_CUBLAS));
    TRY(VENDOR(cublasXtDeviceSelect)(handle, count, devices));
    set_selected_device(handle, count == 1 ? devices[0] : NO_SINGLE_DEVICE);
    if (count == 1)
        load_kernels_if_eager(devices[0]);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t override_cublasXtDestroy(cublasXtHandle_t handle)
{
    TRY(vendor_require(LIBRARY_CUBLAS));
    set_selected_device(handle, NO_SINGLE_DEVICE);
    return VENDOR(cublasXtDestroy)(handle);
}

static bool can_dispatch(const struct call *call)
{
    if (call->context.device == NO_SINGLE_DEVICE || get_settings()->route == ROUTE_VENDOR ||
        get_first_invalid_argument(call))
        return false;
    for (int i = 0; i < call->routine->operand_count; ++i) {
        const struct location location = query_pointer_location(call->operands[i].data);
        if (location.memory_type == MEMORY_DEVICE && location.device != call->context.device)
            return false;
    }
    return true;
}

cublasStatus_t dispatch_xt_call(const struct entry *entry, int vendor_function, void *handle,
                                const raw_argument *raw_arguments)
{
    const struct call_context context = {.name = vendor_names[vendor_function],
                                         .device = get_selected_device(handle),
                                         .has_cublas_semantics = true,
                                         .is_blocking = true};
    struct call call;
    TRY(vendor_require(LIBRARY_CUBLAS));
    call_init(&call, &context, entry->routine, entry->types);
    TRY(entry->signature.unpack(&call, raw_arguments));
    if (can_dispatch(&call))
        return dispatch_call(&call);
    raw_argument padded_arguments[MAX_ARGUMENTS] = {0};
    const struct trace trace = {context.name, ROUTE_VENDOR, "passed on", 0};
    memcpy(padded_arguments, raw_arguments, entry->signature.count * sizeof *raw_arguments);
    if (get_settings()->is_tracing)
        trace_begin(&trace);
    const cublasStatus_t status =
        call_with_raw_arguments(vendor_functions[vendor_function], handle, padded_arguments);
    if (get_settings()->is_tracing)
        trace_end(&trace, NULL, status);
    return status;
}
