/* Stream-ordered device memory for staged arrays, from a pool that caches a bounded amount. */
#ifndef REBLAS_MEMORY_POOL_H
#define REBLAS_MEMORY_POOL_H

#include "device/queue.h"

cublasStatus_t pool_allocate(const struct queue *queue, size_t bytes, char **memory);

/* Memory above the pool's release threshold is released at the stream's next synchronization. */
void pool_free(const struct queue *queue, char *memory);

/* Returns the number of bytes that the pool has reserved but not allocated. */
int64_t pool_get_idle_bytes(const struct queue *queue);

/* Releases all unused memory of the pool, so that a failed allocation can be retried. */
void pool_trim(const struct queue *queue);

#endif
