#include "memory/bounce_buffer_pool.h"

#include "base/thread_pool.h"

#include <stdlib.h>
#include <utlist.h>

enum { MAX_COPY_CHANNELS = MAX_POOL_THREADS + 8 };

static cublasStatus_t allocate_channel_resources(struct copy_channel *channel)
{
    TRY(DRIVER(cuStreamCreate, &channel->stream, CU_STREAM_NON_BLOCKING));
    for (struct bounce_buffer *buffer = channel->buffers;
         buffer < channel->buffers + BUFFERS_PER_CHANNEL; ++buffer) {
        TRY(DRIVER(cuEventCreate, &buffer->copy_done, CU_EVENT_DISABLE_TIMING));
        TRY(DRIVER(cuMemHostAlloc, (void **)&buffer->memory, BOUNCE_BUFFER_BYTES, 0));
    }
    return CUBLAS_STATUS_SUCCESS;
}

static void destroy_channel(struct copy_channel *channel)
{
    for (struct bounce_buffer *buffer = channel->buffers;
         buffer < channel->buffers + BUFFERS_PER_CHANNEL; ++buffer) {
        if (buffer->copy_done)
            driver.cuEventDestroy(buffer->copy_done);
        if (buffer->memory)
            driver.cuMemFreeHost(buffer->memory);
    }
    if (channel->stream)
        driver.cuStreamDestroy(channel->stream);
    free(channel);
}

static cublasStatus_t create_channel(const struct gpu *gpu, struct copy_channel **channel)
{
    RELAX_CAPTURE_MODE();
    SCOPED_GPU_CONTEXT(gpu);
    if (!(*channel = calloc(1, sizeof **channel)))
        return FAIL_NO_HOST_MEMORY();
    const cublasStatus_t status = allocate_channel_resources(*channel);
    if (status != CUBLAS_STATUS_SUCCESS) {
        destroy_channel(*channel);
        *channel = NULL;
    }
    return status;
}

cublasStatus_t copy_channel_acquire(struct gpu *gpu, bool may_wait, struct copy_channel **channel)
{
    cublasStatus_t status = CUBLAS_STATUS_ALLOC_FAILED;
    *channel = NULL;
    pthread_mutex_lock(&gpu->lock);
    if (!gpu->copy_channels && gpu->copy_channel_count < MAX_COPY_CHANNELS) {
        ++gpu->copy_channel_count;
        /* Pinning takes a millisecond, so the lock is released meanwhile. */
        pthread_mutex_unlock(&gpu->lock);
        status = create_channel(gpu, channel);
        pthread_mutex_lock(&gpu->lock);
        if (!*channel) {
            --gpu->copy_channel_count;
            pthread_cond_broadcast(&gpu->copy_channel_released);
        }
    }
    while (!*channel && !gpu->copy_channels && may_wait && gpu->copy_channel_count > 0)
        pthread_cond_wait(&gpu->copy_channel_released, &gpu->lock);
    if (!*channel && (*channel = gpu->copy_channels))
        gpu->copy_channels = gpu->copy_channels->next;
    pthread_mutex_unlock(&gpu->lock);
    if (*channel)
        return CUBLAS_STATUS_SUCCESS;
    return status == CUBLAS_STATUS_ALLOC_FAILED ? FAIL(status, "out of pinned host memory")
                                                : status;
}

cublasStatus_t bounce_buffer_pool_prepare(struct gpu *gpu)
{
    struct copy_channel *channel;
    if (gpu->has_copy_channel)
        return CUBLAS_STATUS_SUCCESS;
    TRY(copy_channel_acquire(gpu, true, &channel));
    copy_channel_release(gpu, channel);
    gpu->has_copy_channel = true;
    return CUBLAS_STATUS_SUCCESS;
}

void copy_channel_release(struct gpu *gpu, struct copy_channel *channel)
{
    pthread_mutex_lock(&gpu->lock);
    LL_PREPEND(gpu->copy_channels, channel);
    pthread_mutex_unlock(&gpu->lock);
    pthread_cond_signal(&gpu->copy_channel_released);
}
