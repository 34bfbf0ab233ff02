/* Chooses the tile, the orientation and the split of k for gemm_bf16x6, from a cost model. */
#ifndef REBLAS_BLAS_TILE_SCHEDULE_H
#define REBLAS_BLAS_TILE_SCHEDULE_H

#include "bf16x6_arguments.h"
#include "blas/kernel_spec.h"

struct schedule_estimate {
    struct tile_schedule schedule;
    double microseconds;
};

/* Schedules the product in `argument` with `tile`, for elements of `element_bytes`. */
struct schedule_estimate estimate_schedule(const struct gemm_bf16x6_argument *argument,
                                           int64_t batch_count, struct tile tile, int element_bytes,
                                           int sm_count, bool may_split_k);

struct schedule_divisors make_schedule_divisors(const struct tile_schedule *schedule);

static inline int64_t count_split_items(const struct tile_schedule *schedule)
{
    return (int64_t)schedule->split_tile_count * schedule->split_k;
}

#endif
