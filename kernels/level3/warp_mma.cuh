// Warp-level gemm tile, with operands loaded from global memory directly into tensor-core
// fragments. With g = lane / 4 and t = lane % 4, a lane loads k index t of row g in each group of
// MMA_SIZE rows and each step of MMA_K. The lane accumulates columns 2t and 2t + 1 of row g in each
// 8 x 8 MMA tile.
#pragma once
#include "common/mma_f64.cuh"
#include "common/warp.cuh"
#include "level3/matrix_elements.cuh"

// A kernel that defines this as true must round its float operands to TF32.
#ifndef ROUNDS_TO_TF32
#define ROUNDS_TO_TF32 false
#endif

// No tensor-core instruction has full FP32 precision, but on sm_90 the FP64 tensor cores are as
// fast as the FP32 units, so float is multiplied as double.
#if __CUDA_ARCH__ == 900 && !ROUNDS_TO_TF32
template <int BYTES> struct MmaElementOf {
    using Type = double;
};
template <> struct MmaElementOf<2> {
    using Type = float;
};
using MmaElement = MmaElementOf<sizeof(T)>::Type;
#else
using MmaElement = RealOf<T>;
#endif

__device__ inline int get_lane_row() { return threadIdx.x % WARP_SIZE / MMA_K; }
__device__ inline int get_lane_k() { return threadIdx.x % MMA_K; }

// TF32 represents both 16-bit types exactly.
constexpr bool USES_TENSOR_CORES =
    __CUDA_ARCH__ >= 800 && (sizeof(MmaElement) == 8 || sizeof(T) == 2 || ROUNDS_TO_TF32);

#if __CUDA_ARCH__ >= 800
// Accumulates one 8 x 8 MMA tile, or two vertically adjacent ones.
template <int MMA_TILES>
__device__ inline void mma_tiles(double2 *sums, const double *a_values, double b_value)
{
    if constexpr (MMA_TILES == 2)
        mma_m16n8k4(sums[0], sums[1], a_values[0], a_values[1], b_value);
    else
        mma_m8n8k4(sums[0], a_values[0], b_value);
}
#endif

template <int MMA_TILES>
__device__ inline void mma_tiles(float2 *sums, const float *a_values, float b_value)
{
    float2 lower = MMA_TILES == 2 ? sums[MMA_TILES - 1] : float2{};
    asm("mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
        "{%0, %1, %2, %3};"
        : "+f"(sums[0].x), "+f"(sums[0].y), "+f"(lower.x), "+f"(lower.y)
        : "r"(__float_as_uint(a_values[0])), "r"(__float_as_uint(a_values[MMA_TILES - 1])),
          "r"(__float_as_uint(b_value)));
    if constexpr (MMA_TILES == 2)
        sums[1] = lower;
}

// One lane's fragment of ROW_COUNT rows of A or B, for K_UNROLL steps of MMA_K.
template <int ROW_COUNT> struct OperandFragment {
    static constexpr int GROUPS = ROW_COUNT / MMA_SIZE;
    T values[K_UNROLL][GROUPS];

    // row_count and k_count are relative to the lane's first element; elements beyond them are
    // zero.
    __device__ void load(const matrix_argument &matrix, const char *first, int row_count,
                         int k_count, int k_step = MMA_K)
    {
#pragma unroll
        for (int s = 0; s < K_UNROLL; ++s, first += k_step * matrix.column_stride) {
            const char *from = first;
#pragma unroll
            for (int g = 0; g < GROUPS; ++g, from += MMA_SIZE * matrix.row_stride)
                values[s][g] =
                    g * MMA_SIZE < row_count && s * k_step < k_count ? get_element(from) : T{};
        }
    }

    // load_vectors reads a full k-tile of an operand that is contiguous in k and aligned to 16
    // bytes. Each lane gets adjacent k indices, so A and B must both use load_vectors.
    static constexpr int VECTOR_SIZE = VECTOR_BYTES / sizeof(T);

    __device__ void load_vectors(const matrix_argument &matrix, const char *first, int row_count,
                                 int k_step)
    {
#pragma unroll
        for (int g = 0; g < GROUPS; ++g, first += MMA_SIZE * matrix.row_stride)
#pragma unroll
            for (int s = 0; s < K_UNROLL; s += VECTOR_SIZE) {
                const uint4 *from = (const uint4 *)(first + s * k_step * sizeof(T));
                __builtin_assume(__isGlobal(from));
                const uint4 vector = g * MMA_SIZE < row_count ? *from : uint4{};
#pragma unroll
                for (int i = 0; i < VECTOR_SIZE; ++i)
                    memcpy(&values[s + i][g], (const T *)&vector + i, sizeof(T));
            }
    }
};

