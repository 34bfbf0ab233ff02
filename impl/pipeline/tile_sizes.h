/* Selects the sizes of a call's tiles, slots and chunks for a budget of device memory. */
#ifndef REBLAS_PIPELINE_TILE_SIZES_H
#define REBLAS_PIPELINE_TILE_SIZES_H

#include "pipeline/tile_tasks.h"

/* MIN_TILE_SLOTS holds the three tiles of one task and the three of the next. */
enum { MIN_TILE_SLOTS = 6 };

/* Returns the size of the arrays that are not in device memory. */
double count_staged_bytes(const struct call *call);

/* Initializes `tiling` so that its slots take at most `budget` bytes, or fails with ALLOC_FAILED.
 * Only a budget that is too small for 12 tiles changes the tile size, and so the rounding. */
cublasStatus_t tiling_fit(struct tiling *tiling, const struct call *call, int64_t budget);

static inline int64_t tiling_get_device_bytes(const struct tiling *tiling)
{
    return tiling->slot_count * tiling->slot_bytes;
}

#endif
