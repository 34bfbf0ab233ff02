// Rank-1 and rank-2 updates (ger, syr, her, syr2, her2 and their packed forms). Each warp updates
// one segment of one column, aligned to a cache line regardless of the column's alignment. A block
// updates the same segment of a group of columns, so its warps reuse x from the cache.
#pragma once
#include "common/real_scalar.cuh"
#include "level2/matrix_storage.cuh"

constexpr int ELEMENTS_PER_LANE = GER_BYTES_PER_LANE / sizeof(T),
              SEGMENT_ROWS = ELEMENTS_PER_LANE * WARP_SIZE,
              LINE_ELEMENTS = CACHE_LINE_BYTES / sizeof(T);

// Returns this warp's column and sets `segment`; a column >= n means no work. For a triangular
// matrix, the shortest group of columns is paired with the longest, and so on, to balance the load.
__device__ inline long long find_column(const ger_syr_argument &update, unsigned &segment)
{
    const long long n = update.a.columns, groups = (n + LEVEL2_WARPS - 1) / LEVEL2_WARPS;
    long long group = blockIdx.x / update.blocks_per_group;
    segment = blockIdx.x % update.blocks_per_group;
    const unsigned short_group_segments =
        ((group + 1) * LEVEL2_WARPS + LINE_ELEMENTS + SEGMENT_ROWS - 2) / SEGMENT_ROWS;
    if (update.is_triangular && segment >= short_group_segments) {
        segment -= short_group_segments;
        group = 2 * group + 1 == groups ? groups : groups - 1 - group;
    }
    const long long length_rank = group * LEVEL2_WARPS + threadIdx.x / WARP_SIZE;
    return update.is_triangular && update.a.upper_bandwidth == 0 && length_rank < n
               ? n - 1 - length_rank
               : length_rank;
}

// Returns sum + alpha * row_value * column_value. The order of complex multiplications determines
// whether an infinite operand gives infinity or NaN, so this function uses cuBLAS's order. For real
// types, alpha * column_value is computed once per column.
template <bool IS_RANK2>
__device__ inline T add_term(const ger_syr_argument &update, T alpha, T row_value, T column_value,
                             T sum)
{
    if constexpr (IS_COMPLEX_TYPE<T>) {
        if (IS_RANK2 || !update.is_triangular)
            return multiply_add(alpha * row_value, column_value, sum);
        if (!update.conjugated)
            return multiply_add(alpha, row_value * column_value, sum);
        return multiply_add(row_value, get_real(alpha) * column_value, sum);
    } else {
        return multiply_add(row_value, alpha * column_value, sum);
    }
}

// Updates rows i, i + WARP_SIZE, ... of column j. Unless IS_FULL, bit e of row_mask enables row
// i + e * WARP_SIZE.
template <bool IS_RANK2, bool IS_FULL>
__device__ inline void update_elements(const ger_syr_argument &update, T alpha, T *column,
                                       long long i, long long j, unsigned row_mask)
{
    const unsigned rows = IS_FULL ? ~0U : row_mask;
    const T *x = get_address(update.x, i), *y = get_address(update.y, i);
    T elements[ELEMENTS_PER_LANE], x_values[ELEMENTS_PER_LANE], y_values[ELEMENTS_PER_LANE];
#pragma unroll
    for (int e = 0; e < ELEMENTS_PER_LANE; ++e)
        elements[e] = rows >> e & 1 ? column[i + e * WARP_SIZE] : T{};
#pragma unroll
    for (int e = 0; e < ELEMENTS_PER_LANE; ++e) {
        x_values[e] = rows >> e & 1 ? *x : T{};
        advance_pointer(x, WARP_SIZE * ELEMENT_BYTES * update.x.stride);
        if (IS_RANK2) {
            y_values[e] = rows >> e & 1 ? *y : T{};
            advance_pointer(y, WARP_SIZE * ELEMENT_BYTES * update.y.stride);
        }
    }
    const T y_j = conjugate_if(update.conjugated, get_element(update.y, j));
    const T x_j = IS_RANK2 ? conjugate_if(update.conjugated, get_element(update.x, j)) : T{};
    const int diagonal_offset = update.conjugated && update.is_triangular ? j - i : -1;
#pragma unroll
    for (int e = 0; e < ELEMENTS_PER_LANE; ++e) {
        T sum = add_term<IS_RANK2>(update, alpha, x_values[e], y_j, elements[e]);
        if (IS_RANK2)
            sum = add_term<true>(update, conjugate_if(update.conjugated, alpha), y_values[e], x_j,
                                 sum);
        if (rows >> e & 1)
            column[i + e * WARP_SIZE] =
                e * WARP_SIZE == diagonal_offset ? drop_imaginary_part(sum) : sum;
    }
}

template <bool IS_RANK2>
__device__ inline void update_segment(const ger_syr_argument &update, T alpha, long long j,
                                      unsigned segment)
{
    const matrix_storage &a = update.a;
    const long long first = max(j - a.upper_bandwidth, 0LL),
                    end = min(j + a.lower_bandwidth + 1, a.rows);
    T *column = get_column(a, j);
    const long long segment_start = first -
                                    (long long)(column + first) % CACHE_LINE_BYTES / ELEMENT_BYTES +
                                    (long long)segment * SEGMENT_ROWS;
    const Range rows(first - segment_start, end - segment_start, SEGMENT_ROWS);
    const int lane = threadIdx.x % WARP_SIZE;
    // The GPU has too few predicate registers for more than 8 predicated loads in flight.
    if (ELEMENTS_PER_LANE > 8 && rows.end - rows.first == SEGMENT_ROWS)
        update_elements<IS_RANK2, true>(update, alpha, column, segment_start + lane, j, 0);
    else if (rows.end > rows.first)
        update_elements<IS_RANK2, false>(update, alpha, column, segment_start + lane, j,
                                         rows.get_lane_iterations(lane).get_mask());
}

extern "C" __global__ void __launch_bounds__(LEVEL2_THREADS, sizeof(T) < 16 ? 4 : 3)
    KERNEL(const ger_syr_argument update)
{
    unsigned segment;
    const long long j = find_column(update, segment);
    wait_for_grid_dependency();
    const T alpha = load_real_or_complex_scalar(update.alpha, update.has_real_alpha);
    if (j >= update.a.columns || is_zero(alpha))
        return;
    if (update.is_rank2)
        update_segment<true>(update, alpha, j, segment);
    else
        update_segment<false>(update, alpha, j, segment);
}
