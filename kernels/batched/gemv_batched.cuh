// Batched gemv. A group of 2^group_shift adjacent lanes computes each element of y, so all lanes
// are active for any aspect ratio.
#pragma once
#include "batched/batch_entries.cuh"
#include "common/gemv_scaled_x.cuh"
#include "common/warp.cuh"

template <int UNROLL>
__device__ inline ComputeType compute_dot(const gemm_argument &gemm, const char *a, const char *x,
                                          int k_remaining, int lane_count)
{
    const long long a_stride = lane_count * gemm.a.column_stride,
                    x_stride = lane_count * gemm.b.column_stride;
    ComputeType sum{};
#pragma unroll 1
    for (; k_remaining > 0; k_remaining -= UNROLL * lane_count) {
        T a_values[UNROLL], x_values[UNROLL];
#pragma unroll
        for (int s = 0; s < UNROLL; ++s, a += a_stride, x += x_stride) {
            a_values[s] = s * lane_count < k_remaining ? get_element(a) : T{};
            x_values[s] = s * lane_count < k_remaining ? get_element(x) : T{};
        }
#pragma unroll
        for (int s = 0; s < UNROLL; ++s)
            sum = multiply_add(conjugate_if(gemm.a.conjugated, widen(a_values[s])),
                               conjugate_if(gemm.b.conjugated, widen(x_values[s])), sum);
    }
    return sum;
}

// Without a minimum block count, the compiler saves registers by serializing double complex loads.
extern "C" __global__ void __launch_bounds__(GEMV_BATCHED_THREADS, sizeof(T) == 16 ? 7 : 0)
    KERNEL(const gemm_batched_argument batch, const unsigned long long m_reciprocal)
{
    const gemm_argument &gemm = batch.gemm;
    const int lane_count = 1 << batch.group_shift, lane = threadIdx.x & (lane_count - 1);
    const long long output =
        ((long long)blockIdx.x * GEMV_BATCHED_THREADS + threadIdx.x) >> batch.group_shift;
    const long long entry = __umul64hi(2 * output, m_reciprocal);
    const int row = (unsigned)output - (unsigned)entry * (unsigned)gemm.m;
    const bool is_in_bounds = entry < batch.batch_count, stores_output = is_in_bounds && lane == 0;
    wait_for_grid_dependency();
    const ComputeType alpha = gemm.k > 0 ? load_batch_scalar(batch, gemm.alpha) : ComputeType{},
                      beta = load_batch_scalar(batch, gemm.beta);
    if (is_zero(alpha) && is_one(beta))
        return;
    const char *y = stores_output
                        ? get_entry_address(gemm.c, batch.c, entry) + row * gemm.c.row_stride
                        : nullptr;
    const T old_y = stores_output && !is_zero(beta) ? get_element(y) : T{};
    ComputeType sum{};
    if (is_in_bounds && !is_zero(alpha)) {
        const char *a = get_entry_address(gemm.a, batch.a, entry) + row * gemm.a.row_stride +
                        lane * gemm.a.column_stride,
                   *x = get_entry_address(gemm.b, batch.b, entry) + lane * gemm.b.column_stride;
        // Tiny matrices are instruction-bound, and a predicated-off term costs as much as an active
        // term, so the unroll factor depends on k.
        const int k = (int)gemm.k, k_remaining = k - lane;
        sum = k <= 2 * lane_count   ? compute_dot<2>(gemm, a, x, k_remaining, lane_count)
              : k <= 4 * lane_count ? compute_dot<4>(gemm, a, x, k_remaining, lane_count)
                                    : compute_dot<K_UNROLL>(gemm, a, x, k_remaining, lane_count);
    }
    sum = sum_across_lanes(sum, lane_count);
    ComputeType product = alpha * sum;
    if constexpr (IS_COMPLEX_TYPE<T>)
        if (stores_output && batch.applies_alpha_to_x && has_infinity(sum))
            product = dot_with_scaled_x(
                alpha, get_entry_address(gemm.a, batch.a, entry) + row * gemm.a.row_stride,
                gemm.a.column_stride, get_entry_address(gemm.b, batch.b, entry),
                gemm.b.column_stride, gemm.b.conjugated, gemm.k);
    if (stores_output)
        assign(get_element(y), is_zero(beta) ? product : multiply_add(beta, widen(old_y), product));
}
