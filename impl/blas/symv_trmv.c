/* Launches the tiled kernel for symmetric and triangular matrix-vector products. */
#include "blas/gemv_arguments.h"
#include "blas/kernel_cache.h"
#include "launch/launch_kernel.h"
#include "memory/workspace.h"
#include "selection_rules.h"

enum { SMALL_TILE_SIZE = 64, MEDIUM_TILE_SIZE = 128, LARGE_TILE_SIZE = 256 };

static int64_t count_tiles(int64_t order, int tile_size)
{
    const int64_t segment_count = ceil_div(order, tile_size);
    return segment_count * (segment_count + 1) / 2;
}

/* A larger tile produces fewer partial sums, but there must be enough tiles to fill the GPU. The
 * small tile gives a thread block too few bytes to load, except in double complex. */
static int choose_tile_size(const struct call *call, int64_t order)
{
    enum { HIGH_TILES_PER_SM = 24, LOW_TILES_PER_SM = 12 };
    const int64_t sm_count = call->queue.gpu->sm_count;
    if (count_tiles(order, LARGE_TILE_SIZE) >= HIGH_TILES_PER_SM * sm_count)
        return LARGE_TILE_SIZE;
    const int64_t min_tiles_per_sm =
        call_get_type(call) == CUDA_C_64F ? HIGH_TILES_PER_SM : LOW_TILES_PER_SM;
    return count_tiles(order, MEDIUM_TILE_SIZE) >= min_tiles_per_sm * sm_count ? MEDIUM_TILE_SIZE
                                                                               : SMALL_TILE_SIZE;
}

/* Each segment of the output needs a workspace counter. */
static const char *check_symv_trmv(const struct call *call)
{
    return check_capacity(call->parameters[PARAMETER_N],
                          (int64_t)SCRATCH_COUNTERS * LARGE_TILE_SIZE);
}

static cublasStatus_t launch_symv_trmv(const struct call *call)
{
    const struct queue *queue = &call->queue;
    const int64_t order = call->parameters[PARAMETER_N];
    const int tile_size = choose_tile_size(call, order);
    const int tile_index =
        find_covering_tile(&symv_trmv_spec, call_get_type(call), tile_size, tile_size);
    CUkernel kernel;
    TRY(get_matrix_kernel(call, &symv_trmv_spec, tile_index, &kernel));
    const int64_t segment_count = ceil_div(order, tile_size);
    const int64_t partial_count = segment_count * segment_count * tile_size;
    SCOPED_WORKSPACE(partials);
    TRY(workspace_acquire(queue, partial_count * get_element_bytes(call), (int)segment_count,
                          &partials));
    struct symv_trmv_argument argument = {.gemv = make_gemv_argument(call),
                                          .partials = partials.memory,
                                          .segment_count = (int)segment_count,
                                          .counters = partials.counters,
                                          .release = partials.release};
    const struct launch_config config = {count_tiles(order, tile_size), LEVEL2_THREADS, 0};
    TRY(launch_kernel(queue, kernel, config, (void *[]){&argument}));
    partials.is_released_by_kernel = true;
    return CUBLAS_STATUS_SUCCESS;
}

const struct kernel_spec symv_trmv_spec = {.source = "level2/symv_trmv.cuh",
                                           .tile_table = &symv_trmv_tiles,
                                           .get_unsupported_reason = check_symv_trmv,
                                           .launch = launch_symv_trmv};
