/* Copies a transfer through bounce buffers, on the calling thread and the copy workers. */
#ifndef REBLAS_MEMORY_TRANSFER_RUN_H
#define REBLAS_MEMORY_TRANSFER_RUN_H

#include "memory/transfer.h"

/* Copies `transfer` and adds the byte count to `*moved_bytes`. Host memory outside the footprints
 * is neither read nor written; on the device the rest of each column's `height` is undefined after
 * an upload. The caller must have synchronized the stream. On return, an upload is ordered before
 * later work in the stream, and a download is complete. */
cublasStatus_t transfer_run(const struct queue *queue, const struct transfer *transfer,
                            enum direction direction, int64_t *moved_bytes);

#endif
