/* A context's pool of pinned bounce buffers, for copies between pageable host memory and the
 * device. Each thread acquires a copy channel, and packs or unpacks one of its buffers while the
 * device copies the other. */
#ifndef REBLAS_MEMORY_BOUNCE_BUFFER_POOL_H
#define REBLAS_MEMORY_BOUNCE_BUFFER_POOL_H

#include "device/gpu.h"

enum { BUFFERS_PER_CHANNEL = 2, BOUNCE_BUFFER_BYTES = 2 << 20 };

struct copy_channel {
    struct bounce_buffer {
        char *memory;
        CUevent copy_done; /* recorded after the last copy to or from `memory` */
    } buffers[BUFFERS_PER_CHANNEL];
    int current_buffer;
    CUstream stream;
    struct copy_channel *next;
};

/* If no channel is free and none can be created, waits for one if `may_wait`, and otherwise fails
 * with ALLOC_FAILED. The context of `gpu` must be current. */
cublasStatus_t copy_channel_acquire(struct gpu *gpu, bool may_wait, struct copy_channel **channel);
void copy_channel_release(struct gpu *gpu, struct copy_channel *channel);

/* Ensures that a channel exists. A copy_channel_acquire that may wait then cannot fail, so a result
 * can always be copied back from the device. */
cublasStatus_t bounce_buffer_pool_prepare(struct gpu *gpu);

#endif
