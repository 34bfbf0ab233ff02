/* The worker's device memory, within the share of the GPU that all workers together may use. */
#ifndef REBLAS_WORKER_PROCESS_DEVICE_MEMORY_H
#define REBLAS_WORKER_PROCESS_DEVICE_MEMORY_H

#include "device/queue.h"
#include "worker/process/quota.h"

struct device_memory {
    const struct queue *queue;
    struct quota quota;
    int64_t context_units; /* the part of the quota for the context and cuBLAS */
    char *slots;
    int64_t slot_bytes;
};

/* Reserves the quota for a context on `device`, before `queue` is opened. `*max_budget` receives
 * the limit for device_memory_reserve. */
cublasStatus_t device_memory_open(struct device_memory *memory, CUdevice device,
                                  const struct queue *queue, int64_t *max_budget);

/* Grows `slots` to at least `bytes`, or returns ALLOC_FAILED and a smaller size to try. */
cublasStatus_t device_memory_reserve(struct device_memory *memory, int64_t bytes,
                                     int64_t *available_bytes);

/* Frees everything except the context. */
void device_memory_release(struct device_memory *memory);

#endif
