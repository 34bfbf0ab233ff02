/* Runs level-3 calls on host arrays in this process's worker, one at a time. After a failure the
 * worker is terminated, and the next call of any function starts another. A forked child starts
 * with no worker. */
#ifndef REBLAS_WORKER_CLIENT_H
#define REBLAS_WORKER_CLIENT_H

#include "device/gpu_rates.h"
#include "pipeline/tile_tasks.h"

/* Starts the worker unless it is running. The worker loads the gemm kernel for `type` in advance.
 */
cublasStatus_t worker_start(cudaDataType_t type);

/* As worker_start, but also waits until the worker is ready. NOT_INITIALIZED means that there is
 * no usable GPU. */
cublasStatus_t worker_query_rates(cudaDataType_t type, struct gpu_rates *rates);

/* Runs a call whose arrays are not empty and whose alpha is not 0. After a failure, the first
 * `*committed_tiles` output tiles of `*tiling` are complete, and the others are unmodified. */
cublasStatus_t worker_run_call(struct call *call, struct tiling *tiling, int64_t *committed_tiles);

#endif
