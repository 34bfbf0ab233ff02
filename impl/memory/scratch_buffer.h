/* A context's bounded pool of device buffers, for calls that are not being captured. */
#ifndef REBLAS_MEMORY_SCRATCH_BUFFER_H
#define REBLAS_MEMORY_SCRATCH_BUFFER_H

#include "device/queue.h"

/* A released buffer is free for any stream once `*finished` equals `tag`, and until then only for
 * the stream with `stream_id`. */
struct scratch_buffer {
    unsigned *counters; /* 1 + SCRATCH_COUNTERS counters, all zero between kernels */
    char *memory;
    size_t byte_count;
    unsigned *finished; /* in mapped host memory */
    unsigned tag;
    bool has_zeroed_counters;
    unsigned long long stream_id;
    struct scratch_buffer *next;
};

/* Acquires a buffer of at least `byte_count` bytes without waiting for the device. */
cublasStatus_t scratch_buffer_acquire(const struct queue *queue, size_t byte_count,
                                      struct scratch_buffer **buffer);

/* Work in the stream must store `tag` to `*buffer->finished`, unless `*buffer->finished` already
 * equals `tag`. */
void scratch_buffer_release(struct gpu *gpu, struct scratch_buffer *buffer, unsigned tag);

#endif
