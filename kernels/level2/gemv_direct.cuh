// Direct matrix-vector multiplication, for a matrix that fits in cache, or a band that is too wide
// or too short for gbmv.cuh. Each block computes its outputs completely, so no second pass is
// needed; a symmetric matrix is read twice. x must not alias y.
#pragma once
#include "common/gemv_scaled_x.cuh"
#include "level2/gemv_common.cuh"

constexpr int OUTPUTS_PER_BLOCK = LEVEL2_WARPS, LOADS_IN_FLIGHT = sizeof(T) <= 8 ? 16 : 8;

// Sums the terms with indices k, k + K_STRIDE, ... that lie in [first, end). `element` points to
// A's element for index k. The pointer advances by `stride` bytes per term, and `stride` grows by
// stride_increment.
template <int K_STRIDE = WARP_SIZE>
__device__ inline T compute_dot(const gemv_argument &gemv, bool conjugated, long long k,
                                long long first, long long end, const T *element, long long stride,
                                long long stride_increment)
{
    const T *x = get_address(gemv.x, k);
    T sum{};
#pragma unroll 1
    for (; k < end; k += LOADS_IN_FLIGHT * K_STRIDE) {
        const Range range(first - k, end - k, LOADS_IN_FLIGHT * K_STRIDE);
        const unsigned mask =
            (K_STRIDE == WARP_SIZE ? range.get_lane_iterations(0) : range).get_mask();
        T a_values[LOADS_IN_FLIGHT], x_values[LOADS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; ++i, stride += stride_increment) {
            a_values[i] = mask >> i & 1 ? *element : T{};
            x_values[i] = mask >> i & 1 ? *x : T{};
            advance_pointer(element, stride);
            advance_pointer(x, K_STRIDE * ELEMENT_BYTES * gemv.x.stride);
        }
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; ++i)
            sum = multiply_add(conjugate_if(conjugated, a_values[i]), x_values[i], sum);
    }
    return sum;
}

// Computes one output in a single thread. Supports only general and general banded matrices.
__device__ inline T compute_dot_in_thread(const gemv_argument &gemv, long long output)
{
    const matrix_storage &a = gemv.a;
    const bool is_row = gemv.sums_rows;
    const long long first = max(output - (is_row ? a.lower_bandwidth : a.upper_bandwidth), 0LL),
                    end = min(output + (is_row ? a.upper_bandwidth : a.lower_bandwidth) + 1,
                              gemv.input_count);
    const T *element = is_row ? get_column(a, first) + output : get_column(a, output) + first;
    return compute_dot<1>(gemv, gemv.conjugated, first, first, end, element,
                          (is_row ? a.pitch : 1) * ELEMENT_BYTES, 0);
}

__device__ inline void store_output(const gemv_argument &gemv, const AlphaBeta &scalars,
                                    long long i, T sum, T old_y)
{
    T result = scalars.compute_output(gemv, sum, old_y);
    if constexpr (IS_COMPLEX_TYPE<T>)
        if (gemv.applies_alpha_to_x && has_infinity(sum))
            result = scalars.multiply_by_beta(old_y) +
                     dot_with_scaled_x(scalars.alpha, (const char *)(get_column(gemv.a, 0) + i),
                                       gemv.a.pitch * ELEMENT_BYTES, (const char *)gemv.x.first,
                                       gemv.x.stride * ELEMENT_BYTES, false, gemv.input_count);
    get_element(gemv.y, i) = result;
}

// In blocks with blockIdx.x >= cooperative_blocks, each thread computes one output. This suits
// outputs with few terms, and outputs outside the band of a rectangular matrix.
extern "C" __global__ void __launch_bounds__(LEVEL2_THREADS, 2)
    KERNEL(const gemv_argument gemv, const long long cooperative_blocks)
{
    __shared__ T row_partials[WARP_SIZE][OUTPUTS_PER_BLOCK + 1];
    wait_for_grid_dependency();
    const AlphaBeta scalars(gemv);
    if (scalars.skips_product(gemv))
        return scalars.scale_outputs(gemv);
    if (blockIdx.x >= cooperative_blocks) {
        const long long i = cooperative_blocks * OUTPUTS_PER_BLOCK +
                            (blockIdx.x - cooperative_blocks) * LEVEL2_THREADS + threadIdx.x;
        if (i < gemv.output_count) {
            const T old_y = scalars.load_old_output(gemv, i);
            store_output(gemv, scalars, i, compute_dot_in_thread(gemv, i), old_y);
        }
        return;
    }
    const matrix_storage &a = gemv.a;
    const int lane = threadIdx.x % WARP_SIZE, warp = threadIdx.x / WARP_SIZE;
    const long long first = (long long)blockIdx.x * OUTPUTS_PER_BLOCK,
                    warp_output = min(first + warp, gemv.output_count - 1);
    const T old_y = scalars.load_old_output(gemv, warp_output);
    T sum{};
    if (gemv.sums_rows) {
        // Adjacent lanes load adjacent rows of one column.
        const long long i = first + threadIdx.x % OUTPUTS_PER_BLOCK;
        const long long j = max(first - a.lower_bandwidth, 0LL) + threadIdx.x / OUTPUTS_PER_BLOCK;
        const T *column = get_column(a, j);
        row_partials[threadIdx.x / OUTPUTS_PER_BLOCK][threadIdx.x % OUTPUTS_PER_BLOCK] =
            compute_dot(gemv, false, j, i - a.lower_bandwidth,
                        i < a.rows ? min(i + a.upper_bandwidth + 1, a.columns) : 0, column + i,
                        (get_column(a, j + WARP_SIZE) - column) * ELEMENT_BYTES,
                        a.pitch_increment * WARP_SIZE * WARP_SIZE * ELEMENT_BYTES);
    }
    if (gemv.sums_columns) {
        const long long i = max(warp_output - a.upper_bandwidth, 0LL) + lane;
        sum = compute_dot(gemv, gemv.conjugated, i, 0,
                          min(warp_output + a.lower_bandwidth + 1, a.rows),
                          get_column(a, warp_output) + i, WARP_SIZE * ELEMENT_BYTES, 0);
    }
    if (lane == 0)
        sum = add_diagonal_term(gemv, sum, get_column(a, warp_output) + warp_output,
                                get_address(gemv.x, warp_output));
    __syncthreads();
    sum = sum_across_lanes(gemv.sums_rows ? sum + row_partials[lane][warp] : sum, WARP_SIZE);
    if (lane == 0 && warp_output == first + warp)
        store_output(gemv, scalars, warp_output, sum, old_y);
}
