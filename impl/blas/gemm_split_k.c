/* Launches the split-K kernel for gemm and the rank-k updates, and its variant for symm and trmm.
 */
#include "blas/gemm_arguments.h"
#include "blas/kernel_cache.h"
#include "launch/launch_kernel.h"
#include "memory/workspace.h"
#include "selection_rules.h"

enum { MAX_DIMENSION = 4096, REDUCTION_THREADS = 128 };

/* The launch that reduces the partial sums costs as much as K_TILES_PER_LAUNCH k-tiles per warp. */
enum { K_TILES_PER_LAUNCH = 4 };

static cublasStatus_t launch_with_reduction(const struct queue *queue, CUkernel kernel,
                                            struct launch_config config,
                                            struct gemm_split_k_argument *split, int element_bytes,
                                            int64_t batch_count)
{
    const int64_t element_count = split->gemm.m * split->gemm.n;
    SCOPED_WORKSPACE(partials);
    TRY(workspace_acquire(queue, element_count * split->split_k * element_bytes * batch_count, 0,
                          &partials));
    split->partials = partials.memory;
    split->lane_shift =
        __builtin_ctzll(round_up_to_power_of_two(min_i64(split->split_k, WARP_SIZE)));
    split->release = partials.release;
    TRY(launch_kernel(queue, kernel, config, (void *[]){split}));
    split->reduces_partials = true;
    split->blocks_per_entry = (int)ceil_div(element_count << split->lane_shift, REDUCTION_THREADS);
    const struct launch_config reduction_config = {split->blocks_per_entry * batch_count,
                                                   REDUCTION_THREADS, 0};
    TRY(launch_kernel(queue, kernel, reduction_config, (void *[]){split}));
    partials.is_released_by_kernel = true;
    return CUBLAS_STATUS_SUCCESS;
}

/* Small k is fastest with many small tiles. For large k, larger tiles read A and B fewer times. */
static int choose_tile(const struct kernel_spec *spec, const struct call *call,
                       const struct gemm_argument *gemm)
{
    enum { LARGE_K = 4096, SMALL_K_TILE_SIZE = 16 };
    const int type = call_get_type(call);
    if (call->routine->unbatched)
        return find_covering_tile(spec, type, gemm->m, gemm->n);
    const int64_t size = max_i64(gemm->m, gemm->n);
    const int64_t max_tile_size =
        gemm->k < LARGE_K ? SMALL_K_TILE_SIZE
                          : get_tile(spec, find_covering_tile(spec, type, size, size), type).rows;
    const int64_t tile_size = ceil_div(size, ceil_div(size, max_tile_size));
    return find_covering_tile(spec, type, tile_size, tile_size);
}

static bool can_vectorize_loads(const struct matrix_argument *matrix,
                                struct batch_addressing addressing, int64_t rows, int type)
{
    const int64_t row_stride = rows > 1 ? matrix->row_stride : 0;
    return matrix->column_stride == get_type_size(type) && !addressing.is_pointer_array &&
           ((intptr_t)matrix->first | row_stride | addressing.stride) % VECTOR_BYTES == 0;
}

static bool exceeds_l2_cache(const struct gemm_argument *gemm, int type)
{
    return (double)(gemm->m + gemm->n) * (double)gemm->k * get_type_size(type) >= 128 << 20;
}

/* Assigns tiles of C to thread blocks. Returns true if each block computes whole columns of C. */
static bool assign_tiles(struct gemm_split_k_argument *split, struct tile tile, int type,
                         int64_t resident_blocks, bool is_in_place)
{
    enum { SINGLE_PASS_TILES = 4 };
    const struct gemm_argument *gemm = &split->gemm;
    split->row_tile_count = (int)ceil_div(gemm->m, tile.rows);
    const int tile_count = split->row_tile_count * (int)ceil_div(gemm->n, tile.columns);
    const bool reads_once =
        tile_count == SINGLE_PASS_TILES && !split->writes_triangle && exceeds_l2_cache(gemm, type);
    /* One warp per tile is slow for complex types, which matters at low occupancy. */
    const int min_warps = type_is_complex(type) && tile_count <= resident_blocks ? 2 : 1;
    const bool owns_columns =
        is_in_place && split->row_tile_count * min_warps <= MAX_SPLIT_K_WARPS(tile.rows);
    split->tiles_per_block = owns_columns ? split->row_tile_count : reads_once ? tile_count : 1;
    split->group_count = tile_count / split->tiles_per_block;
    return owns_columns;
}

