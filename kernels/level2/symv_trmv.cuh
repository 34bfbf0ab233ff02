// Matrix-vector multiplication for a symmetric, Hermitian or triangular matrix (symv, hemv, trmv
// and their packed forms). The kernel reads the stored triangle once. The vectors are divided into
// segments of TILE_SIZE elements, and each block processes the tile for one pair of segments.
// Blocks write partial sums to a workspace; the last block to arrive for a segment adds them in a
// fixed order. No block reads that segment of x afterwards, so y may alias x.
#pragma once
#include "level2/gemv_common.cuh"

constexpr int TILE_SIZE = TILE_ROWS;

// Each lane loads LANE_ROWS rows, WARP_SIZE apart, of LANE_COLUMNS columns at a time: at most 128
// bytes.
constexpr int LANE_ROWS =
    TILE_SIZE / WARP_SIZE < 32 / sizeof(T) ? TILE_SIZE / WARP_SIZE : 32 / sizeof(T);
constexpr int LANE_COLUMNS = LANE_ROWS * sizeof(T) <= 16 ? 8 : 4,
              STRIP_ROWS = LANE_ROWS * WARP_SIZE;

struct Shared {
    T row_sums[TILE_SIZE], column_sums[TILE_SIZE];
    T partial_sums[LEVEL2_WARPS * STRIP_ROWS];
    bool is_last[2];
};

// Returns the warp-wide sum of column lane * LANE_COLUMNS / WARP_SIZE. In each step a lane
// exchanges half of its remaining columns, which takes fewer shuffles than one reduction per
// column.
__device__ inline T reduce_column_sums(T (&sums)[LANE_COLUMNS])
{
#pragma unroll
    for (int half = LANE_COLUMNS / 2; half > 0; half /= 2) {
        const int distance = half * WARP_SIZE / LANE_COLUMNS;
        const bool keeps_upper_half = threadIdx.x & distance;
#pragma unroll
        for (int c = 0; c < half; ++c)
            sums[c] = (keeps_upper_half ? sums[half + c] : sums[c]) +
                      shuffle_xor(keeps_upper_half ? sums[c] : sums[half + c], distance);
    }
    return sum_across_lanes(sums[0], WARP_SIZE / LANE_COLUMNS);
}

// Adds LANE_COLUMNS columns to row_sums and column_sums. Unless IS_FULL, bit c * LANE_ROWS + r of
// element_mask enables element (r, c).
template <bool IS_FULL>
__device__ inline void sum_elements(const T *column, long long stride, int stride_increment,
                                    unsigned element_mask, const T (&row_x)[LANE_ROWS], T column_x,
                                    int first_lane, T (&row_sums)[LANE_ROWS],
                                    T (&column_sums)[LANE_COLUMNS])
{
    const auto is_enabled = [&](int c, int r) {
        return IS_FULL || (element_mask >> (c * LANE_ROWS + r) & 1);
    };
    T elements[LANE_COLUMNS][LANE_ROWS];
#pragma unroll
    for (int c = 0; c < LANE_COLUMNS;
         ++c, advance_pointer(column, stride), stride += stride_increment)
#pragma unroll
        for (int r = 0; r < LANE_ROWS; ++r)
            elements[c][r] = is_enabled(c, r) ? column[r * WARP_SIZE] : T{};
    // The barrier makes the compiler issue all loads before the first use.
    __syncwarp();
#pragma unroll
    for (int c = 0; c < LANE_COLUMNS; ++c) {
        const T x = shuffle_from_lane(column_x, first_lane + c);
#pragma unroll
        for (int r = 0; r < LANE_ROWS; ++r)
            if (is_enabled(c, r)) {
                row_sums[r] = multiply_add(elements[c][r], x, row_sums[r]);
                column_sums[c] = multiply_add(elements[c][r], row_x[r], column_sums[c]);
            }
    }
}

