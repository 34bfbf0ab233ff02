#include "backend/cublas.h"

#include "base/untyped_call.h"
#include "vendor/cublas_handle_pool.h"
#include "vendor/library.h"

#include <inttypes.h>

cublasStatus_t call_with_raw_arguments(void *function, cublasHandle_t handle,
                                       const raw_argument *raw_arguments)
{
    _Static_assert(MAX_ARGUMENTS == 22, "every argument is passed");
    cublasStatus_t (*call)(cublasHandle_t, INTEGER_TYPES(22)) = function;
    return call(handle, ARRAY_ELEMENTS(22, raw_arguments));
}

static cublasStatus_t forward_call(const struct call *call, cublasHandle_t handle)
{
    const struct entry *entry = call->entry;
    raw_argument raw_arguments[MAX_ARGUMENTS] = {0};
    const int first_overflow = entry->signature.pack(call, raw_arguments);
    if (first_overflow && !entry->is_ilp64)
        return FAIL(CUBLAS_STATUS_NOT_SUPPORTED, "%s: %s = %" PRIdPTR ", expected a 32-bit value",
                    entry->name, entry->signature.arguments[first_overflow - 1].name,
                    raw_arguments[first_overflow - 1]);
    const cublasStatus_t status =
        call_with_raw_arguments(vendor_functions[entry->vendor_function], handle, raw_arguments);
    return status ? FAIL(status, "%s returned %s", entry->name, get_status_name(status)) : status;
}

static bool needs_device_pointer_mode(const struct call *call)
{
    for (int i = 0; i < call->routine->operand_count; ++i)
        if (call_is_scalar(call, i) && call->operands[i].data)
            return call->operands[i].location.memory_type != MEMORY_HOST;
    return call->context.device_pointer_mode;
}

static cublasStatus_t run_with_handle(const struct call *call)
{
    const struct call_context *context = &call->context;
    const bool device_mode = needs_device_pointer_mode(call);
    if (context->handle && device_mode == context->device_pointer_mode)
        return forward_call(call, context->handle);
    TRY(vendor_load(LIBRARY_CUBLAS));
    struct private_handle *pooled;
    TRY(handle_acquire(&call->queue, context->handle,
                       device_mode ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST,
                       &pooled));
    const cublasStatus_t status = forward_call(call, pooled->handle);
    handle_release(&call->queue, pooled);
    return status;
}

static bool is_misaligned_host_scalar(const struct call *call, int index)
{
    const struct operand *operand = &call->operands[index];
    return operand->type == CUDA_C_64F &&
           (uintptr_t)operand->data % _Alignof(cuDoubleComplex) != 0 &&
           call_is_scalar(call, index) && operand->location.memory_type == MEMORY_HOST;
}

/* C and Fortran align a double complex to 8 bytes, but cuBLAS may require 16. */
static cublasStatus_t run_with_aligned_scalars(struct call *call)
{
    cuDoubleComplex aligned[MAX_OPERANDS];
    void *originals[MAX_OPERANDS];
    const int count = call->routine->operand_count;
    for (int i = 0; i < count; ++i) {
        originals[i] = call->operands[i].data;
        if (is_misaligned_host_scalar(call, i))
            call->operands[i].data = memcpy(&aligned[i], originals[i], sizeof *aligned);
    }
    const cublasStatus_t status = run_with_handle(call);
    for (int i = 0; i < count; ++i) {
        if (call->operands[i].data != originals[i] && (call->operands[i].access & OPERAND_WRITTEN))
            memcpy(originals[i], &aligned[i], sizeof *aligned);
        call->operands[i].data = originals[i];
    }
    return status;
}

cublasStatus_t run_cublas_routine(struct call *call)
{
    for (int i = 0; i < call->routine->operand_count; ++i)
        if (is_misaligned_host_scalar(call, i))
            return run_with_aligned_scalars(call);
    return run_with_handle(call);
}
