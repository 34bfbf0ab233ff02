/* Launches the kernel for batched gemv, and for batched gemm with m == 1 or n == 1. */
#include "blas/gemm_arguments.h"
#include "blas/kernel_cache.h"
#include "launch/launch_kernel.h"
#include "selection_rules.h"

enum { MIN_BYTES_PER_LANE = 32, MIN_TERMS_PER_LANE = 4 };
enum { SECTOR_BYTES = 32, LARGE_K = 96, TARGET_THREADS_PER_SM = 1024 };

/* Uses enough lanes for a warp's loads to cover whole sectors or cache lines, and more if there are
 * too few outputs to fill the GPU. */
static int choose_lanes_per_output(const struct call *call,
                                   const struct gemm_batched_argument *batch)
{
    const struct gemm_argument *gemm = &batch->gemm;
    const int64_t size = get_type_size(call_get_type(call));
    const bool is_k_contiguous = gemm->a.column_stride == size;
    const int64_t contiguous_bytes = is_k_contiguous ? size : gemm->m * size;
    const int64_t target_bytes =
        !is_k_contiguous || (gemm->k > LARGE_K && size > 4) ? CACHE_LINE_BYTES : SECTOR_BYTES;
    const int64_t coalescing_lanes =
        min_i64(target_bytes / contiguous_bytes,
                gemm->k / max_i64(MIN_BYTES_PER_LANE / size, MIN_TERMS_PER_LANE));
    const int64_t target_threads = (int64_t)TARGET_THREADS_PER_SM * call->queue.gpu->sm_count;
    const int64_t occupancy_lanes =
        min_i64(target_threads / (batch->batch_count * gemm->m), gemm->k / MIN_TERMS_PER_LANE);
    const int64_t lanes =
        min_i64(max_i64(max_i64(coalescing_lanes, occupancy_lanes), 1), WARP_SIZE);
    return 1 << (63 - __builtin_clzll(lanes));
}

static const char *check_gemv_batched(const struct call *call)
{
    if (call_get_type(call) != call_get_output(call)->type)
        return "no built-in kernel for these types";
    return call->routine->level == 2
               ? NULL
               : check_capacity(
                     min_i64(call->parameters[PARAMETER_M], call->parameters[PARAMETER_N]), 1);
}

static cublasStatus_t launch_gemv_batched(const struct call *call)
{
    struct gemm_batched_argument batch = make_gemm_batched_argument(call);
    const int lanes = choose_lanes_per_output(call, &batch);
    uint64_t m_reciprocal = (uint64_t)INT64_MAX / batch.gemm.m + 1;
    batch.group_shift = __builtin_ctz(lanes);
    CUkernel kernel;
    TRY(get_matrix_kernel(call, &gemv_batched_spec, 0, &kernel));
    const struct launch_config config = {
        ceil_div(batch.batch_count * batch.gemm.m * lanes, GEMV_BATCHED_THREADS),
        GEMV_BATCHED_THREADS, 0};
    return launch_kernel(&call->queue, kernel, config, (void *[]){&batch, &m_reciprocal});
}

const struct kernel_spec gemv_batched_spec = {.source = "batched/gemv_batched.cuh",
                                              .tile_table = &gemv_batched_tiles,
                                              .get_unsupported_reason = check_gemv_batched,
                                              .launch = launch_gemv_batched};
