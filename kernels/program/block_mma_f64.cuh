// Block-level gemm tile on the FP64 tensor cores. The MMA computes the transposed tile: its rows
// are the columns of C.
#pragma once
#include "common/mma_f64.cuh"
#include "program/operand_tile.cuh"

// Each warp computes a quarter of the tile's rows, for 16 columns in each half of the tile.
struct BlockAccumulator {
    static_assert(TILE_COLUMNS == 64 && TILE_ROWS % 32 == 0,
                  "the tile must divide among 4 x 2 warps");
    static constexpr int TILE_K = 8, STAGING_PADDING = 8, ROW_GROUPS = TILE_ROWS / 4 / 8;

    using SharedA = SharedTile<double, TILE_ROWS, TILE_K, (TRANSPOSED_MASK & 1) != 0, 4>;
    using SharedB = SharedTile<double, TILE_COLUMNS, TILE_K, (TRANSPOSED_MASK & 2) != 0, 4>;

    double2 sums[2][ROW_GROUPS][2] = {};

    static __device__ int get_warp_row() { return threadIdx.x / WARP_SIZE % 4 * (TILE_ROWS / 4); }
    static __device__ int get_lane_column()
    {
        return threadIdx.x / WARP_SIZE / 4 * 16 + threadIdx.x % WARP_SIZE / 4;
    }

    __device__ explicit BlockAccumulator(const Scalars &) {}

    __device__ void accumulate(SharedA &a, SharedB &b, int k_count, long long, const Scalars &)
    {
#pragma unroll
        for (int start = 0; start < TILE_K && start < k_count; start += 4) {
            const int k = start + threadIdx.x % 4;
#pragma unroll
            for (int half = 0; half < 2; ++half) {
                const int column = get_lane_column() + half * TILE_COLUMNS / 2;
#pragma unroll
                for (int group = 0; group < ROW_GROUPS; ++group)
                    mma_m16n8k4(sums[half][group][0], sums[half][group][1], b.at(column, k),
                                b.at(column + 8, k),
                                a.at(get_warp_row() + 8 * group + threadIdx.x % WARP_SIZE / 4, k));
            }
        }
    }

    template <int HALF, typename Staged> __device__ void store_to_shared(Staged &staged) const
    {
#pragma unroll
        for (int group = 0; group < ROW_GROUPS; ++group)
#pragma unroll
            for (int part = 0; part < 2; ++part)
                *(double2 *)&staged.at(get_warp_row() + 8 * group + threadIdx.x % 4 * 2,
                                       get_lane_column() + 8 * part) = sums[HALF][group][part];
    }
};

#include "program/gemm_epilogue.cuh"