struct WarpAccumulator {
    static constexpr int ROW_GROUPS = TILE_ROWS / MMA_SIZE, COLUMN_GROUPS = TILE_COLUMNS / MMA_SIZE;
    // For complex types, the imaginary parts of each MMA tile form a second tile below it.
    static constexpr int MMA_TILES = IS_COMPLEX_TYPE<T> ? 2 * ROW_GROUPS : ROW_GROUPS;

    static __device__ float2 make_pair(float);
    static __device__ double2 make_pair(double);
    decltype(make_pair(MmaElement())) sums[COLUMN_GROUPS][MMA_TILES] = {};

    // With IS_LOWER_ONLY, the MMA tiles above the diagonal are skipped.
    template <bool IS_LOWER_ONLY> static constexpr __device__ int get_first_tile(int c)
    {
        return IS_LOWER_ONLY ? c * MMA_TILES / ROW_GROUPS : 0;
    }

    template <bool IS_LOWER_ONLY, typename GetB>
    __device__ void accumulate_on_tensor_cores(const MmaElement (&a_values)[MMA_TILES], GetB get_b)
    {
#pragma unroll
        for (int c = 0; c < COLUMN_GROUPS; ++c) {
            const int first = get_first_tile<IS_LOWER_ONLY>(c);
            const MmaElement b_value = get_b(c);
#pragma unroll
            for (int i = first; i + 1 < MMA_TILES; i += 2)
                mma_tiles<2>(&sums[c][i], &a_values[i], b_value);
            if ((MMA_TILES - first) % 2 == 1)
                mma_tiles<1>(&sums[c][MMA_TILES - 1], &a_values[MMA_TILES - 1], b_value);
        }
    }

    // Each value is shuffled once and reused for all MMA tiles that need it.
    template <bool IS_LOWER_ONLY, typename GetB>
    __device__ void accumulate_by_shuffles(const MmaElement (&a_values)[MMA_TILES], GetB get_b)
    {
#pragma unroll
        for (int t = 0; t < MMA_K; ++t) {
            MmaElement a_column[MMA_TILES];
#pragma unroll
            for (int i = 0; i < MMA_TILES; ++i)
                a_column[i] = shuffle_from_lane(a_values[i], get_lane_row() * MMA_K + t);
#pragma unroll
            for (int c = 0; c < COLUMN_GROUPS; ++c) {
                const MmaElement b_value = get_b(c);
                const MmaElement x = shuffle_from_lane(b_value, 2 * get_lane_k() * MMA_K + t),
                                 y = shuffle_from_lane(b_value, (2 * get_lane_k() + 1) * MMA_K + t);
#pragma unroll
                for (int i = get_first_tile<IS_LOWER_ONLY>(c); i < MMA_TILES; ++i)
                    sums[c][i] = {fma(a_column[i], x, sums[c][i].x),
                                  fma(a_column[i], y, sums[c][i].y)};
            }
        }
    }

    template <bool IS_LOWER_ONLY, typename GetB>
    __device__ void accumulate_real(const MmaElement (&a_values)[MMA_TILES], GetB get_b)
    {
        if constexpr (USES_TENSOR_CORES)
            accumulate_on_tensor_cores<IS_LOWER_ONLY>(a_values, get_b);
        else
            accumulate_by_shuffles<IS_LOWER_ONLY>(a_values, get_b);
    }

