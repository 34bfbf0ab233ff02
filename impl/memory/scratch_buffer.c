#include "memory/scratch_buffer.h"

#include "arguments.h"

#include <stdlib.h>
#include <utlist.h>

/* Small buffers are allocated a slab at a time, up to 66 MiB in all. */
enum { SLAB_BUFFER_COUNT = 64, MAX_BUFFER_COUNT = 4096 };

/* A small buffer holds the partial results of any built-in reduction. */
enum { SMALL_BUFFER_BYTES = REDUCE_MAX_BLOCKS * ACCUMULATOR_BYTES };

/* Large buffers are never freed, so their sizes are powers of two and their total is bounded. */
enum { MIN_LARGE_BUFFER_BYTES = 256 << 10, LARGE_BUFFER_MEMORY_DIVISOR = 32 };

struct slab_entry {
    _Alignas(ALLOCATION_ALIGNMENT) unsigned counters[1 + SCRATCH_COUNTERS];
    _Alignas(ALLOCATION_ALIGNMENT) char memory[SMALL_BUFFER_BYTES];
};

static cublasStatus_t add_slab(struct gpu *gpu)
{
    if (gpu->scratch_buffer_count >= MAX_BUFFER_COUNT)
        return FAIL(CUBLAS_STATUS_ALLOC_FAILED,
                    "out of scratch memory: all %d buffers of the context are in use",
                    MAX_BUFFER_COUNT);
    RELAX_CAPTURE_MODE();
    struct slab_entry *slab = NULL;
    unsigned *finished = NULL;
    struct scratch_buffer *buffers = calloc(SLAB_BUFFER_COUNT, sizeof *buffers);
    cublasStatus_t status =
        buffers ? DRIVER(cuMemAlloc, (CUdeviceptr *)&slab, SLAB_BUFFER_COUNT * sizeof *slab)
                : FAIL_NO_HOST_MEMORY();
    if (status == CUBLAS_STATUS_SUCCESS)
        status = DRIVER(cuMemHostAlloc, (void **)&finished, SLAB_BUFFER_COUNT * sizeof *finished,
                        CU_MEMHOSTALLOC_DEVICEMAP);
    if (status != CUBLAS_STATUS_SUCCESS) {
        driver.cuMemFree((CUdeviceptr)slab);
        free(buffers);
        return status;
    }
    for (int i = 0; i < SLAB_BUFFER_COUNT; ++i) {
        finished[i] = 0;
        buffers[i] = (struct scratch_buffer){.counters = slab[i].counters,
                                             .memory = slab[i].memory,
                                             .byte_count = SMALL_BUFFER_BYTES,
                                             .finished = &finished[i]};
        LL_PREPEND(gpu->scratch_buffers, &buffers[i]);
    }
    gpu->scratch_buffer_count += SLAB_BUFFER_COUNT;
    return CUBLAS_STATUS_SUCCESS;
}

/* Prefers a buffer that was last used by the stream `*stream_id`, searching only the most recently
 * released. Without that preference, a lagging stream would accumulate every buffer that the other
 * streams release. With a null `stream_id`, only an idle buffer qualifies. */
static struct scratch_buffer *remove_usable_buffer(struct gpu *gpu, size_t min_bytes,
                                                   size_t max_bytes,
                                                   const unsigned long long *stream_id)
{
    struct scratch_buffer **found = NULL, **link = &gpu->scratch_buffers;
    for (int lookahead = 0; *link && lookahead < SLAB_BUFFER_COUNT; link = &(*link)->next) {
        const struct scratch_buffer *buffer = *link;
        lookahead += found != NULL;
        if (buffer->byte_count < min_bytes || buffer->byte_count > max_bytes)
            continue;
        if (stream_id && buffer->stream_id == *stream_id) {
            found = link;
            break;
        }
        if (!found && __atomic_load_n(buffer->finished, __ATOMIC_ACQUIRE) == buffer->tag)
            found = link;
    }
    if (!found)
        return NULL;
    struct scratch_buffer *buffer = *found;
    *found = buffer->next;
    return buffer;
}

