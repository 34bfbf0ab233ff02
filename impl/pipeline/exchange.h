/* The memory through which the two halves of the pipeline communicate. It holds no pointers, so
 * the halves may map it in different processes.
 *
 * The tiles that are copied in one direction form a sequence of equal chunks, which pass through
 * that direction's ring of bounce buffers. Each counter is a number of chunks of that sequence. */
#ifndef REBLAS_PIPELINE_EXCHANGE_H
#define REBLAS_PIPELINE_EXCHANGE_H

#include "arguments.h"
#include "memory/transfer.h"

#include <stdatomic.h>

enum {
    MIN_CHUNK_BYTES = 64 << 10,
    MAX_CHUNK_BYTES = 1 << 20,
    UPLOAD_RING_BYTES = 32 << 20,
    DOWNLOAD_RING_BYTES = 64 << 20,
    MAX_RING_CHUNKS = DOWNLOAD_RING_BYTES / MIN_CHUNK_BYTES
};

struct ring_progress {
    /* The chunks that the device has copied. For downloads, this is always the end of a tile. */
    _Alignas(CACHE_LINE_BYTES) _Atomic uint32_t device_chunks;
    /* For each bounce buffer, 1 + the index of the last chunk that the host has copied. */
    _Alignas(CACHE_LINE_BYTES) _Atomic uint32_t host_chunks[MAX_RING_CHUNKS];
};

struct exchange {
    struct ring_progress progress[2]; /* indexed by direction */
    _Alignas(PAGE_BYTES) char upload_ring[UPLOAD_RING_BYTES];
    char download_ring[DOWNLOAD_RING_BYTES];
};

/* One thread's view of one ring during a call. */
struct ring {
    struct ring_progress *progress;
    char *buffers;
    int64_t chunk_bytes, capacity; /* `capacity` is the number of bounce buffers */
    int64_t host_chunks;           /* the last result of ring_count_host_chunks */
};

static inline struct ring make_ring(struct exchange *exchange, enum direction direction,
                                    int64_t chunk_bytes)
{
    const bool is_upload = direction == TO_DEVICE;
    return (struct ring){&exchange->progress[direction],
                         is_upload ? exchange->upload_ring : exchange->download_ring, chunk_bytes,
                         (is_upload ? UPLOAD_RING_BYTES : DOWNLOAD_RING_BYTES) / chunk_bytes, 0};
}

/* Must precede each call, while neither half is running. */
static inline void exchange_reset(struct exchange *exchange)
{
    memset(exchange->progress, 0, sizeof exchange->progress);
}

static inline char *ring_get_buffer(const struct ring *ring, int64_t chunk)
{
    return ring->buffers + chunk % ring->capacity * ring->chunk_bytes;
}

static inline void ring_mark_host_chunk(const struct ring *ring, int64_t chunk)
{
    ring->progress->host_chunks[chunk % ring->capacity] = chunk + 1;
}

/* Returns the number of leading chunks that the host has copied. */
static inline int64_t ring_count_host_chunks(struct ring *ring)
{
    while (ring->progress->host_chunks[ring->host_chunks % ring->capacity] > ring->host_chunks)
        ++ring->host_chunks;
    return ring->host_chunks;
}

/* The result of one poll of the device half. */
enum poll_result { POLL_IDLE, POLL_PROGRESS, POLL_FINISHED, POLL_FAILED };

#endif
