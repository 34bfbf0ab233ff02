#include "launch/launch_kernel.h"

#include "device/launch_overlap.h"

static cublasStatus_t check_shared_memory(const struct gpu *gpu, CUkernel kernel, int dynamic_bytes)
{
    int static_bytes = 0;
    TRY(DRIVER(cuKernelGetAttribute, &static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel,
               gpu->device));
    if (static_bytes + dynamic_bytes > gpu->shared_memory_limit)
        return FAIL(CUBLAS_STATUS_ALLOC_FAILED,
                    "the kernel needs %d bytes of shared memory, but the context allows %d",
                    static_bytes + dynamic_bytes, gpu->shared_memory_limit);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t launch_kernel(const struct queue *queue, CUkernel kernel,
                             struct launch_config config, void **arguments)
{
    if (config.blocks > INT32_MAX)
        return FAIL(CUBLAS_STATUS_NOT_SUPPORTED,
                    "cuLaunchKernelEx: gridDimX = %lld, expected <= %d", (long long)config.blocks,
                    INT32_MAX);
    if (queue->gpu->shared_memory_limit)
        TRY(check_shared_memory(queue->gpu, kernel, config.shared_bytes));
    CUlaunchAttribute overlap = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                 .value.programmaticStreamSerializationAllowed = 1};
    const CUlaunchConfig driver_config = {
        .gridDimX = config.blocks,
        .gridDimY = 1,
        .gridDimZ = 1,
        .blockDimX = config.threads,
        .blockDimY = 1,
        .blockDimZ = 1,
        .sharedMemBytes = config.shared_bytes,
        .hStream = queue->stream,
        .attrs = &overlap,
        .numAttrs = can_overlap_launch(queue, config.blocks * config.threads)};
    TRY(DRIVER(cuLaunchKernelEx, &driver_config, (CUfunction)kernel, arguments, NULL));
    record_stream_tail(queue);
    return CUBLAS_STATUS_SUCCESS;
}

struct scalar_argument make_scalar_argument(const struct call *call, int operand)
{
    const struct operand *scalar = &call->operands[operand];
    struct scalar_argument argument = {0};
    if (scalar->location.memory_type == MEMORY_HOST)
        memcpy(argument.value, scalar->data, call_get_scalar_bytes(call, operand));
    else
        argument.address = scalar->data;
    return argument;
}

void append_scalar_argument(struct scalar_arguments *scalars, const void *data, int bytes,
                            bool by_value)
{
    unsigned long long *words = scalars->words + scalars->word_count;
    words[0] = by_value ? 0 : (uintptr_t)data;
    if (by_value)
        memcpy(words + 1, data, bytes);
    scalars->word_count += 1 + (int)ceil_div(max_i64(bytes, SCALAR_BYTES), sizeof *words);
}

void collect_scalar_arguments(const struct call *call, struct scalar_arguments *scalars)
{
    scalars->word_count = 0;
    for (int i = 0; i < call->routine->operand_count; ++i)
        if (call_is_scalar(call, i) && call_get_spec(call, i)->access == OPERAND_READ)
            append_scalar_argument(scalars, call->operands[i].data, call_get_scalar_bytes(call, i),
                                   call->operands[i].location.memory_type == MEMORY_HOST);
}
