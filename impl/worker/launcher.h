/* Starts and stops a worker process. */
#ifndef REBLAS_WORKER_LAUNCHER_H
#define REBLAS_WORKER_LAUNCHER_H

#include "worker/protocol.h"

/* Returns once the process exists, and initializes the GPU in the background. A forked child does
 * not inherit `*shared`. `device` may be ANY_DEVICE. */
cublasStatus_t launch_worker(int device, cudaDataType_t warm_up_type,
                             struct shared_memory **shared);

/* A child that is forked during launch_worker must call this, or the worker would outlive its
 * client. */
void close_launch_descriptor(void);

bool is_worker_alive(struct shared_memory *shared);

/* Kills the worker if it is alive, and unmaps `shared`. */
void terminate_worker(struct shared_memory *shared);

#endif
