#include "memory/mapped_result_buffer.h"

#include "base/clock.h"
#include "device/launch_overlap.h"

#include <immintrin.h>
#include <stdlib.h>
#include <utlist.h>

/* Polling overlaps the cache misses on the partial results with the end of the kernel. After the
 * timeout the gain is under 1%, and only the driver can report whether the kernel has faulted. */
enum { POLL_TIMEOUT_NS = 300000, POLLS_PER_CLOCK_READ = 256 };

/* Each 64-bit word of a result slot has payload in its low half and the tag in its high half. */
enum { PAYLOAD_BYTES = 4 };

static cublasStatus_t create_result_buffer(struct gpu *gpu, struct mapped_result_buffer **created)
{
    RELAX_CAPTURE_MODE();
    struct mapped_result_buffer buffer = {.tag = UINT32_MAX, .gpu = gpu};
    TRY(DRIVER(cuMemHostAlloc, (void **)&buffer.mapped, sizeof *buffer.mapped,
               CU_MEMHOSTALLOC_DEVICEMAP));
    if (!(*created = malloc(sizeof buffer))) {
        driver.cuMemFreeHost(buffer.mapped);
        return FAIL_NO_HOST_MEMORY();
    }
    **created = buffer;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t result_buffer_acquire(struct gpu *gpu, struct mapped_result_buffer **buffer)
{
    pthread_mutex_lock(&gpu->lock);
    struct mapped_result_buffer *acquired = gpu->result_buffers;
    if (acquired)
        gpu->result_buffers = acquired->next;
    pthread_mutex_unlock(&gpu->lock);
    if (!acquired)
        TRY(create_result_buffer(gpu, &acquired));
    if (++acquired->tag == 0) {
        memset(acquired->mapped, 0, sizeof *acquired->mapped);
        acquired->tag = 1;
    }
    *buffer = acquired;
    return CUBLAS_STATUS_SUCCESS;
}

void result_buffer_release(struct mapped_result_buffer *buffer)
{
    pthread_mutex_lock(&buffer->gpu->lock);
    LL_PREPEND(buffer->gpu->result_buffers, buffer);
    pthread_mutex_unlock(&buffer->gpu->lock);
}

int result_buffer_consume_fault(struct mapped_result_buffer *buffer)
{
    unsigned long long *fault = &buffer->mapped->fault;
    if (__atomic_load_n(fault, __ATOMIC_ACQUIRE) >> 32U != buffer->tag)
        return 0;
    return (int)__atomic_exchange_n(fault, 0, __ATOMIC_ACQ_REL);
}

static bool read_result_slot(const struct mapped_result_buffer *buffer, int index, int bytes,
                             char *value)
{
    const unsigned long long *words =
        (const unsigned long long *)&buffer->mapped->result_slots[index];
    for (int offset = 0; offset < bytes; offset += PAYLOAD_BYTES) {
        const unsigned long long word = __atomic_load_n(words++, __ATOMIC_ACQUIRE);
        if (word >> 32U != buffer->tag)
            return false;
        /* This loop runs for each block of a reduction, so the common case copies a constant
         * size. */
        if (bytes - offset >= PAYLOAD_BYTES)
            memcpy(value + offset, &word, PAYLOAD_BYTES);
        else
            memcpy(value + offset, &word, bytes - offset);
    }
    return true;
}

static bool can_poll(const struct gpu *gpu)
{
    unsigned flags = 0;
    return gpu->has_concurrent_managed_access && driver.cuCtxGetFlags(&flags) == CUDA_SUCCESS &&
           (flags & CU_CTX_SCHED_MASK) != CU_CTX_SCHED_BLOCKING_SYNC;
}

cublasStatus_t result_buffer_read(const struct queue *queue,
                                  const struct mapped_result_buffer *buffer, int count, int bytes,
                                  void *values, size_t stride)
{
    bool is_polling = can_poll(queue->gpu), is_synchronized = false;
    const int64_t deadline = get_time_ns() + POLL_TIMEOUT_NS;
    for (int received = 0, poll_count = 0; received < count;) {
        if (!is_polling && !is_synchronized) {
            TRY(queue_wait(queue));
            is_synchronized = true;
        }
        if (read_result_slot(buffer, received, bytes, (char *)values + received * stride)) {
            ++received;
        } else if (is_synchronized) {
            return FAIL(CUBLAS_STATUS_EXECUTION_FAILED,
                        "the kernel finished without writing result slot %d of %d", received,
                        count);
        } else {
            /* Prefetching the later slots overlaps their cache misses. */
            for (int later = received + 1; later < count; ++later)
                __builtin_prefetch(&buffer->mapped->result_slots[later]);
            _mm_pause();
            is_polling = ++poll_count % POLLS_PER_CLOCK_READ != 0 || get_time_ns() < deadline;
        }
    }
    /* As with cuBLAS, the stream is idle once the host has its result. */
    if (!is_synchronized)
        TRY(queue_wait(queue));
    record_stream_tail(queue);
    return CUBLAS_STATUS_SUCCESS;
}
