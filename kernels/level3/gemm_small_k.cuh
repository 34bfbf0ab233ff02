// Gemm for k <= K_UNROLL, where only one of m and n is large. Each thread keeps one row of A in
// registers and iterates over columns of B in shared memory, so that a warp's stores to C coalesce.
#pragma once
#include "common/launch.cuh"
#include "level3/matrix_elements.cuh"

// The number of columns of C that a thread loads at once.
constexpr int COLUMN_UNROLL = sizeof(T) > 8 ? 4 : 8;

struct alignas(VECTOR_BYTES) OperandRow {
    T values[K_UNROLL];
};

// Loads the first k elements of `row` and pads the rest with zeros.
__device__ inline OperandRow load_row(const matrix_argument &matrix, long long row, int k)
{
    OperandRow loaded;
    const char *from = get_address(matrix, row, 0);
#pragma unroll
    for (int s = 0; s < K_UNROLL; ++s, from += matrix.column_stride)
        loaded.values[s] = s < k ? get_element(from) : T{};
#pragma unroll
    for (int s = 0; s < K_UNROLL; ++s)
        loaded.values[s] = conjugate_if(matrix.conjugated, loaded.values[s]);
    return loaded;
}

__device__ inline T compute_dot(const OperandRow &a_row, const OperandRow b_row)
{
    T sum{};
#pragma unroll
    for (int s = 0; s < K_UNROLL; ++s)
        sum = multiply_add(a_row.values[s], b_row.values[s], sum);
    return sum;
}

extern "C" __global__ void __launch_bounds__(GEMM_SMALL_K_THREADS, MIN_BLOCKS_PER_SM)
    KERNEL(const gemm_small_k_argument argument)
{
    extern __shared__ OperandRow b_columns[];
    const gemm_argument &gemm = argument.gemm;
    const bool is_tall = gemm.m > gemm.n;
    const long long row =
                        (is_tall ? blockIdx.x : 0LL) * argument.rows + threadIdx.x % argument.rows,
                    first_column = (is_tall ? 0LL : blockIdx.x) * argument.columns;
    const int thread_in_row = threadIdx.x / argument.rows,
              threads_per_row = argument.threads_per_row;
    const int columns = min(gemm.n - first_column, (long long)argument.columns);
    const bool has_row = row < gemm.m && thread_in_row < threads_per_row;
    wait_for_grid_dependency();
    const T alpha = gemm.k > 0 ? load_scalar<T>(gemm.alpha) : T{}, beta = load_scalar<T>(gemm.beta);
    if (is_zero(alpha) && is_one(beta))
        return;
    const int k = is_zero(alpha) ? 0 : gemm.k;
    const OperandRow a_row = load_row(gemm.a, row, has_row ? k : 0);
    if (threadIdx.x < columns)
        b_columns[threadIdx.x] = load_row(gemm.b, first_column + threadIdx.x, k);
    __syncthreads();
    const long long stride = threads_per_row * gemm.c.column_stride;
    const char *c = get_address(gemm.c, row, first_column + thread_in_row);
#pragma unroll 1
    for (int j = thread_in_row; has_row && j < columns; j += COLUMN_UNROLL * threads_per_row) {
        T old_c[COLUMN_UNROLL];
#pragma unroll
        for (int i = 0; i < COLUMN_UNROLL; ++i)
            old_c[i] = !is_zero(beta) && j + i * threads_per_row < columns
                           ? get_element(c + i * stride)
                           : T{};
#pragma unroll
        for (int i = 0; i < COLUMN_UNROLL && j + i * threads_per_row < columns; ++i, c += stride) {
            const T product = alpha * compute_dot(a_row, b_columns[j + i * threads_per_row]);
            get_element(c) = is_zero(beta) ? product : multiply_add(beta, old_c[i], product);
        }
    }
}