static cublasStatus_t enlarge_buffer(struct gpu *gpu, struct scratch_buffer *buffer,
                                     size_t byte_count)
{
    if (gpu->large_scratch_bytes + byte_count > gpu->memory_bytes / LARGE_BUFFER_MEMORY_DIVISOR)
        return FAIL(
            CUBLAS_STATUS_ALLOC_FAILED,
            "cannot allocate %zu bytes: scratch buffers are limited to 1/%d of the GPU's memory",
            byte_count, LARGE_BUFFER_MEMORY_DIVISOR);
    RELAX_CAPTURE_MODE();
    char *memory;
    TRY(DRIVER(cuMemAlloc, (CUdeviceptr *)&memory, byte_count));
    buffer->memory = memory;
    buffer->byte_count = byte_count;
    gpu->large_scratch_bytes += byte_count;
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t grow_pool(struct gpu *gpu, size_t byte_count)
{
    struct scratch_buffer *small = byte_count > SMALL_BUFFER_BYTES
                                       ? remove_usable_buffer(gpu, 0, SMALL_BUFFER_BYTES, NULL)
                                       : NULL;
    if (!small)
        return add_slab(gpu);
    LL_PREPEND(gpu->scratch_buffers, small);
    return enlarge_buffer(gpu, small, byte_count);
}

static cublasStatus_t remove_buffer(struct gpu *gpu, size_t byte_count,
                                    unsigned long long stream_id, struct scratch_buffer **buffer)
{
    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
    pthread_mutex_lock(&gpu->lock);
    while (status == CUBLAS_STATUS_SUCCESS &&
           !(*buffer = remove_usable_buffer(gpu, byte_count, byte_count, &stream_id)))
        status = grow_pool(gpu, byte_count);
    /* Buffers of other sizes may have exhausted the limit, so any larger buffer is accepted. */
    if (status == CUBLAS_STATUS_ALLOC_FAILED &&
        (*buffer = remove_usable_buffer(gpu, byte_count, SIZE_MAX, &stream_id)))
        status = CUBLAS_STATUS_SUCCESS;
    pthread_mutex_unlock(&gpu->lock);
    return status;
}

cublasStatus_t scratch_buffer_acquire(const struct queue *queue, size_t byte_count,
                                      struct scratch_buffer **buffer)
{
    byte_count =
        byte_count <= SMALL_BUFFER_BYTES
            ? SMALL_BUFFER_BYTES
            : round_up_to_power_of_two(max_i64((int64_t)byte_count, MIN_LARGE_BUFFER_BYTES));
    /* Unlike its handle, a stream's id is never reused, and differs between per-thread streams. */
    unsigned long long stream_id = 0;
    struct scratch_buffer *acquired;
    TRY(DRIVER(cuStreamGetId, queue->stream, &stream_id));
    TRY(remove_buffer(queue->gpu, byte_count, stream_id, &acquired));
    acquired->stream_id = stream_id;
    if (!acquired->has_zeroed_counters) {
        const cublasStatus_t status = DRIVER(cuMemsetD32Async, (CUdeviceptr)acquired->counters, 0,
                                             1 + SCRATCH_COUNTERS, queue->stream);
        if (status != CUBLAS_STATUS_SUCCESS) {
            scratch_buffer_release(queue->gpu, acquired, acquired->tag);
            return status;
        }
        acquired->has_zeroed_counters = true;
    }
    *buffer = acquired;
    return CUBLAS_STATUS_SUCCESS;
}

void scratch_buffer_release(struct gpu *gpu, struct scratch_buffer *buffer, unsigned tag)
{
    buffer->tag = tag;
    pthread_mutex_lock(&gpu->lock);
    LL_PREPEND(gpu->scratch_buffers, buffer);
    pthread_mutex_unlock(&gpu->lock);
}