/* Divides the k dimension among warps, and among several blocks unless `owns_columns`. */
static void partition_k(struct gemm_split_k_argument *split, struct tile tile,
                        int64_t resident_blocks, bool owns_columns)
{
    const struct gemm_argument *gemm = &split->gemm;
    const int tile_count = split->group_count * split->tiles_per_block;
    const int max_warps = MAX_SPLIT_K_WARPS(tile.rows);
    split->row_shift = get_row_shift(tile.rows > MMA_SIZE ? tile.rows : max_i64(gemm->m, gemm->n));
    const int64_t k_tile_count =
        ceil_div(max_i64(gemm->k, 1), tile.k_unroll * MMA_K * MMA_SIZE >> split->row_shift);
    /* The epilogue may stall on loads of C, so at low occupancy it is divided among extra warps. */
    const int64_t epilogue_warps =
        min_i64(ceil_div(tile.rows * min_i64(tile.columns, gemm->n), WARP_SIZE),
                resident_blocks * max_warps / tile_count);
    split->warps_per_tile =
        (int)min_i64(max_i64(k_tile_count, epilogue_warps), max_warps / split->tiles_per_block);
    const int64_t k_tiles_per_warp = ceil_div(k_tile_count, split->warps_per_tile);
    const bool skips_tiles = split->writes_triangle && !split->is_rank2k;
    const int64_t active_blocks =
        skips_tiles ? (tile_count + split->row_tile_count) / 2 : split->group_count;
    const int64_t max_split_k = max_i64(resident_blocks / active_blocks, 1);
    split->split_k = k_tiles_per_warp <= K_TILES_PER_LAUNCH || owns_columns
                         ? 1
                         : (int)ceil_div(k_tiles_per_warp, ceil_div(k_tiles_per_warp, max_split_k));
}

/* `is_in_place` means that C aliases B. */
static cublasStatus_t launch_tiles(const struct call *call, const struct kernel_spec *spec,
                                   struct gemm_split_k_argument *split, bool is_in_place)
{
    const struct gemm_argument *gemm = &split->gemm;
    const int type = call_get_type(call), tile_index = choose_tile(spec, call, gemm);
    const struct tile tile = get_tile(spec, tile_index, type);
    const int64_t batch_count = call_get_batch_count(call);
    /* The batch entries share the GPU. */
    const int64_t resident_blocks =
        max_i64(call->queue.gpu->sm_count * tile.min_blocks_per_sm / batch_count, 1);
    const bool owns_columns = assign_tiles(split, tile, type, resident_blocks, is_in_place);
    partition_k(split, tile, resident_blocks, owns_columns);
    split->is_vectorized = can_vectorize_loads(&gemm->a, split->a, gemm->m, type) &&
                           can_vectorize_loads(&gemm->b, split->b, gemm->n, type);
    CUkernel kernel;
    TRY(get_matrix_kernel(call, spec, tile_index, &kernel));
    const int warps = split->warps_per_tile * split->tiles_per_block;
    split->blocks_per_entry = split->group_count * split->split_k;
    const struct launch_config config = {split->blocks_per_entry * batch_count, warps * WARP_SIZE,
                                         warps * ACCUMULATOR_PITCH(tile.rows) * tile.columns *
                                             get_type_size(type)};
    if (split->split_k > 1 || split->is_rank2k || (is_in_place && !owns_columns))
        return launch_with_reduction(&call->queue, kernel, config, split, get_type_size(type),
                                     batch_count);
    return launch_kernel(&call->queue, kernel, config, (void *[]){split});
}

static const char *check_gemm_split_k(const struct call *call)
{
    return check_capacity(max_i64(call->parameters[PARAMETER_M], call->parameters[PARAMETER_N]),
                          MAX_DIMENSION);
}

/* The tiles that are not square are tall, so a wide batch is transposed. */
static struct gemm_split_k_argument make_product_argument(const struct call *call)
{
    struct gemm_batched_argument batch = {.gemm = make_gemm_argument(call),
                                          .a = make_batch_addressing(call, GEMM_A),
                                          .b = make_batch_addressing(call, GEMM_B),
                                          .c = make_batch_addressing(call, GEMM_C)};
    if (call->routine->unbatched && batch.gemm.n > batch.gemm.m)
        transpose_gemm_batched(&batch);
    return (struct gemm_split_k_argument){batch.gemm, batch.a, batch.b, batch.c, .has_beta = true};
}

static cublasStatus_t launch_gemm_split_k(const struct call *call)
{
    struct gemm_split_k_argument split = call->routine->family == FAMILY_RANK_K
                                             ? make_rank_k_argument(call)
                                             : make_product_argument(call);
    return launch_tiles(call, &gemm_split_k_spec, &split, false);
}

static cublasStatus_t launch_symm_trmm(const struct call *call)
{
    struct gemm_split_k_argument split = make_symm_trmm_argument(call);
    return launch_tiles(call, &symm_trmm_spec, &split, split.gemm.b.first == split.gemm.c.first);
}

const struct kernel_spec gemm_split_k_spec = {.source = "level3/gemm_split_k.cuh",
                                              .defines = "#define IS_SYMM_OR_TRMM false\n",
                                              .tile_table = &gemm_split_k_tiles,
                                              .get_unsupported_reason = check_gemm_split_k,
                                              .launch = launch_gemm_split_k};

const struct kernel_spec symm_trmm_spec = {.source = "level3/gemm_split_k.cuh",
                                           .defines = "#define IS_SYMM_OR_TRMM true\n",
                                           .tile_table = &symm_trmm_tiles,
                                           .get_unsupported_reason = check_gemm_split_k,
                                           .launch = launch_symm_trmm};
