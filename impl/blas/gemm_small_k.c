/* Launches the kernel for tall-skinny gemm with small k. */
#include "blas/gemm_arguments.h"
#include "blas/kernel_cache.h"
#include "launch/launch_kernel.h"
#include "selection_rules.h"

enum { MAX_WIDTH = 48 };

/* With few blocks, each thread's loop over the columns dominates, so four threads share a row. */
static int choose_block_length(int64_t length, int64_t width)
{
    enum { SMALL_GRID_BLOCKS = 256, MAX_UNSHARED_WIDTH = 16 };
    const bool is_small_grid = length <= (int64_t)SMALL_GRID_BLOCKS * GEMM_SMALL_K_THREADS;
    return is_small_grid && width > MAX_UNSHARED_WIDTH ? WARP_SIZE : GEMM_SMALL_K_THREADS;
}

static int choose_tile(const struct call *call)
{
    const int64_t k = call->parameters[PARAMETER_K];
    return find_covering_tile(&gemm_small_k_spec, call_get_type(call), k, k);
}

static const char *check_gemm_small_k(const struct call *call)
{
    const int64_t *parameters = call->parameters;
    const struct tile tile = get_tile(&gemm_small_k_spec, choose_tile(call), call_get_type(call));
    const char *reason = check_capacity(parameters[PARAMETER_K], tile.k_unroll);
    return reason ? reason
                  : check_capacity(min_i64(parameters[PARAMETER_M], parameters[PARAMETER_N]),
                                   MAX_WIDTH);
}

static cublasStatus_t launch_gemm_small_k(const struct call *call)
{
    struct gemm_small_k_argument block = {.gemm = make_gemm_argument(call)};
    struct gemm_argument *gemm = &block.gemm;
    /* For m == 1, the transposed product keeps the long operand in registers. */
    if (gemm->m == 1)
        transpose_gemm(gemm);
    const int64_t length = max_i64(gemm->m, gemm->n), width = min_i64(gemm->m, gemm->n);
    const int block_length = choose_block_length(length, width);
    block.rows = (int)(gemm->m > gemm->n ? block_length : width);
    block.columns = (int)(gemm->m > gemm->n ? width : block_length);
    block.threads_per_row = GEMM_SMALL_K_THREADS / block.rows;
    const int type = call_get_type(call), tile_index = choose_tile(call);
    const int column_bytes =
        get_tile(&gemm_small_k_spec, tile_index, type).k_unroll * get_type_size(type);
    CUkernel kernel;
    TRY(get_matrix_kernel(call, &gemm_small_k_spec, tile_index, &kernel));
    const struct launch_config config = {ceil_div(length, block_length), GEMM_SMALL_K_THREADS,
                                         block.columns * column_bytes};
    return launch_kernel(&call->queue, kernel, config, (void *[]){&block});
}

const struct kernel_spec gemm_small_k_spec = {.source = "level3/gemm_small_k.cuh",
                                              .tile_table = &gemm_small_k_tiles,
                                              .get_unsupported_reason = check_gemm_small_k,
                                              .launch = launch_gemm_small_k};
