// Stages a block's range of a misaligned array in shared memory, at the same offset within a cache
// line as in global memory, so that global accesses can use aligned 16-byte vectors.
#pragma once
#include "common/async_copy.cuh"
#include "include/arguments.h"

template <typename T, int ELEMENTS> struct StagingBuffer {
    static constexpr int BYTES = ELEMENTS * sizeof(T), STRIDE = MAP_THREADS * VECTOR_BYTES;
    static constexpr int ITERATIONS = (CACHE_LINE_BYTES + BYTES + STRIDE - 1) / STRIDE;

    char *shared, *global; // both point to the start of the first element's cache line
    int line_offset;       // byte offset of the first element within that line

    __device__ StagingBuffer(char *shared_memory, T *first)
        : shared(shared_memory), line_offset((unsigned long long)first % CACHE_LINE_BYTES)
    {
        global = (char *)first - line_offset;
    }

    __device__ T *get_elements() const { return (T *)(shared + line_offset); }

    // Reads up to 15 bytes before and after the range; those bytes must belong to the array.
    __device__ void load_async() const
    {
#pragma unroll
        for (int iteration = 0; iteration < ITERATIONS; ++iteration) {
            const int byte = iteration * STRIDE + threadIdx.x * VECTOR_BYTES;
            if (byte + VECTOR_BYTES <= line_offset || byte >= line_offset + BYTES)
                continue;
            cp_async((uint4 *)(shared + byte), (const uint4 *)(global + byte));
        }
    }

    __device__ void store() const
    {
#pragma unroll
        for (int iteration = 0; iteration < ITERATIONS; ++iteration) {
            const int byte = iteration * STRIDE + threadIdx.x * VECTOR_BYTES;
            if (byte >= line_offset && byte + VECTOR_BYTES <= line_offset + BYTES)
                *(uint4 *)(global + byte) = *(const uint4 *)(shared + byte);
        }
        // The elements before the first full vector and after the last full vector total
        // VECTOR_BYTES.
        const int head_bytes = -line_offset & (VECTOR_BYTES - 1), offset = threadIdx.x * sizeof(T);
        if (head_bytes > 0 && offset < VECTOR_BYTES) {
            const int byte =
                line_offset + offset + (offset < head_bytes ? 0 : BYTES - VECTOR_BYTES);
            *(T *)(global + byte) = *(const T *)(shared + byte);
        }
    }
};
