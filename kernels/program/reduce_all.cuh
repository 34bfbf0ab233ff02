// Order-preserving reduction of a whole iteration space. Each warp reduces one contiguous range.
#pragma once
#include "program/reduce_ordered.cuh"

using Arrays = IterationSpace;
constexpr bool CAN_REDUCE_ON_HOST = false;

__device__ inline Accumulator accumulate(const reduce_argument &reduce, const IterationSpace &space,
                                         const Scalars &scalars)
{
    const long long warp = (blockIdx.x * REDUCE_THREADS + threadIdx.x) / WARP_SIZE;
    return reduce_ordered(space, scalars, {}, min(warp * reduce.elements_per_warp, reduce.n),
                          min((warp + 1) * reduce.elements_per_warp, reduce.n));
}

#include "common/reduce.cuh"
