#include "pipeline/tile_sizes.h"

#include "pipeline/exchange.h"

#include <math.h>

/* Small tiles maximize overlap, and large tiles maximize GPU utilization. The download ring holds
 * one tile that the device is writing and one that the host is reading. */
enum {
    TARGET_TILE_COUNT = 24,
    DEFAULT_TILE_BYTES = 4 << 20,
    MAX_TILE_BYTES = DOWNLOAD_RING_BYTES / 2 - MAX_CHUNK_BYTES,
    MIN_TILE_BYTES = 1 << 20
};

/* All copy threads share each tile. */
enum { TARGET_CHUNKS_PER_TILE = 32 };

/* Each task uses about 500 bytes of host memory. */
enum { MAX_TASKS = 1 << 20 };

double count_staged_bytes(const struct call *call)
{
    double bytes = 0;
    for (int i = 0; i < call->routine->operand_count; ++i) {
        const struct footprint shape = call_get_footprint(call, i);
        if (!call_is_scalar(call, i) && !is_on_device(call->operands[i].location))
            bytes +=
                (double)shape.rows * (double)shape.columns * get_type_size(call_get_type(call));
    }
    return bytes;
}

/* With fewer slots than tiles, the panel is the widest whose tiles of B all stay on the device. */
static int64_t select_panel_tiles(const struct tiling *tiling)
{
    const int64_t k_tile_count = tiling->tile_counts[AXIS_K];
    /* The first line of a trmm reads its whole panel, which delays the first download. */
    if (tiling->slot_count >= tiling_get_max_tile_count(tiling))
        return tiling->call->routine->id == ROUTINE_trmm ? 1 : tiling->tile_counts[AXIS_PANEL];
    return max_i64((tiling->slot_count - 2 * k_tile_count - MIN_TILE_SLOTS) / (k_tile_count + 2),
                   1);
}

static bool try_fit(struct tiling *tiling, const struct call *call, int64_t budget)
{
    const int element_bytes = get_type_size(call_get_type(call));
    const int64_t preferred_bytes = (int64_t)fmin(
        fmax(count_staged_bytes(call) / TARGET_TILE_COUNT, DEFAULT_TILE_BYTES), MAX_TILE_BYTES);
    const int64_t tile_bytes = min_i64(preferred_bytes, budget / (2L * MIN_TILE_SLOTS));
    if (tile_bytes < MIN_TILE_BYTES)
        return false;
    tiling_init(tiling, call, tile_bytes / element_bytes);
    if (tiling_get_max_task_count(tiling) > MAX_TASKS)
        return false;
    tiling->slot_bytes =
        round_up(tiling_get_max_tile_elements(tiling) * element_bytes, CACHE_LINE_BYTES);
    tiling->slot_count = min_i64(budget / tiling->slot_bytes,
                                 max_i64(tiling_get_max_tile_count(tiling), MIN_TILE_SLOTS));
    tiling->chunk_bytes =
        min_i64(round_up_to_power_of_two(
                    max_i64(tiling->slot_bytes / TARGET_CHUNKS_PER_TILE, MIN_CHUNK_BYTES)),
                MAX_CHUNK_BYTES);
    tiling->panel_tiles = select_panel_tiles(tiling);
    return tiling->slot_count >= MIN_TILE_SLOTS;
}

cublasStatus_t tiling_fit(struct tiling *tiling, const struct call *call, int64_t budget)
{
    if (try_fit(tiling, call, budget))
        return CUBLAS_STATUS_SUCCESS;
    return FAIL(CUBLAS_STATUS_ALLOC_FAILED,
                "out of device memory: cannot allocate %d tile slots within a budget of %lld bytes",
                MIN_TILE_SLOTS, (long long)budget);
}