    template <bool IS_LOWER_ONLY, typename R>
    __device__ void accumulate_step(const R (&a)[ROW_GROUPS], const R (&b)[COLUMN_GROUPS], bool,
                                    bool)
    {
        MmaElement a_values[ROW_GROUPS];
#pragma unroll
        for (int r = 0; r < ROW_GROUPS; ++r)
            a_values[r] = widen(a[r]);
        accumulate_real<IS_LOWER_ONLY>(a_values, [&](int c) { return widen(b[c]); });
    }

    template <bool IS_LOWER_ONLY, typename R>
    __device__ void accumulate_step(const Complex<R> (&a)[ROW_GROUPS],
                                    const Complex<R> (&b)[COLUMN_GROUPS], bool conjugates_a,
                                    bool conjugates_b)
    {
        MmaElement a_values[MMA_TILES], a_times_i[MMA_TILES];
#pragma unroll
        for (int r = 0; r < ROW_GROUPS; ++r) {
            a_times_i[2 * r + 1] = a_values[2 * r] = a[r].re;
            a_values[2 * r + 1] = conjugate_if(conjugates_a, a[r]).im;
            a_times_i[2 * r] = -a_values[2 * r + 1];
        }
        accumulate_real<IS_LOWER_ONLY>(a_values, [&](int c) { return b[c].re; });
        accumulate_real<IS_LOWER_ONLY>(a_times_i,
                                       [&](int c) { return conjugate_if(conjugates_b, b[c]).im; });
    }

    template <bool IS_LOWER_ONLY = false>
    __device__ void accumulate(const OperandFragment<TILE_ROWS> &a,
                               const OperandFragment<TILE_COLUMNS> &b, bool conjugates_a,
                               bool conjugates_b)
    {
#pragma unroll
        for (int s = 0; s < K_UNROLL; ++s)
            accumulate_step<IS_LOWER_ONLY>(a.values[s], b.values[s], conjugates_a, conjugates_b);
    }

    // The lane's value (r, c) is in row 8r + g and column get_column_offset(c) + 2t of the warp's
    // tile.
    static constexpr int LANE_COLUMNS = 2 * COLUMN_GROUPS;
    static constexpr __device__ int get_column_offset(int c) { return c / 2 * MMA_SIZE + c % 2; }

    __device__ ComputeType get_value(int r, int c) const
    {
        RealOf<T> parts[MMA_TILES / ROW_GROUPS];
#pragma unroll
        for (int i = 0; i < MMA_TILES / ROW_GROUPS; ++i) {
            const auto pair = sums[c / 2][r * MMA_TILES / ROW_GROUPS + i];
            parts[i] = c % 2 ? pair.y : pair.x;
        }
        ComputeType sum;
        memcpy(&sum, parts, sizeof sum);
        return sum;
    }

    // Shared memory holds one tile per warp.
    static constexpr int PITCH = ACCUMULATOR_PITCH(TILE_ROWS), TILE_ELEMENTS = PITCH * TILE_COLUMNS;

    __device__ void store_to_shared(ComputeType *tiles) const
    {
        ComputeType *lane_tile = tiles + threadIdx.x / WARP_SIZE * TILE_ELEMENTS +
                                 2 * get_lane_k() * PITCH + get_lane_row();
#pragma unroll
        for (int c = 0; c < LANE_COLUMNS; ++c)
#pragma unroll
            for (int r = 0; r < ROW_GROUPS; ++r)
                lane_tile[get_column_offset(c) * PITCH + r * MMA_SIZE] = get_value(r, c);
    }

    static __device__ ComputeType sum_tiles(const ComputeType *tiles, int warp_count, int row,
                                            int column)
    {
        ComputeType sum = tiles[column * PITCH + row];
        for (int warp = 1; warp < warp_count; ++warp)
            sum = sum + tiles[warp * TILE_ELEMENTS + column * PITCH + row];
        return sum;
    }
};
