// Block-level gemm tile for 16-bit operands, accumulated in FP32 on the tensor cores of sm_80 and
// later. The MMA computes the transposed tile, so that each thread's accumulators are adjacent in
// column-major C.
#pragma once
#include "program/operand_tile.cuh"

#include <reblas_device.cuh>

using Fragment = reblas::vector<unsigned, 4>;

// Loads the 16 x 16 fragment that starts at (mn, k).
template <typename T, int TILE_MN, int TILE_K, bool IS_K_MAJOR>
__device__ inline Fragment load_fragment(SharedTile<T, TILE_MN, TILE_K, IS_K_MAJOR> &shared, int mn,
                                         int k)
{
    const int lane = threadIdx.x % WARP_SIZE;
    const unsigned address =
        __cvta_generic_to_shared(&shared.at(mn + (lane & 8) + (IS_K_MAJOR ? lane % 8 : 0),
                                            k + lane / 16 * 8 + (IS_K_MAJOR ? 0 : lane % 8)));
    Fragment fragment;
#define LOAD(modifier)                                                                             \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" modifier ".shared.b16 {%0, %1, %2, %3}, [%4];"    \
                 : "=r"(fragment.x), "=r"(fragment.y), "=r"(fragment.z), "=r"(fragment.w)          \
                 : "r"(address)                                                                    \
                 : "memory")
    if constexpr (IS_K_MAJOR)
        LOAD("");
    else
        LOAD(".trans");
#undef LOAD
    return fragment;
}

#define DEFINE_MMA(T, name)                                                                        \
    __device__ inline void mma_m16n8k16(T, float4 &sum, Fragment b, unsigned low, unsigned high)   \
    {                                                                                              \
        asm("mma.sync.aligned.m16n8k16.row.col.f32." name "." name ".f32 {%0, %1, %2, %3}, "       \
            "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                                        \
            : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)                                   \
            : "r"(b.x), "r"(b.y), "r"(b.z), "r"(b.w), "r"(low), "r"(high));                        \
    }
DEFINE_MMA(Half, "f16")
DEFINE_MMA(BFloat16, "bf16")
#undef DEFINE_MMA

// Each warp computes half of the tile's rows, for 16 columns in each half of the tile.
struct BlockAccumulator {
    static_assert(TILE_COLUMNS == 128 && TILE_ROWS % 32 == 0,
                  "the tile must divide among 2 x 4 warps");
    static constexpr int TILE_K = HAS_VECTORIZED_OPERANDS ? 32 : 16, STAGING_PADDING = 8,
                         ROW_GROUPS = TILE_ROWS / 2 / 8;

    using SharedA = SharedTile<ElementA, TILE_ROWS, TILE_K, (TRANSPOSED_MASK & 1) != 0>;
    using SharedB = SharedTile<ElementB, TILE_COLUMNS, TILE_K, (TRANSPOSED_MASK & 2) != 0>;

    float4 sums[2][ROW_GROUPS] = {};

    static __device__ int get_warp_row() { return threadIdx.x / WARP_SIZE % 2 * (TILE_ROWS / 2); }
    static __device__ int get_warp_column() { return threadIdx.x / WARP_SIZE / 2 * 16; }

    __device__ explicit BlockAccumulator(const Scalars &) {}

    __device__ void accumulate(SharedA &a, SharedB &b, int k_count, long long, const Scalars &)
    {
#pragma unroll
        for (int k_offset = 0; k_offset < TILE_K; k_offset += 16) {
            if (k_offset >= k_count)
                break;
            const Fragment b_fragments[2] = {
                load_fragment(b, get_warp_column(), k_offset),
                load_fragment(b, get_warp_column() + TILE_COLUMNS / 2, k_offset)};
#pragma unroll
            for (int group = 0; group < ROW_GROUPS; group += 2) {
                const Fragment a_fragment = load_fragment(a, get_warp_row() + 8 * group, k_offset);
#pragma unroll
                for (int half = 0; half < 2; ++half) {
                    mma_m16n8k16(ElementA(), sums[half][group], b_fragments[half], a_fragment.x,
                                 a_fragment.z);
                    mma_m16n8k16(ElementA(), sums[half][group + 1], b_fragments[half], a_fragment.y,
                                 a_fragment.w);
                }
            }
        }
    }

    template <int HALF, typename Staged> __device__ void store_to_shared(Staged &staged) const
    {
        const int lane = threadIdx.x % WARP_SIZE, column = get_warp_column() + lane / 4;
#pragma unroll
        for (int group = 0; group < ROW_GROUPS; ++group) {
            const int row = get_warp_row() + 8 * group + lane % 4 * 2;
            const float4 sum = sums[HALF][group];
            *(float2 *)&staged.at(row, column) = make_float2(sum.x, sum.y);
            *(float2 *)&staged.at(row, column + 8) = make_float2(sum.z, sum.w);
        }
    }
};

#include "program/gemm_epilogue.cuh"
