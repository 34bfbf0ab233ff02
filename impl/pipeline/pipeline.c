#include "pipeline/pipeline.h"

#include "backend/cpu.h"
#include "memory/pool.h"
#include "pipeline/device_half.h"
#include "pipeline/host_half.h"
#include "pipeline/tile_sizes.h"

/* Below this size, staging whole arrays is faster. */
enum { MIN_STAGED_BYTES = 24 << 20 };

/* The budget is a fraction of the GPU's total and of its free memory, because the program and other
 * MPI ranks need memory too. */
enum { TOTAL_MEMORY_DIVISOR = 4, FREE_MEMORY_DIVISOR = 2 };

bool can_use_pipeline(const struct call *call, const struct operand_summary *summary)
{
    const struct routine *routine = call->routine;
    if (routine->level != 3 || routine->unbatched || routine->family == FAMILY_OTHER ||
        !call->entry || !call->types || get_type_size(call_get_type(call)) < (int)sizeof(float) ||
        call->queue.is_capturing || !(summary->has_host_arrays || call->context.is_blocking))
        return false;
    for (int i = 0; i < routine->operand_count; ++i) {
        const enum memory_type memory_type = call->operands[i].location.memory_type;
        if (call_is_scalar(call, i) ? memory_type != MEMORY_HOST : memory_type == MEMORY_RESIDENT)
            return false;
    }
    return !call_has_no_product(call) && count_staged_bytes(call) >= MIN_STAGED_BYTES;
}

static int64_t get_free_memory_budget(void)
{
    size_t free_bytes = 0, total_bytes;
    driver.cuMemGetInfo(&free_bytes, &total_bytes);
    return (int64_t)free_bytes / FREE_MEMORY_DIVISOR;
}

static cublasStatus_t allocate_tile_slots(struct tiling *tiling, const struct call *call,
                                          char **slots)
{
    const struct queue *queue = &call->queue;
    int64_t budget = (int64_t)queue->gpu->memory_bytes / TOTAL_MEMORY_DIVISOR;
    TRY(tiling_fit(tiling, call, budget));
    if (tiling_get_device_bytes(tiling) > pool_get_idle_bytes(queue))
        budget = min_i64(budget, get_free_memory_budget() + pool_get_idle_bytes(queue));
    /* Another process may allocate the memory first, so retry with half the size. */
    for (;; budget = tiling_get_device_bytes(tiling) / 2) {
        TRY(tiling_fit(tiling, call, budget));
        const cublasStatus_t status = pool_allocate(queue, tiling_get_device_bytes(tiling), slots);
        if (status != CUBLAS_STATUS_ALLOC_FAILED)
            return status;
    }
}

static cublasStatus_t allocate_exchange(struct gpu *gpu)
{
    SCOPED_GPU_CONTEXT(gpu);
    void *memory;
    TRY(DRIVER(cuMemHostAlloc, &memory, sizeof *gpu->exchange, 0));
    gpu->exchange = memory;
    return CUBLAS_STATUS_SUCCESS;
}

/* The caller holds pipeline_lock. */
static cublasStatus_t run_both_halves(struct call *call, struct device_half *device,
                                      int64_t *committed_tiles)
{
    struct gpu *gpu = call->queue.gpu;
    if (!gpu->exchange)
        TRY(allocate_exchange(gpu));
    exchange_reset(gpu->exchange);
    TRY(device_half_begin(device, gpu->exchange));
    *committed_tiles = run_host_half(device->schedule, gpu->exchange,
                                     &(struct device_poller){device_half_poll, device, true},
                                     &call->trace.staged_bytes);
    call->trace.route = device->route;
    call->trace.reason = TILED_REASON;
    return device_half_end(device);
}

static bool has_device_operand(const struct call *call)
{
    for (int i = 0; i < call->routine->operand_count; ++i)
        if (is_on_device(call->operands[i].location))
            return true;
    return false;
}

cublasStatus_t pipeline_run(struct call *call, cublasStatus_t (*run_task)(struct call *),
                            bool *has_run)
{
    const struct queue *queue = &call->queue;
    struct tiling tiling;
    SCOPED_SCHEDULE(schedule);
    struct device_half device = {.schedule = &schedule, .run_task = run_task};
    int64_t committed_tiles = 0;
    *has_run = false;
    TRY(allocate_tile_slots(&tiling, call, &device.slots));
    cublasStatus_t status = schedule_create(&schedule, &tiling);
    /* Earlier work in the stream may write the arrays, and may still be using the slots' memory. */
    if (status == CUBLAS_STATUS_SUCCESS)
        status = queue_wait(queue);
    if (status == CUBLAS_STATUS_SUCCESS) {
        pthread_mutex_lock(&queue->gpu->pipeline_lock);
        status = run_both_halves(call, &device, &committed_tiles);
        pthread_mutex_unlock(&queue->gpu->pipeline_lock);
    }
    struct saved_error error;
    saved_error_store(&error, status);
    pool_free(queue, device.slots);
    const cublasStatus_t wait_status = queue_wait(queue);
    const struct location output = call_get_output(call)->location;
    /* The device writes a pinned tile itself, so a fault may leave that tile incomplete. */
    const int64_t modified_tiles =
        output.memory_type == MEMORY_HOST ? committed_tiles : device.started_copies[TO_HOST];
    *has_run = is_on_device(output) ? device.started_tasks > 0 : modified_tiles > 0;
    if (status == CUBLAS_STATUS_SUCCESS)
        return wait_status;
    if (*has_run && modified_tiles == committed_tiles && !has_device_operand(call) &&
        run_remaining_tasks(&tiling, committed_tiles, cpu_prepare_and_run) == CUBLAS_STATUS_SUCCESS)
        return CUBLAS_STATUS_SUCCESS;
    /* ALLOC_FAILED would imply that no output was written. */
    return FAIL(*has_run ? CUBLAS_STATUS_EXECUTION_FAILED : status, "%s", error.message);
}