// Processes STRIP_ROWS rows, starting at matrix row `row`, whose index in the tile is tile_row.
__device__ inline void sum_strip(const gemv_argument &gemv, Shared &shared, int row, int tile_row,
                                 int first_column)
{
    constexpr int WARP_COLUMNS = TILE_SIZE / LEVEL2_WARPS;
    const matrix_storage &a = gemv.a;
    const int lane = threadIdx.x % WARP_SIZE, warp = threadIdx.x / WARP_SIZE, n = a.rows;
    const bool is_lower = a.upper_bandwidth < 0;
    const bool is_full_tile =
        row - tile_row != first_column && max(row - tile_row, first_column) + TILE_SIZE <= n;
    first_column += warp * WARP_COLUMNS;
    const T column_x = get_element(gemv.x, min(first_column + lane % WARP_COLUMNS, n - 1));
    T row_x[LANE_ROWS], row_sums[LANE_ROWS] = {};
#pragma unroll
    for (int r = 0; r < LANE_ROWS; ++r)
        row_x[r] = conjugate_for_columns(
            gemv, get_element(gemv.x, min(row + r * WARP_SIZE + lane, n - 1)));
#pragma unroll 1
    for (int column_offset = 0; column_offset < WARP_COLUMNS; column_offset += LANE_COLUMNS) {
        const int j = first_column + column_offset;
        const T *column = get_column(a, j) + row + lane;
        T column_sums[LANE_COLUMNS] = {};
        if (is_full_tile) {
            sum_elements<true>(column, get_column_stride(a, j), a.pitch_increment * ELEMENT_BYTES,
                               0, row_x, column_x, column_offset, row_sums, column_sums);
        } else {
            unsigned element_mask = 0;
#pragma unroll
            for (int c = 0; c < LANE_COLUMNS; ++c) {
                const Range rows(is_lower ? j + c + 1 : 0, j + c >= n ? 0 : is_lower ? n : j + c);
                element_mask |=
                    rows.relative_to(row, STRIP_ROWS).get_lane_iterations(lane).get_mask()
                    << (c * LANE_ROWS);
            }
            sum_elements<false>(column, get_column_stride(a, j), a.pitch_increment * ELEMENT_BYTES,
                                element_mask, row_x, column_x, column_offset, row_sums,
                                column_sums);
        }
        if (!gemv.sums_columns)
            continue;
        const T total = conjugate_for_columns(gemv, reduce_column_sums(column_sums));
        T &column_sum =
            shared
                .column_sums[warp * WARP_COLUMNS + column_offset + lane * LANE_COLUMNS / WARP_SIZE];
        if (lane % (WARP_SIZE / LANE_COLUMNS) == 0)
            column_sum = tile_row == 0 ? total : column_sum + total;
    }
    if (!gemv.sums_rows)
        return;
    if (tile_row > 0)
        __syncthreads();
#pragma unroll
    for (int r = 0; r < LANE_ROWS; ++r)
        shared.partial_sums[warp * STRIP_ROWS + r * WARP_SIZE + lane] = row_sums[r];
    __syncthreads();
    if (threadIdx.x < STRIP_ROWS) {
        T sum = shared.partial_sums[threadIdx.x];
        for (int other = 1; other < LEVEL2_WARPS; ++other)
            sum = sum + shared.partial_sums[other * STRIP_ROWS + threadIdx.x];
        shared.row_sums[tile_row + threadIdx.x] = sum;
    }
}

__device__ inline T &get_partial(const symv_trmv_argument &argument, int segment, int other,
                                 int index)
{
    return (
        (T *)argument
            .partials)[((long long)segment * argument.segment_count + other) * TILE_SIZE + index];
}

