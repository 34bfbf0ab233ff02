#include "device/queue.h"

#include "base/clock.h"

static cublasStatus_t get_private_stream(struct gpu *gpu, CUstream *stream)
{
    RELAX_CAPTURE_MODE();
    SCOPED_GPU_CONTEXT(gpu);
    pthread_mutex_lock(&gpu->lock);
    const cublasStatus_t status =
        gpu->private_stream ? CUBLAS_STATUS_SUCCESS
                            : DRIVER(cuStreamCreate, &gpu->private_stream, CU_STREAM_NON_BLOCKING);
    *stream = gpu->private_stream;
    pthread_mutex_unlock(&gpu->lock);
    return status;
}

/* If the query fails, the next operation on the stream fails with the same error. */
static bool is_stream_capturing(CUstream stream)
{
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUresult result = driver.cuStreamIsCapturing(stream, &capture);
    /* Synchronizing the legacy stream would invalidate the capture of any blocking stream. */
    return result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
           (result == CUDA_SUCCESS && capture != CU_STREAM_CAPTURE_STATUS_NONE);
}

cublasStatus_t queue_enter(struct queue *queue, int device, CUstream stream)
{
    *queue = (struct queue){.stream = stream, .entry_time_ns = get_time_ns()};
    TRY(driver_initialize());
    cublasStatus_t status = context_enter(device, &queue->gpu, &queue->is_context_pushed);
    if (status == CUBLAS_STATUS_SUCCESS && stream == PRIVATE_STREAM)
        status = get_private_stream(queue->gpu, &queue->stream);
    if (status != CUBLAS_STATUS_SUCCESS) {
        queue_close(queue);
        queue->is_context_pushed = false;
    }
    return status;
}

void queue_query_capture(struct queue *queue)
{
    queue->is_capturing = is_stream_capturing(queue->stream);
}

cublasStatus_t queue_open(struct queue *queue, int device, CUstream stream)
{
    TRY(queue_enter(queue, device, stream));
    queue_query_capture(queue);
    return CUBLAS_STATUS_SUCCESS;
}

void queue_close(const struct queue *queue) { context_leave(&queue->is_context_pushed); }

cublasStatus_t queue_wait(const struct queue *queue)
{
    RELAX_CAPTURE_MODE();
    return DRIVER(cuStreamSynchronize, queue->stream);
}

cublasStatus_t queue_reject_capture(const struct queue *queue, const char *operation)
{
    if (queue->is_capturing)
        return FAIL(CUBLAS_STATUS_NOT_SUPPORTED, "a graph cannot capture %s", operation);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t stream_wait(int device, CUstream stream, const char *operation)
{
    if (stream == PRIVATE_STREAM || (!stream && !device_is_in_use(device)))
        return CUBLAS_STATUS_SUCCESS;
    SCOPED_QUEUE(queue);
    TRY(queue_open(&queue, device, stream));
    TRY(queue_reject_capture(&queue, operation));
    return queue_wait(&queue);
}

cublasStatus_t stream_wait_for_host_writes(int device, CUstream stream)
{
    if (!device_is_in_use(device))
        return CUBLAS_STATUS_SUCCESS;
    SCOPED_QUEUE(queue);
    TRY(queue_open(&queue, device, stream));
    return queue.gpu->has_pageable_memory_access && !queue.is_capturing ? queue_wait(&queue)
                                                                        : CUBLAS_STATUS_SUCCESS;
}
