// Elementwise kernel: calls Operation::apply on each element of the arrays, in unspecified order.
#pragma once
#include "common/operands.cuh"
#include "common/staging_buffer.cuh"

constexpr int VECTORS_PER_THREAD = MAP_VECTORS_PER_THREAD(ARRAY_COUNT);
constexpr int BLOCK_ELEMENTS = MAP_THREADS * VECTORS_PER_THREAD * VECTOR_WIDTH;

// Maps element_count elements from index `start`, at most UNROLL vectors per thread. All loads are
// issued before the first store, so that their latencies overlap. base_index is added to the index
// that Operation::apply receives.
template <layout LAYOUT, int UNROLL>
__device__ inline void map_vectors(const ArrayArguments &arrays, const Scalars &scalars,
                                   long long start, int element_count, long long base_index = 0)
{
    constexpr int SIZE = ArrayVectors<LAYOUT>::SIZE, STRIDE = MAP_THREADS * SIZE;
    const int offset = threadIdx.x * SIZE;
    const bool is_full_tile = element_count >= UNROLL * STRIDE;
    ArrayVectors<LAYOUT> vectors[UNROLL];
#pragma unroll
    for (int p = 0; p < UNROLL; ++p)
        if (is_full_tile || offset + p * STRIDE < element_count)
            vectors[p].load(arrays, start + offset + p * STRIDE);
#pragma unroll
    for (int p = 0; p < UNROLL; ++p)
        if (is_full_tile || offset + p * STRIDE < element_count) {
            const long long index = start + offset + p * STRIDE;
#pragma unroll
            for (int i = 0; i < SIZE; ++i) {
                Element element = vectors[p].get(i);
                Operation::apply(element, scalars, base_index + index + i);
                vectors[p].set(i, element);
            }
            vectors[p].store(arrays, index);
        }
}

__device__ inline void map_through_shared_memory(const ArrayArguments &arrays,
                                                 const Scalars &scalars, long long start)
{
    extern __shared__ uint4 shared_memory[];
    ArrayArguments staged_arrays;
#define LOAD(array_index, name, type, access)                                                      \
    const StagingBuffer<type, BLOCK_ELEMENTS> buffer_##name(                                       \
        (char *)shared_memory + array_index * MAP_STAGING_BYTES(ARRAY_COUNT),                      \
        (type *)arrays.at[array_index].first + start);                                             \
    staged_arrays.at[array_index] = {buffer_##name.get_elements(), 1};                             \
    if (OPERAND_READ & access)                                                                     \
        buffer_##name.load_async();
    ARRAYS(LOAD)
#undef LOAD
    cp_async_wait_and_sync();
#pragma unroll
    for (int offset = 0; offset < BLOCK_ELEMENTS; offset += MAP_THREADS)
        map_vectors<LAYOUT_STRIDED, 1>(staged_arrays, scalars, offset, MAP_THREADS, start);
    __syncthreads();
#define STORE(array_index, name, type, access)                                                     \
    if (OPERAND_WRITTEN & access)                                                                  \
        buffer_##name.store();
    ARRAYS(STORE)
#undef STORE
}

extern "C" __global__ void __launch_bounds__(MAP_THREADS)
    KERNEL(const map_argument map, const ArrayArguments arrays, const ScalarArguments arguments)
{
    wait_for_grid_dependency();
    const Scalars scalars = load_scalars(arguments);
    if (Operation::is_no_op(scalars))
        return;
    const long long start = (long long)blockIdx.x * map.block_elements, remaining = map.n - start;
    if (map.layout == LAYOUT_ALIGNED && remaining >= map.block_elements) {
        map_vectors<LAYOUT_ALIGNED, VECTORS_PER_THREAD>(arrays, scalars, start, map.block_elements);
    } else if (map.layout == LAYOUT_CONTIGUOUS && start > 0 &&
               remaining >= BLOCK_ELEMENTS + VECTOR_BYTES) {
        map_through_shared_memory(arrays, scalars, start);
    } else {
        constexpr int UNROLL = VECTOR_WIDTH > 1 ? 4 : 2;
        const int element_count = min((long long)map.block_elements, remaining);
#pragma unroll 1
        for (int offset = 0; offset < element_count; offset += UNROLL * MAP_THREADS)
            map_vectors<LAYOUT_STRIDED, UNROLL>(arrays, scalars, start + offset,
                                                element_count - offset);
    }
}
