// Assigns work items to the thread blocks of a persistent grid. See struct tile_schedule.
#pragma once
#include "bf16x6/operands.cuh"

struct WorkItem {
    int entry, row, column; // the batch entry, and the first element of the tile of C
    int k_begin, k_end;
    int split_index; // among the work items of all split tiles; negative for a whole tile
};

// Returns index / divisor, and replaces `index` with the remainder.
__device__ inline unsigned divide_index(unsigned &index, const index_divisor &divisor)
{
    const unsigned quotient = (unsigned long long)index * divisor.multiplier >> divisor.shift;
    index -= quotient * divisor.value;
    return quotient;
}

// The grid of a triangle of C is a rectangle in which each column holds one long and one short
// column of the triangle's tiles.
__device__ inline uint2 unfold_triangle(const gemm_bf16x6_argument &argument, uint2 tile)
{
    constexpr unsigned ASPECT = TILE_COLUMNS > TILE_ROWS ? TILE_COLUMNS / TILE_ROWS : 1;
    const unsigned order = (argument.n + TILE_COLUMNS - 1U) / TILE_COLUMNS;
    const unsigned long_column_tiles = ASPECT * (order - tile.y);
    if (tile.x >= long_column_tiles)
        tile = {tile.x - long_column_tiles, order - tile.y - (1 - order % 2)};
    tile.x += ASPECT * tile.y;
    if (argument.c_triangle == TRIANGLE_UPPER)
        return {ASPECT * order - 1 - tile.x, order - 1 - tile.y};
    return tile;
}

__device__ inline void locate_tile(const gemm_bf16x6_argument &argument, unsigned index,
                                   WorkItem &item)
{
    const tile_schedule &schedule = argument.schedule;
    const schedule_divisors &divisors = argument.divisors;
    item.entry = divide_index(index, divisors.entry_tiles);
    const int first_column = divide_index(index, divisors.panel_tiles) * schedule.panel_columns;
    const bool is_last_panel = first_column + schedule.panel_columns > schedule.grid_columns;
    uint2 tile;
    tile.x =
        divide_index(index, is_last_panel ? divisors.last_panel_columns : divisors.panel_columns);
    tile.y = first_column + index;
    if (argument.c_triangle != TRIANGLE_NONE)
        tile = unfold_triangle(argument, tile);
    // The tiles with the longest range of k come first.
    if (is_b_triangular(argument) && argument.b_triangle == TRIANGLE_LOWER)
        tile.y = schedule.grid_columns - 1 - tile.y;
    item.row = tile.x * TILE_ROWS;
    item.column = tile.y * TILE_COLUMNS;
}

__device__ inline WorkItem get_work_item(const gemm_bf16x6_argument &argument, int index, int k)
{
    const tile_schedule &schedule = argument.schedule;
    WorkItem item{};
    item.k_end = k;
    item.split_index = index - schedule.whole_tile_count;
    unsigned k_range = 0;
    if (item.split_index >= 0) {
        unsigned split_tile = item.split_index;
        k_range = divide_index(split_tile, argument.divisors.split_tile_count);
        index = schedule.whole_tile_count + split_tile;
    }
    locate_tile(argument, index, item);
    if (is_b_triangular(argument) && argument.b_triangle == TRIANGLE_LOWER)
        item.k_end = min(k, item.column + TILE_COLUMNS);
    else if (is_b_triangular(argument))
        item.k_begin = min(k, item.column);
    if (item.split_index >= 0 && schedule.tail_k_tiles > 0) {
        const int tail_begin = max((k + TILE_K - 1) / TILE_K - schedule.tail_k_tiles, 0) * TILE_K;
        item.k_begin = k_range == 0 ? 0 : tail_begin;
        item.k_end = k_range == 0 ? tail_begin : k;
    } else if (item.split_index >= 0) {
        unsigned remainder = (item.k_end - item.k_begin + TILE_K - 1U) / TILE_K;
        const unsigned quotient = divide_index(remainder, argument.divisors.split_k);
        item.k_begin += (k_range * quotient + min(k_range, remainder)) * TILE_K;
        item.k_end = min(item.k_end, item.k_begin + (quotient + (k_range < remainder)) * TILE_K);
    }
    return item;
}

// Calls process(item) for each work item of the block. Odd waves are assigned in reverse, which
// balances items of decreasing length.
template <typename Process>
__device__ inline void for_each_work_item(const gemm_bf16x6_argument &argument, int k,
                                          Process process)
{
    const tile_schedule &schedule = argument.schedule;
    const int count = schedule.whole_tile_count + schedule.split_tile_count * schedule.split_k;
#pragma unroll 1
    for (int wave = 1, index = blockIdx.x; index < count; ++wave) {
        process(get_work_item(argument, index, k));
        const int split_index = index - schedule.whole_tile_count;
        if (split_index < 0 || schedule.tail_k_tiles == 0)
            index = wave * gridDim.x + (wave % 2 ? gridDim.x - 1 - blockIdx.x : blockIdx.x);
        else if (split_index >= schedule.split_tile_count)
            index += gridDim.x - schedule.split_tile_count;
        else
            return;
    }
}

// The position of k-tiles of B relative to the stored triangle.
enum class Region { STORED, MIRRORED, DIAGONAL };

// Calls process(region, k_begin, k_end) for each run of k-tiles that have the same region and size.
template <typename Process>
__device__ inline void for_each_k_run(const gemm_bf16x6_argument &argument, const WorkItem &item,
                                      Process process)
{
    const int partial_tile_begin = item.k_end / TILE_K * TILE_K;
#pragma unroll 1
    for (int begin = item.k_begin, end; begin < item.k_end; begin = end) {
        Region region = Region::STORED;
        end = begin < partial_tile_begin ? partial_tile_begin : item.k_end;
        if (argument.b_triangle != TRIANGLE_NONE) {
            if (!is_in_triangle(argument.b_triangle, item.column, begin))
                region = Region::MIRRORED;
            if (begin < item.column) {
                end = min(end, item.column);
            } else if (begin < item.column + TILE_COLUMNS) {
                end = min(end, item.column + TILE_COLUMNS);
                region = Region::DIAGONAL;
            }
        }
        process(region, begin, end);
    }
}
