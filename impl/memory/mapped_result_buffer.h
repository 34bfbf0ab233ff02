/* Mapped host memory in which one blocking call receives its result. */
#ifndef REBLAS_MEMORY_MAPPED_RESULT_BUFFER_H
#define REBLAS_MEMORY_MAPPED_RESULT_BUFFER_H

#include "arguments.h"
#include "device/queue.h"

/* A context reset invalidates only `mapped`. */
struct mapped_result_buffer {
    struct {
        struct result_slot result_slots[REDUCE_MAX_BLOCKS];
        unsigned long long fault; /* a user function's status, with `tag` in the high half */
        _Atomic uint32_t completed_tasks, copied_chunks[2]; /* the pipeline's progress */
    } * mapped;
    unsigned tag; /* changes at each acquisition, so that stale slots are recognized */
    struct gpu *gpu;
    struct mapped_result_buffer *next;
};

cublasStatus_t result_buffer_acquire(struct gpu *gpu, struct mapped_result_buffer **buffer);
void result_buffer_release(struct mapped_result_buffer *buffer);

/* Returns and clears the status that a user's function stored in `buffer`, or returns 0. */
int result_buffer_consume_fault(struct mapped_result_buffer *buffer);

/* Waits for the stream and for the first `count` result slots. Copies `bytes` bytes of each slot to
 * `values`, at intervals of `stride` bytes. */
cublasStatus_t result_buffer_read(const struct queue *queue,
                                  const struct mapped_result_buffer *buffer, int count, int bytes,
                                  void *values, size_t stride);

#endif
