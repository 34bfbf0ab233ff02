/* Launches the banded matrix-vector kernel. Each thread block computes a range of outputs, and
 * loads the band into shared memory in chunks of columns. */
#include "blas/gemv_arguments.h"
#include "blas/kernel_cache.h"
#include "launch/launch_kernel.h"
#include "memory/workspace.h"
#include "selection_rules.h"

enum { MIN_CHUNK_COLUMNS = 4, LONG_COLUMN_BYTES = 384, MAX_SINGLE_BLOCK_ELEMENTS = 4096 };

/* Adjacent blocks overlap by band_height columns, so a block computes several times band_height
 * outputs to amortize the duplicate loads. */
enum { MIN_BAND_HEIGHTS_PER_BLOCK = 8 };

/* Outputs are divided evenly among blocks, so most blocks are idle if few outputs are active. */
enum { MAX_OUTPUTS_PER_ACTIVE_OUTPUT = 8 };

static int64_t get_band_height(const struct matrix_storage *band)
{
    return max_i64(band->upper_bandwidth, 0) + max_i64(band->lower_bandwidth, 0) + 1;
}

static int64_t count_resident_blocks(const struct call *call)
{
    return (int64_t)GBMV_BLOCKS_PER_SM * call->queue.gpu->sm_count;
}

static int64_t get_max_chunk_columns(const struct call *call, int64_t height)
{
    const int64_t fixed_elements = GBMV_SHARED_ELEMENTS(0, height);
    return (DEFAULT_MAX_SHARED_BYTES / get_element_bytes(call) - fixed_elements) /
           (GBMV_SHARED_ELEMENTS(1, height) - fixed_elements);
}

/* A block must have at least band_height outputs. */
static bool can_partition_band(const struct call *call, const struct gemv_argument *gemv)
{
    const int64_t height = get_band_height(&gemv->a);
    return gemv->output_count <= MAX_OUTPUTS_PER_ACTIVE_OUTPUT * count_active_outputs(gemv) &&
           get_max_chunk_columns(call, height) >= MIN_CHUNK_COLUMNS &&
           (height <= WARP_SIZE || gemv->output_count >= count_resident_blocks(call) * height);
}

/* An in-place product in a single block needs no copy of the halo. */
static bool uses_single_block(const struct call *call, const struct gemv_argument *gemv)
{
    const int64_t height = get_band_height(&gemv->a), rows = gemv->a.rows;
    return gemv->in_place && rows + height <= get_max_chunk_columns(call, height) &&
           rows * height <= MAX_SINGLE_BLOCK_ELEMENTS;
}

static void set_band_layout(const struct call *call, struct gbmv_argument *band)
{
    const struct matrix_storage *a = &band->gemv.a;
    const bool has_unit_diagonal = band->gemv.diagonal == DIAGONAL_UNIT;
    band->diagonal_index = (int)max_i64(a->upper_bandwidth, 0);
    band->band_height = (int)get_band_height(a);
    band->halo_columns = band->gemv.sums_rows ? (int)max_i64(a->lower_bandwidth, 0) : 0;
    band->sum_begin = band->diagonal_index - (int)a->upper_bandwidth;
    band->sum_end = band->diagonal_index + (int)a->lower_bandwidth + 1;
    band->load_begin = has_unit_diagonal ? band->sum_begin : 0;
    band->load_count = band->band_height - has_unit_diagonal;
    band->load_count_reciprocal = band->load_count * get_element_bytes(call) > LONG_COLUMN_BYTES
                                      ? 0
                                      : ceil_div(1 << 16, max_i64(band->load_count, 1));
}

/* The grid is a whole number of waves, since each block of a wide band runs for a long time. */
static void partition_band(const struct call *call, struct gbmv_argument *band)
{
    const int64_t height = band->band_height, output_count = band->gemv.output_count;
    const int64_t extra_columns = band->halo_columns + band->diagonal_index;
    const int64_t resident_blocks = count_resident_blocks(call);
    const int64_t max_chunk_columns = get_max_chunk_columns(call, height);
    const int64_t target_outputs =
        max_i64(max_chunk_columns - extra_columns, MIN_BAND_HEIGHTS_PER_BLOCK * height);
    const int64_t wave_count = ceil_div(output_count, max_i64(resident_blocks * target_outputs, 1));
    band->outputs_per_block =
        (int)(uses_single_block(call, &band->gemv)
                  ? output_count
                  : max_i64(ceil_div(output_count, resident_blocks * wave_count), WARP_SIZE));
    const int64_t block_columns = band->outputs_per_block + extra_columns;
    band->chunk_columns = (int)ceil_div(block_columns, ceil_div(block_columns, max_chunk_columns));
    const int64_t threads_per_column =
        max_i64(LEVEL2_THREADS / round_up_to_power_of_two(band->chunk_columns), 1);
    band->lane_shift = __builtin_ctzll(
        min_i64(min_i64(WARP_SIZE, round_up_to_power_of_two(height)), threads_per_column));
}

static cublasStatus_t launch_gbmv(const struct call *call)
{
    const struct queue *queue = &call->queue;
    struct gbmv_argument band = {.gemv = make_gemv_argument(call)};
    if (!can_partition_band(call, &band.gemv) && !uses_single_block(call, &band.gemv))
        return gemv_direct_spec.launch(call);
    CUkernel kernel;
    TRY(get_matrix_kernel(call, &gbmv_spec, 0, &kernel));
    set_band_layout(call, &band);
    partition_band(call, &band);
    const int element_bytes = get_element_bytes(call), height = band.band_height;
    const struct launch_config config = {
        ceil_div(band.gemv.output_count, band.outputs_per_block), LEVEL2_THREADS,
        GBMV_SHARED_ELEMENTS(band.chunk_columns, height) * element_bytes};
    SCOPED_WORKSPACE(halo);
    if (band.gemv.in_place && config.blocks > 1 && height > 1) {
        band.halo_save_count = config.blocks * 2 * (height - 1);
        TRY(workspace_acquire(queue, (int64_t)band.halo_save_count * element_bytes, 0, &halo));
        band.halo = halo.memory;
        const struct launch_config save_config = {ceil_div(band.halo_save_count, LEVEL2_THREADS),
                                                  LEVEL2_THREADS, 0};
        TRY(launch_kernel(queue, kernel, save_config, (void *[]){&band}));
        band.halo_save_count = 0;
    }
    return launch_kernel(queue, kernel, config, (void *[]){&band});
}

const struct kernel_spec gbmv_spec = {
    .source = "level2/gbmv.cuh", .tile_table = &gbmv_tiles, .launch = launch_gbmv};