__device__ inline void reduce_segment(const symv_trmv_argument &argument, const AlphaBeta &scalars,
                                      Shared &shared, int segment)
{
    constexpr int THREADS_PER_OUTPUT = LEVEL2_THREADS / TILE_SIZE, LOADS_IN_FLIGHT = 8;
    const gemv_argument &gemv = argument.gemv;
    const bool is_lower = gemv.a.upper_bandwidth < 0;
    const bool has_earlier = is_lower ? gemv.sums_rows : gemv.sums_columns;
    const bool has_later = is_lower ? gemv.sums_columns : gemv.sums_rows;
    const int end = has_later ? argument.segment_count : segment + 1,
              index = threadIdx.x % TILE_SIZE;
    const int i = segment * TILE_SIZE + index;
    const bool stores_output = threadIdx.x < TILE_SIZE && i < gemv.output_count;
    T sum{}, old_y{};
    if (stores_output) {
        old_y = scalars.load_old_output(gemv, i);
        sum = add_diagonal_term(gemv, sum, get_column(gemv.a, i) + i, get_address(gemv.x, i));
    }
#pragma unroll 1
    for (int other = (has_earlier ? 0 : segment) + threadIdx.x / TILE_SIZE; other < end;
         other += LOADS_IN_FLIGHT * THREADS_PER_OUTPUT) {
        T partial_sums[LOADS_IN_FLIGHT];
#pragma unroll
        for (int p = 0; p < LOADS_IN_FLIGHT; ++p)
            partial_sums[p] =
                get_partial(argument, segment, min(other + p * THREADS_PER_OUTPUT, end - 1), index);
#pragma unroll
        for (int p = 0; p < LOADS_IN_FLIGHT; ++p)
            if (other + p * THREADS_PER_OUTPUT < end)
                sum = sum + partial_sums[p];
    }
    shared.partial_sums[threadIdx.x] = sum;
    __syncthreads();
    if (stores_output) {
        for (int split = 1; split < THREADS_PER_OUTPUT; ++split)
            sum = sum + shared.partial_sums[split * TILE_SIZE + index];
        get_element(gemv.y, i) = scalars.compute_output(gemv, sum, old_y);
    }
    __syncthreads();
}

// Returns the row segment (x) and column segment (y) of this block's tile. Consecutive blocks
// process tiles in the same column.
__device__ inline int2 get_block_tile(const symv_trmv_argument &argument)
{
    int major = (sqrtf(8.0F * blockIdx.x + 1) - 1) / 2;
    major -= major * (major + 1) / 2 > blockIdx.x;
    const int minor = blockIdx.x - major * (major + 1) / 2, last = argument.segment_count - 1;
    return argument.gemv.a.upper_bandwidth < 0 ? make_int2(last - minor, last - major)
                                               : make_int2(minor, major);
}

extern "C" __global__ void __launch_bounds__(LEVEL2_THREADS, sizeof(T) < 16 ? 4 : 3)
    KERNEL(const symv_trmv_argument argument)
{
    __shared__ Shared shared;
    const gemv_argument &gemv = argument.gemv;
    const int2 tile = get_block_tile(argument);
    wait_for_grid_dependency();
    if (AlphaBeta(gemv).skips_product(gemv)) {
        AlphaBeta(gemv).scale_outputs(gemv);
        if (blockIdx.x == 0 && threadIdx.x == 0)
            release_workspace(argument.release, 1);
        return;
    }
#pragma unroll 1
    for (int tile_row = 0; tile_row < TILE_SIZE; tile_row += STRIP_ROWS)
        sum_strip(gemv, shared, tile.x * TILE_SIZE + tile_row, tile_row, tile.y * TILE_SIZE);
    __syncthreads();
    if (threadIdx.x < TILE_SIZE) {
        const T row_sum = gemv.sums_rows ? shared.row_sums[threadIdx.x] : T{};
        const T column_sum = gemv.sums_columns ? shared.column_sums[threadIdx.x] : T{};
        if (gemv.sums_rows || tile.x == tile.y)
            get_partial(argument, tile.x, tile.y, threadIdx.x) =
                tile.x == tile.y ? row_sum + column_sum : row_sum;
        if (gemv.sums_columns && tile.x != tile.y)
            get_partial(argument, tile.y, tile.x, threadIdx.x) = column_sum;
    }
    __syncthreads();
    if (threadIdx.x < 2)
        shared.is_last[threadIdx.x] =
            (threadIdx.x == 0 || tile.x != tile.y) &&
            (gridDim.x == 1 ||
             arrive_at_counter(&argument.counters[threadIdx.x == 0 ? tile.x : tile.y],
                               argument.segment_count));
    __syncthreads();
#pragma unroll 1
    for (int dimension = 0; dimension < 2; ++dimension)
        if (shared.is_last[dimension]) {
            reduce_segment(argument, AlphaBeta(gemv), shared, dimension == 0 ? tile.x : tile.y);
            if (threadIdx.x == 0)
                release_workspace(argument.release, argument.segment_count);
        }
}
