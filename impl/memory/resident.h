/* Resident regions: host memory for which the caller has requested a persistent device copy. */
#ifndef REBLAS_MEMORY_RESIDENT_H
#define REBLAS_MEMORY_RESIDENT_H

#include "memory/transfer.h"

/* A range of host memory that a call accesses. */
struct host_range {
    char *host;
    int64_t bytes;
    int access;    /* OPERAND_READ, OPERAND_WRITTEN or both */
    bool has_gaps; /* some of the bytes are not written */
};

bool has_resident_regions(void);
bool resident_overlaps(const void *host, int64_t bytes);

/* Prepares the device copy of `host_range`, which must lie within one region, and stores its
 * address in `*device`. */
cublasStatus_t resident_prepare(const struct queue *queue, const struct host_range *host_range,
                                void **device, int64_t *moved_bytes);

/* Records that a call on the prepared `host_range` has been enqueued and writes the elements that
 * `elements` describes. */
void resident_record_write(const struct queue *queue, const struct host_range *host_range,
                           const struct transfer *elements);

/* Creates a region. With OPERAND_READ in `access` it is uploaded at once, and with OPERAND_WRITTEN
 * calls may write it. */
cublasStatus_t resident_declare(const struct queue *queue, void *host, int64_t bytes, int access,
                                int64_t *moved_bytes);

/* These two functions synchronize the context, because any stream may be using the region. */
cublasStatus_t resident_refresh(const struct queue *queue, void *host, int64_t bytes,
                                enum direction direction, int64_t *moved_bytes);
cublasStatus_t resident_release(const struct queue *queue, void *host, int64_t *moved_bytes);

/* Removes the region at `host` without a download. Its device memory is freed only if it belongs to
 * the context `gpu`. */
cublasStatus_t resident_discard(const struct gpu *gpu, void *host);

#endif
