// Reduces arrays with a commutative operation, in a grid-stride loop over vectors. The order of
// operations does not depend on the alignment of the arrays.
#pragma once
#include "common/warp_reduce.cuh"

static_assert(sizeof(Accumulator) <= ACCUMULATOR_BYTES,
              "sizeof(Accumulator) exceeds ACCUMULATOR_BYTES");

using Arrays = ArrayArguments;
constexpr bool CAN_REDUCE_ON_HOST = true;
constexpr int VECTORS_IN_FLIGHT = ARRAY_COUNT <= 2 ? 4 : 1;

// Accumulates UNROLL vectors, `stride` elements apart. Unless IS_IN_BOUNDS, vectors that start at
// or after `end` are skipped.
template <layout LAYOUT, int UNROLL, bool IS_IN_BOUNDS>
__device__ inline void accumulate_vectors(Accumulator &sum, const ArrayArguments &arrays,
                                          const Scalars &scalars, long long index, long long stride,
                                          long long end)
{
    ArrayVectors<LAYOUT> vectors[UNROLL];
#pragma unroll
    for (int p = 0; p < UNROLL; ++p)
        if (IS_IN_BOUNDS || index + p * stride < end)
            vectors[p].load(arrays, index + p * stride);
#pragma unroll
    for (int p = 0; p < UNROLL; ++p)
        if (IS_IN_BOUNDS || index + p * stride < end)
#pragma unroll
            for (int i = 0; i < vectors[p].SIZE; ++i)
                Operation::accumulate(sum, vectors[p].get(i), scalars, index + p * stride + i);
}

// Accumulates this thread's elements of [start, end), in order of increasing index.
template <layout LAYOUT, int UNROLL>
__device__ inline void accumulate_range(Accumulator &sum, const ArrayArguments &arrays,
                                        const Scalars &scalars, long long start, long long end)
{
    constexpr int SIZE = ArrayVectors<LAYOUT>::SIZE;
    const long long stride = gridDim.x * REDUCE_THREADS * SIZE;
    long long index = start + (blockIdx.x * REDUCE_THREADS + threadIdx.x) * SIZE;
#pragma unroll 1
    for (; index + (UNROLL - 1) * stride < end; index += UNROLL * stride)
        accumulate_vectors<LAYOUT, UNROLL, true>(sum, arrays, scalars, index, stride, end);
    if constexpr (UNROLL > 1)
        accumulate_vectors<LAYOUT, UNROLL - 1, false>(sum, arrays, scalars, index, stride, end);
}

__device__ inline Accumulator accumulate(const reduce_argument &reduce,
                                         const ArrayArguments &arrays, const Scalars &scalars)
{
    Accumulator sum = Operation::identity(scalars);
    if (reduce.layout == LAYOUT_STRIDED) {
        constexpr int UNROLL = VECTORS_IN_FLIGHT * (VECTOR_WIDTH > 1 ? 2 : 1);
        accumulate_range<LAYOUT_STRIDED, UNROLL>(sum, arrays, scalars, 0, reduce.n);
        return sum;
    }
    const long long vectorized_count = reduce.n / VECTOR_WIDTH * VECTOR_WIDTH;
    if (reduce.layout == LAYOUT_ALIGNED) {
        accumulate_range<LAYOUT_ALIGNED, VECTORS_IN_FLIGHT>(sum, arrays, scalars, 0,
                                                            vectorized_count);
    } else {
        // Each element of a scalar load occupies a full register, even for narrow types.
        constexpr int UNROLL =
            VECTOR_WIDTH * ARRAY_COUNT > 8 ? (VECTORS_IN_FLIGHT + 1) / 2 : VECTORS_IN_FLIGHT;
        accumulate_range<LAYOUT_CONTIGUOUS, UNROLL>(sum, arrays, scalars, 0, vectorized_count);
    }
    accumulate_range<LAYOUT_STRIDED, 1>(sum, arrays, scalars, vectorized_count, reduce.n);
    return sum;
}

#include "common/reduce.cuh"
