// Warp-level reduction that preserves the order of the lanes.
#pragma once
#include "common/operands.cuh"
#include "common/warp.cuh"

using Accumulator = Operation::Accumulator;

// Reduces each group of lane_count lanes into its first lane, as a binary tree of adjacent pairs.
// The host reduction combines partial results in the same order. The loop over the tree's levels is
// not unrolled, because each inlined copy of a user function adds to the link time.
template <int COUNT>
__device__ inline void combine_lanes(Accumulator (&sums)[COUNT], int lane_count,
                                     const Scalars &scalars)
{
#pragma unroll 1
    for (int distance = 1; distance < lane_count; distance *= 2)
#pragma unroll
        for (Accumulator &sum : sums) {
            const Accumulator other = shuffle_down(sum, distance);
            // A user function could return an error for a pair that is not part of the reduction
            // tree.
            if ((threadIdx.x & (2 * distance - 1)) == 0)
                sum = Operation::combine(sum, other, scalars);
        }
}
