// Reduces a range of the first REDUCED_RANK axes with LANES_PER_RESULT adjacent lanes. The order of
// elements is preserved, so the operation need not be commutative. Each lane loads LOADS_IN_FLIGHT
// vectors at a time.
#pragma once
#include "common/warp_reduce.cuh"
#include "program/iteration_space.cuh"

// Accumulates UNROLL vectors per lane, beginning at `start`, and skips those that extend past
// `end`.
template <layout LAYOUT, int UNROLL>
__device__ inline void accumulate_vectors(Accumulator &sum, const IterationSpace &space,
                                          const Scalars &scalars, const Offsets &base, Index start,
                                          Index end)
{
    constexpr int SIZE = ArrayVectors<LAYOUT>::SIZE;
    const int lane = threadIdx.x % LANES_PER_RESULT;
    const auto get_position = [&](int p) { return start + (p * LANES_PER_RESULT + lane) * SIZE; };
    const auto is_in_bounds = [&](int p) { return get_position(p) + SIZE <= end; };
    const auto indexer = [&](int p) {
        return make_vector_indexer<0, REDUCED_RANK>(space, base,
                                                    is_in_bounds(p) ? get_position(p) : 0);
    };
    Accumulator partial_sums[UNROLL];
#pragma unroll
    for (Accumulator &partial_sum : partial_sums)
        partial_sum = Operation::identity(scalars);
    process_vectors<LAYOUT, UNROLL>(
        space, scalars, indexer, is_in_bounds,
        [&](int p, Element &element, int i, Coordinates coordinates) {
            const Accumulator value = Operation::transform(element, scalars, coordinates.index);
            partial_sums[p] = i == 0 ? value : Operation::combine(partial_sums[p], value, scalars);
        });
    combine_lanes(partial_sums, LANES_PER_RESULT, scalars);
    if (lane == 0)
#pragma unroll
        for (const Accumulator &partial_sum : partial_sums)
            sum = Operation::combine(sum, partial_sum, scalars);
}

// Returns the result in the group's first lane, and the identity in the others. All lanes of the
// warp must call this function.
__device__ inline Accumulator reduce_ordered(const IterationSpace &space, const Scalars &scalars,
                                             const Offsets &base, Index start, Index end)
{
    const Index vectorized_end = end - (end - start) % VECTOR_WIDTH;
    Accumulator sum = Operation::identity(scalars);
#pragma unroll 1
    for (; __any_sync(~0U, start < vectorized_end);
         start += LOADS_IN_FLIGHT * LANES_PER_RESULT * VECTOR_WIDTH)
        accumulate_vectors<LAYOUT_ALIGNED, LOADS_IN_FLIGHT>(sum, space, scalars, base, start,
                                                            vectorized_end);
#pragma unroll 1
    for (start = vectorized_end; VECTOR_WIDTH > 1 && __any_sync(~0U, start < end);
         start += LANES_PER_RESULT)
        accumulate_vectors<LAYOUT_STRIDED, 1>(sum, space, scalars, base, start, end);
    return sum;
}
