#include "staging/scalars.h"

#include "memory/workspace.h"

/* Unlike a memcpy, a memset takes its data by value, so it needs no synchronization and can be
 * captured. */
static cublasStatus_t store_with_memset(const struct queue *queue, void *to, const char *from,
                                        int bytes)
{
    const int store_bytes =
        ((uintptr_t)to | (unsigned)bytes) % sizeof(unsigned) ? 1 : sizeof(unsigned);
    for (int offset = 0; offset < bytes; offset += store_bytes) {
        unsigned value = 0;
        memcpy(&value, from + offset, store_bytes);
        TRY(store_bytes == 1
                ? DRIVER(cuMemsetD8Async, (CUdeviceptr)to + offset, value, 1, queue->stream)
                : DRIVER(cuMemsetD32Async, (CUdeviceptr)to + offset, value, 1, queue->stream));
    }
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t copy_scalar(const struct queue *queue, void *to, bool to_host, const void *from,
                           bool from_host, int bytes)
{
    if (from_host)
        return store_with_memset(queue, to, from, bytes);
    if (to_host)
        TRY(queue_reject_capture(queue, HOST_RESULT_DESCRIPTION));
    RELAX_CAPTURE_MODE();
    TRY(DRIVER(cuMemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, bytes, queue->stream));
    return to_host ? queue_wait(queue) : CUBLAS_STATUS_SUCCESS;
}

static bool is_on_host(const struct operand *scalar)
{
    return scalar->location.memory_type == MEMORY_HOST;
}

/* Returns a bit for each scalar operand that must be copied to this GPU. */
static unsigned get_scalar_copy_mask(const struct call *call, bool needs_one_pointer_mode)
{
    unsigned on_host = 0, on_device = 0, remote = 0;
    for (int i = 0; i < call->routine->operand_count; ++i) {
        const struct operand *scalar = &call->operands[i];
        if (!call_is_scalar(call, i) || !scalar->data)
            continue;
        *(is_on_host(scalar) ? &on_host : &on_device) |= 1U << i;
        if (scalar->location.memory_type == MEMORY_DEVICE &&
            scalar->location.device != call->queue.gpu->device)
            remote |= 1U << i;
    }
    return needs_one_pointer_mode && on_device ? remote | on_host : remote;
}

static cublasStatus_t run_with_scalar_copies(struct call *call, unsigned copy_mask,
                                             cublasStatus_t (*run)(struct call *))
{
    const struct queue *queue = &call->queue;
    const int count = call->routine->operand_count;
    SCOPED_WORKSPACE(workspace);
    TRY(workspace_acquire(queue, __builtin_popcount(copy_mask) * MAX_STRUCT_BYTES, 0, &workspace));
    char *next_slot = workspace.memory;
    struct call staged_call = *call;
    for (int i = 0; i < count; ++i) {
        const struct operand *scalar = &call->operands[i];
        if (!(copy_mask >> i & 1U))
            continue;
        if (is_on_host(scalar) && (scalar->access & OPERAND_WRITTEN))
            TRY(queue_reject_capture(queue, HOST_RESULT_DESCRIPTION));
        staged_call.operands[i].data = next_slot;
        next_slot += MAX_STRUCT_BYTES;
        staged_call.operands[i].location = (struct location){MEMORY_DEVICE, queue->gpu->device};
        if (scalar->access & OPERAND_READ)
            TRY(copy_scalar(queue, staged_call.operands[i].data, false, scalar->data,
                            is_on_host(scalar), call_get_scalar_bytes(call, i)));
    }
    TRY(run(&staged_call));
    for (int i = 0; i < count; ++i) {
        const struct operand *scalar = &call->operands[i];
        if ((copy_mask >> i & 1U) && (scalar->access & OPERAND_WRITTEN))
            TRY(copy_scalar(queue, scalar->data, is_on_host(scalar), staged_call.operands[i].data,
                            false, call_get_scalar_bytes(call, i)));
    }
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t run_with_scalars(struct call *call, bool needs_one_pointer_mode,
                                cublasStatus_t (*run)(struct call *))
{
    const unsigned copy_mask = get_scalar_copy_mask(call, needs_one_pointer_mode);
    return copy_mask ? run_with_scalar_copies(call, copy_mask, run) : run(call);
}

cublasStatus_t clear_reduction_result(struct call *call)
{
    const int output = call->routine->output_operand;
    const struct operand *result = &call->operands[output];
    const int bytes = call_get_scalar_bytes(call, output);
    if (!is_on_host(result))
        return DRIVER(cuMemsetD8Async, (CUdeviceptr)result->data, 0, bytes, call->queue.stream);
    memset(result->data, 0, bytes);
    return CUBLAS_STATUS_SUCCESS;
}
