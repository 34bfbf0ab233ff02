// Map over an iteration space in which each array has its smallest stride along axis 0, or is small
// or broadcast.
#pragma once
#include "program/iteration_space.cuh"

constexpr int VECTORS_PER_THREAD = TENSOR_VECTORS_PER_THREAD(ARRAY_COUNT, VECTOR_WIDTH);

template <layout LAYOUT, int UNROLL>
__device__ inline void map_vectors(const IterationSpace &space, const Scalars &scalars, Index start)
{
    constexpr int SIZE = ArrayVectors<LAYOUT>::SIZE, STRIDE = TENSOR_THREADS * SIZE;
    const auto is_in_bounds = [&](int p) { return start + p * STRIDE + SIZE <= (Index)space.size; };
    const auto indexer = [&](int p) {
        return make_vector_indexer<0, RANK>(space, {}, start + is_in_bounds(p) * p * STRIDE);
    };
    if (is_in_bounds(0))
        process_vectors<LAYOUT, UNROLL>(space, scalars, indexer, is_in_bounds,
                                        [&](int, Element &element, int, Coordinates coordinates) {
                                            Operation::apply(element, scalars, coordinates.index,
                                                             coordinates.row, coordinates.column);
                                        });
}

extern "C" __global__ void __launch_bounds__(TENSOR_THREADS)
    KERNEL(const IterationSpace space, const ScalarArguments arguments)
{
    wait_for_grid_dependency();
    const Scalars scalars = load_scalars(arguments);
    const Index first_vector =
        (Index)blockIdx.x * VECTORS_PER_THREAD * TENSOR_THREADS + threadIdx.x;
    map_vectors<LAYOUT_ALIGNED, VECTORS_PER_THREAD>(space, scalars, first_vector * VECTOR_WIDTH);
    if (VECTORS_CAN_WRAP && blockIdx.x == 0)
        map_vectors<LAYOUT_STRIDED, 1>(
            space, scalars, (Index)space.size / VECTOR_WIDTH * VECTOR_WIDTH + threadIdx.x);
}
