/* Initializes the worker's GPU. */
#ifndef REBLAS_WORKER_PROCESS_STARTUP_H
#define REBLAS_WORKER_PROCESS_STARTUP_H

#include "worker/process/device_memory.h"
#include "worker/protocol.h"

/* Opens `queue` and `memory`, pins the exchange, and sets `rates` and `max_budget` of `shared`. */
cublasStatus_t start_gpu(struct shared_memory *shared, struct queue *queue,
                         struct device_memory *memory);

/* A GPU in exclusive-process mode has one context, which a client that has loaded CUDA needs. */
cublasStatus_t check_client_has_no_cuda(pid_t client);

#endif
