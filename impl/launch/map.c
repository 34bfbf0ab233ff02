#include "launch/map.h"

/* Below TARGET_BLOCKS_PER_SM, using more blocks matters more than vectorizing the accesses. */
enum { TARGET_BLOCKS_PER_SM = 4, MAX_STRIDED_ELEMENTS_PER_THREAD = 4 };

/* An in-place update that exceeds the L2 cache is up to 6% faster with fewer bytes in flight. GPUs
 * after sm_90 have higher bandwidth, and may need more bytes in flight. */
static bool uses_one_vector_per_thread(const struct vector_launch *launch)
{
    enum { MIN_UNCACHED_BYTES = 64 << 20 };
    return launch->has_full_width_update && launch->queue->gpu->architecture <= 90 &&
           launch->n * launch->max_stride_bytes >= MIN_UNCACHED_BYTES;
}

/* Stores that cross cache lines cost at least 10% of the bandwidth. A long array that starts inside
 * a cache line is therefore realigned in shared memory, and a thread processes only as many strided
 * elements as it needs to saturate the bandwidth. */
cublasStatus_t launch_map(struct vector_launch *launch)
{
    const int full_block_elements =
        MAP_THREADS * MAP_VECTORS_PER_THREAD(launch->array_count) * launch->vector_width;
    const int64_t target_block_elements =
        ceil_div(launch->n, (int64_t)TARGET_BLOCKS_PER_SM * launch->queue->gpu->sm_count);
    const bool is_long = target_block_elements >= full_block_elements / 2;
    struct map_argument map = {launch->n, full_block_elements, launch->layout};
    if (map.layout == LAYOUT_ALIGNED && is_long && !launch->are_outputs_line_aligned)
        map.layout = LAYOUT_CONTIGUOUS;
    if (map.layout == LAYOUT_CONTIGUOUS && !is_long)
        map.layout = LAYOUT_STRIDED;
    if (map.layout == LAYOUT_ALIGNED && uses_one_vector_per_thread(launch))
        map.block_elements = MAP_THREADS * launch->vector_width;
    if (map.layout == LAYOUT_STRIDED) {
        const int64_t max_thread_elements = min_i64(
            ceil_div(VECTOR_BYTES, launch->max_stride_bytes), MAX_STRIDED_ELEMENTS_PER_THREAD);
        map.block_elements =
            (int)min_i64(ceil_div(target_block_elements, MAP_THREADS), max_thread_elements) *
            MAP_THREADS;
    }
    const int staged_array_count = map.layout == LAYOUT_CONTIGUOUS ? launch->array_count : 0;
    const struct launch_config config = {ceil_div(launch->n, map.block_elements), MAP_THREADS,
                                         staged_array_count *
                                             MAP_STAGING_BYTES(launch->array_count)};
    return launch_kernel(launch->queue, launch->kernel, config,
                         (void *[]){&map, launch->arrays, (void *)launch->scalars->words});
}
