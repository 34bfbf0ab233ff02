#include "launch/reduce.h"

#include "launch/host_reduction.h"
#include "memory/mapped_result_buffer.h"
#include "memory/workspace.h"

/* These limits count loads per thread. A single block avoids the step that combines partial
 * results. More than one block per SM is faster only once the data exceeds the L2 cache. */
enum { MAX_SINGLE_BLOCK_LOADS = 4, TARGET_LOADS = 2, MAX_LOADS_WITH_ONE_BLOCK_PER_SM = 16 };

int get_reduction_block_count(const struct gpu *gpu, int64_t load_count, bool is_strided)
{
    const int64_t block_loads = ceil_div(load_count, REDUCE_THREADS), sm_count = gpu->sm_count;
    if (block_loads <= (is_strided ? 1 : MAX_SINGLE_BLOCK_LOADS))
        return 1;
    const int64_t max_blocks = block_loads > MAX_LOADS_WITH_ONE_BLOCK_PER_SM * sm_count
                                   ? REDUCE_BLOCKS_PER_SM * sm_count
                                   : sm_count;
    return (int)min_i64(ceil_div(block_loads, TARGET_LOADS),
                        min_i64(max_blocks, REDUCE_MAX_BLOCKS));
}

static cublasStatus_t launch_reduce_kernel(struct reduction_launch *reduction)
{
    return launch_kernel(
        reduction->queue, reduction->kernel,
        (struct launch_config){reduction->blocks, REDUCE_THREADS, 0},
        (void *[]){&reduction->argument, reduction->arrays, (void *)reduction->scalars->words});
}

/* The last block to finish combines the partial results. */
static cublasStatus_t reduce_on_device(struct reduction_launch *reduction)
{
    SCOPED_WORKSPACE(partials);
    if (reduction->blocks > 1)
        TRY(workspace_acquire(reduction->queue, reduction->blocks * reduction->accumulator_bytes, 0,
                              &partials));
    reduction->argument.partials = partials.memory;
    reduction->argument.release = partials.release;
    TRY(launch_reduce_kernel(reduction));
    partials.is_released_by_kernel = true;
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t reduce_to_host_result(const struct call *call, int result_index,
                                            struct reduction_launch *reduction,
                                            const struct mapped_result_buffer *buffer)
{
    const struct queue *queue = reduction->queue;
    const int partial_bytes = get_partial_result_bytes(call);
    union partial_result received[REDUCE_MAX_BLOCKS];
    if (partial_bytes) {
        reduction->argument.reduces_on_host = true;
        TRY(launch_reduce_kernel(reduction));
        TRY(result_buffer_read(queue, buffer, reduction->blocks, partial_bytes, received,
                               sizeof *received));
        reduce_on_host(call, received, reduction->blocks);
        return CUBLAS_STATUS_SUCCESS;
    }
    TRY(reduce_on_device(reduction));
    /* The copy keeps the result unmodified if the kernel faults while writing its result slot. */
    _Static_assert(sizeof received >= MAX_STRUCT_BYTES, "`received` must hold any result");
    const int result_bytes = call_get_scalar_bytes(call, result_index);
    TRY(result_buffer_read(queue, buffer, 1, result_bytes, received, 0));
    memcpy(reduction->argument.result, received, result_bytes);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t launch_reduction(const struct call *call, int result_index,
                                struct reduction_launch *reduction)
{
    reduction->argument.result = call->operands[result_index].data;
    if (call->operands[result_index].location.memory_type != MEMORY_HOST)
        return reduce_on_device(reduction);
    TRY(queue_reject_capture(reduction->queue, HOST_RESULT_DESCRIPTION));
    struct mapped_result_buffer *buffer;
    TRY(result_buffer_acquire(reduction->queue->gpu, &buffer));
    reduction->argument.result_slots = buffer->mapped->result_slots;
    reduction->argument.tag = buffer->tag;
    const cublasStatus_t status = reduce_to_host_result(call, result_index, reduction, buffer);
    result_buffer_release(buffer);
    return status;
}
