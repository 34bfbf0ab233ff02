// Reduces the first REDUCED_RANK axes for each index of the remaining (kept) axes. The host splits
// a long reduction into segments, which form an additional kept axis, and combines their partial
// results in another launch.
#pragma once
#include "common/warp_reduce.cuh"
#include "program/iteration_space.cuh"
#if LANES_PER_RESULT > 0
#include "program/reduce_ordered.cuh"
#endif

__device__ inline void store_result(const axes_argument &axes, const Scalars &scalars,
                                    const Offsets &offsets, const Accumulator &sum)
{
    if (axes.is_partial)
        ((Accumulator *)axes.result)[offsets[COUNTER_RESULT]] = sum;
    else
        ((Result *)axes.result)[offsets[COUNTER_RESULT]] = Operation::finish(sum, scalars);
}

__device__ inline Index get_segment_end(const axes_argument &axes, Index start)
{
    return min(start + (Index)axes.segment_length, (Index)axes.length);
}

#if LANES_PER_RESULT > 0
// The arrays have their smallest stride along the reduced axes: LANES_PER_RESULT lanes compute each
// result.
__device__ inline void reduce_axes(const axes_argument &axes, const IterationSpace &space,
                                   const Scalars &scalars, Index thread)
{
    const bool has_work = thread / LANES_PER_RESULT < (Index)space.size;
    const Offsets base =
        compute_offsets<REDUCED_RANK, RANK>(space, {}, has_work ? thread / LANES_PER_RESULT : 0);
    const Index start = base[COUNTER_START];
    const Accumulator sum = reduce_ordered(space, scalars, base, start,
                                           has_work ? get_segment_end(axes, start) : start);
    if (has_work && thread % LANES_PER_RESULT == 0)
        store_result(axes, scalars, base, sum);
}
#else
// The arrays have their smallest stride along the first kept axis, or the reduced axes are short:
// each thread computes one vector of results.
template <layout LAYOUT>
__device__ inline void reduce_vector(const axes_argument &axes, const IterationSpace &space,
                                     const Scalars &scalars, Index first)
{
    constexpr int SIZE = ArrayVectors<LAYOUT>::SIZE;
    if (first + SIZE > (Index)space.size)
        return;
    const auto base = make_vector_indexer<REDUCED_RANK, RANK>(space, {}, first);
    const auto indexer = [&](Index position) {
        return [&, position](int i) {
            return compute_offsets<0, REDUCED_RANK>(space, base(i), position);
        };
    };
    Accumulator sums[SIZE];
    for (Accumulator &sum : sums)
        sum = Operation::identity(scalars);
    const Index end = get_segment_end(axes, base(0)[COUNTER_START]);
#pragma unroll 1
    for (Index start = base(0)[COUNTER_START]; start < end; start += LOADS_IN_FLIGHT) {
        ArrayVectors<LAYOUT> vectors[LOADS_IN_FLIGHT];
#pragma unroll
        for (int p = 0; p < LOADS_IN_FLIGHT; ++p)
            load_vectors(vectors[p], space, scalars, indexer(min(start + p, end - 1)));
#pragma unroll
        for (int p = 0; p < LOADS_IN_FLIGHT; ++p) {
            visit_vector_elements(
                vectors[p], space, indexer(start + p),
                [&](Element &element, int i, Coordinates coordinates) {
                    if (start + p < end)
                        sums[i] = Operation::combine(
                            sums[i], Operation::transform(element, scalars, coordinates.index),
                            scalars);
                });
            if (start + p < end)
                store_vectors(vectors[p], space, indexer(start + p));
        }
    }
#pragma unroll
    for (int i = 0; i < SIZE; ++i)
        store_result(axes, scalars, base(i), sums[i]);
}

__device__ inline void reduce_axes(const axes_argument &axes, const IterationSpace &space,
                                   const Scalars &scalars, Index thread)
{
    reduce_vector<LAYOUT_ALIGNED>(axes, space, scalars, thread * VECTOR_WIDTH);
    if (VECTORS_CAN_WRAP && blockIdx.x == 0)
        reduce_vector<LAYOUT_STRIDED>(axes, space, scalars,
                                      (Index)space.size / VECTOR_WIDTH * VECTOR_WIDTH + thread);
}
#endif

extern "C" __global__ void __launch_bounds__(TENSOR_THREADS, 4)
    KERNEL(const axes_argument axes, const IterationSpace space, const ScalarArguments arguments)
{
    wait_for_grid_dependency();
    reduce_axes(axes, space, load_scalars(arguments),
                (Index)blockIdx.x * TENSOR_THREADS + threadIdx.x);
}
