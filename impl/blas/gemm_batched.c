/* Launches the kernel for batched gemm. A tall-skinny gemm runs as a batch of slices. */
#include "blas/gemm_arguments.h"
#include "blas/kernel_cache.h"
#include "launch/launch_kernel.h"
#include "selection_rules.h"

enum { MAX_TILE_SIZE = 32 };

/* A warp processes about TARGET_WARP_BYTES, or less if the batch would otherwise give each SM fewer
 * than TARGET_WARPS_PER_SM warps. */
enum { TARGET_WARP_BYTES = 8 << 10, TARGET_WARPS_PER_SM = 32 };

/* Among the covering tiles, selects the smallest k_unroll that supports gemm->k. */
static int choose_tile(int type, const struct gemm_argument *gemm)
{
    for (int index = find_covering_tile(&gemm_batched_spec, type, gemm->m, gemm->n);; ++index) {
        const struct tile tile = get_tile(&gemm_batched_spec, index, type);
        if (tile.rows > MMA_SIZE || tile.k_unroll >= MIN_LOOPED_K_UNROLL ||
            gemm->k <= (int64_t)tile.k_unroll * MMA_K)
            return index;
    }
}

static int get_tile_area(int type, int64_t m, int64_t n)
{
    const struct tile tile =
        get_tile(&gemm_batched_spec, find_covering_tile(&gemm_batched_spec, type, m, n), type);
    return tile.rows * tile.columns;
}

/* Returns the slice length that fills the fastest tile for `type`. */
static int choose_slice_length(int type, int64_t width, int64_t k)
{
    /* Indexed by `width` in units of MMA_SIZE, then by type class. */
    static const int lengths[][TYPE_CLASS_COUNT] = {
        {32, 32, 32, 32, 32}, {32, 16, 32, 16, 32}, {32, 32, 24, 24, 32}, {32, 32, 16, 16, 32}};
    if (max_i64(width, k) <= MMA_SIZE)
        return MMA_SIZE;
    return lengths[(width - 1) / MMA_SIZE][get_type_class(type)];
}

static struct gemm_batched_argument make_sliced_gemm(const struct call *call)
{
    struct gemm_batched_argument batch = {.gemm = make_gemm_argument(call)};
    struct gemm_argument *slice = &batch.gemm;
    const int64_t width = min_i64(slice->m, slice->n), length = max_i64(slice->m, slice->n);
    const int64_t slice_length = choose_slice_length(call_get_type(call), width, slice->k);
    batch.batch_count = ceil_div(length, slice_length);
    const int last_length = (int)(length - (batch.batch_count - 1) * slice_length);
    batch.last_m = batch.last_n = (int)width;
    if (slice->n > slice->m) {
        slice->n = slice_length;
        batch.last_n = last_length;
        batch.b.stride = slice_length * slice->b.row_stride;
        batch.c.stride = slice_length * slice->c.column_stride;
    } else {
        slice->m = slice_length;
        batch.last_m = last_length;
        batch.a.stride = slice_length * slice->a.row_stride;
        batch.c.stride = slice_length * slice->c.row_stride;
    }
    return batch;
}

static struct gemm_batched_argument make_uniform_batch(const struct call *call)
{
    struct gemm_batched_argument batch = make_gemm_batched_argument(call);
    batch.last_m = (int)batch.gemm.m;
    batch.last_n = (int)batch.gemm.n;
    return batch;
}

static const char *check_gemm_batched(const struct call *call)
{
    const int64_t m = call->parameters[PARAMETER_M], n = call->parameters[PARAMETER_N];
    return check_capacity(call->routine->unbatched ? max_i64(m, n) : min_i64(m, n), MAX_TILE_SIZE);
}

static cublasStatus_t launch_gemm_batched(const struct call *call)
{
    struct gemm_batched_argument batch =
        call->routine->unbatched ? make_uniform_batch(call) : make_sliced_gemm(call);
    const struct gemm_argument *gemm = &batch.gemm;
    const int type = call_get_type(call);
    /* Stores to a transposed C are slower, so transpose only to get a smaller tile. */
    if (get_tile_area(type, gemm->m, gemm->n) > get_tile_area(type, gemm->n, gemm->m))
        transpose_gemm_batched(&batch);
    const int tile_index = choose_tile(type, gemm);
    const struct tile tile = get_tile(&gemm_batched_spec, tile_index, type);
    batch.group_shift = get_row_shift(tile.rows > MMA_SIZE ? tile.rows : max_i64(gemm->m, gemm->n));
    const int64_t entries_per_pass = tile.group_size * MMA_SIZE >> batch.group_shift;
    const int64_t entry_bytes =
        ((gemm->m + gemm->n) * gemm->k + gemm->m * gemm->n) * get_type_size(type);
    const int64_t max_entries = batch.batch_count / TARGET_WARPS_PER_SM / call->queue.gpu->sm_count;
    const int64_t entry_count = max_i64(min_i64(TARGET_WARP_BYTES / entry_bytes, max_entries), 1);
    batch.entries_per_warp =
        (int)min_i64(round_up(entry_count, entries_per_pass), MAX_ENTRIES_PER_WARP(tile.rows));
    CUkernel kernel;
    TRY(get_matrix_kernel(call, &gemm_batched_spec, tile_index, &kernel));
    const struct launch_config config = {
        ceil_div(batch.batch_count, (int64_t)GEMM_BATCHED_WARPS * batch.entries_per_warp),
        GEMM_BATCHED_WARPS * WARP_SIZE, 0};
    return launch_kernel(&call->queue, kernel, config, (void *[]){&batch});
}

const struct kernel_spec gemm_batched_spec = {.source = "batched/gemm_batched.cuh",
                                              .tile_table = &gemm_batched_tiles,
                                              .get_unsupported_reason = check_gemm_batched,
                                              .launch = launch_gemm_batched};
