/* Launches the kernel for trsv, tbsv and tpsv. */
#include "blas/kernel_cache.h"
#include "blas/matrix_storage.h"
#include "launch/launch_kernel.h"
#include "memory/workspace.h"
#include "selection_rules.h"

/* In practice only a banded system exceeds this limit, and so needs several launches. */
enum { MAX_UNKNOWNS_PER_LAUNCH = 1 << 18 };

enum { STATIC_SHARED_BYTES = 13 << 10 };

static struct launch_config configure_block(const struct call *call, int64_t n)
{
    const struct gpu *gpu = call->queue.gpu;
    const int warp_bytes = TRSV_STAGES * TRSV_TILE_ELEMENTS * get_element_bytes(call);
    const int shared_bytes =
        gpu->shared_memory_limit ? gpu->shared_memory_limit : gpu->max_shared_bytes;
    const int64_t max_warps = max_i64((shared_bytes - STATIC_SHARED_BYTES) / warp_bytes, 1);
    const int warps = (int)(n <= min_i64(max_warps, MAX_TRSV_WARPS) * WARP_SIZE
                                ? ceil_div(n, WARP_SIZE)
                                : min_i64(round_up_to_power_of_two(max_warps + 1) / 2, TRSV_WARPS));
    return (struct launch_config){1, (int)max_i64(warps, 1) * WARP_SIZE, warps * warp_bytes};
}

static cublasStatus_t launch_segments(const struct queue *queue, CUkernel kernel,
                                      struct launch_config config, struct trsv_argument *trsv,
                                      size_t workspace_bytes)
{
    const int64_t n = trsv->a.rows;
    for (; trsv->start < n; trsv->start += MAX_UNKNOWNS_PER_LAUNCH) {
        config.blocks = ceil_div(min_i64(n - trsv->start, MAX_UNKNOWNS_PER_LAUNCH), config.threads);
        TRY(DRIVER(cuMemsetD8Async, (CUdeviceptr)trsv->block_counter, UINT8_MAX, workspace_bytes,
                   queue->stream));
        TRY(launch_kernel(queue, kernel, config, (void *[]){trsv}));
    }
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t launch_trsv(const struct call *call)
{
    const struct queue *queue = &call->queue;
    const int64_t n = call->parameters[PARAMETER_N], transpose = call->parameters[PARAMETER_TRANSA];
    const bool is_upper = call->parameters[PARAMETER_UPLO] == CUBLAS_FILL_MODE_UPPER;
    struct trsv_argument trsv = {.a = make_matrix_storage(call, TRSV_A),
                                 .x = make_vector_argument(call, TRSV_X, n),
                                 .transposed = transpose != CUBLAS_OP_N,
                                 .conjugated = transpose == CUBLAS_OP_C,
                                 .is_backward = is_upper == (transpose == CUBLAS_OP_N),
                                 .has_unit_diagonal =
                                     call->parameters[PARAMETER_DIAG] == CUBLAS_DIAG_UNIT};
    const struct launch_config config = configure_block(call, n);
    CUkernel kernel;
    TRY(get_matrix_kernel(call, &trsv_spec, 0, &kernel));
    if (n <= config.threads)
        return launch_kernel(queue, kernel, config, (void *[]){&trsv});
    const int64_t published_count = round_up(min_i64(n, MAX_UNKNOWNS_PER_LAUNCH), config.threads);
    const int64_t workspace_bytes = CACHE_LINE_BYTES + published_count * get_element_bytes(call);
    SCOPED_WORKSPACE(workspace);
    TRY(workspace_acquire(queue, workspace_bytes, 0, &workspace));
    trsv.block_counter = (unsigned *)workspace.memory;
    trsv.published = workspace.memory + CACHE_LINE_BYTES;
    const cublasStatus_t status = launch_segments(queue, kernel, config, &trsv, workspace_bytes);
    /* Once part of x is overwritten, the call must not fall back to another route. */
    return status && trsv.start > 0 ? CUBLAS_STATUS_EXECUTION_FAILED : status;
}

/* The kernel's asynchronous copies are buffered in the L1 cache. The default carveout minimizes
 * that cache, which makes the solve take 50% longer. */
const struct kernel_spec trsv_spec = {.source = "level2/trsv.cuh",
                                      .tile_table = &trsv_tiles,
                                      .uses_max_shared_memory = true,
                                      .shared_carveout_percent = 71,
                                      .launch = launch_trsv};
