/* The stream that a call works on, with its context made current. */
#ifndef REBLAS_DEVICE_QUEUE_H
#define REBLAS_DEVICE_QUEUE_H

#include "device/gpu.h"

/* Selects reblas's own non-blocking stream. The driver's per-thread stream is unsuitable: a forked
 * child that inherits such a stream crashes at exit. */
#define PRIVATE_STREAM ((CUstream)-1)

struct queue {
    struct gpu *gpu;
    CUstream stream;
    int64_t entry_time_ns;
    bool is_capturing;
    bool is_context_pushed;
};

/* Enters a context as context_enter does, until queue_close. A failed open needs no queue_close. */
cublasStatus_t queue_open(struct queue *queue, int device, CUstream stream);
void queue_close(const struct queue *queue);

/* The two halves of queue_open. Any other query of a stream would invalidate its capture, so
 * queue_query_capture must be the first query. */
cublasStatus_t queue_enter(struct queue *queue, int device, CUstream stream);
void queue_query_capture(struct queue *queue);

/* Declares a queue that is closed at the end of the block, if it has been opened. */
#define SCOPED_QUEUE(name) __attribute__((cleanup(queue_close))) struct queue name = {0}

cublasStatus_t queue_wait(const struct queue *queue);

/* Fails with NOT_SUPPORTED if the stream is being captured. The message names `operation`. */
cublasStatus_t queue_reject_capture(const struct queue *queue, const char *operation);

#define HOST_ARRAYS_DESCRIPTION "a call with arrays in pageable host memory"
#define HOST_RESULT_DESCRIPTION "a call that returns its result to the host"

/* Synchronizes `stream` without initializing an unused GPU. Rejects `operation` during capture. */
cublasStatus_t stream_wait(int device, CUstream stream, const char *operation);

/* Synchronizes `stream` only if kernels can write pageable host memory, and not during capture. */
cublasStatus_t stream_wait_for_host_writes(int device, CUstream stream);

#endif
