// Addressing for a matrix of T in full, banded or packed storage, and for a vector with any
// increment.
#pragma once
#include "common/launch.cuh"
#include "common/numbers.cuh"
#include "common/warp.cuh"
#include "include/level2_arguments.h"

// Returns the address of row 0 of column j, even if that row is not stored.
__device__ inline T *get_column(const matrix_storage &a, long long j)
{
    return (T *)a.base + j * a.pitch +
           a.pitch_increment * (long long)((unsigned long long)j * (j + 1) / 2);
}

constexpr int ELEMENT_BYTES = sizeof(T);

// Returns the distance in bytes from column j to column j + 1. The distance grows by
// pitch_increment elements per column.
__device__ inline long long get_column_stride(const matrix_storage &a, long long j)
{
    return (a.pitch + a.pitch_increment * (j + 1)) * ELEMENT_BYTES;
}

// The empty asm stops the compiler from recomputing each address of an unrolled loop from the
// array's base, which takes twice as many instructions.
__device__ inline void advance_pointer(const T *&pointer, long long bytes)
{
    pointer = (const T *)((const char *)pointer + bytes);
    asm("" : "+l"(pointer));
    __builtin_assume(__isGlobal(pointer));
}

__device__ inline T *get_address(const vector_argument &vector, long long i)
{
    return (T *)vector.first + i * vector.stride;
}

__device__ inline T &get_element(const vector_argument &vector, long long i)
{
    return *get_address(vector, i);
}

// A half-open range [first, end) of 32-bit indices, such as rows relative to a tile's origin.
struct Range {
    int first, end;

    __device__ Range(int from, int to) : first(from), end(max(from, to)) {}

    // The intersection of [from, to) and [0, limit).
    __device__ Range(long long from, long long to, int limit)
        : Range(min(max(from, 0LL), (long long)limit), min(max(to, 0LL), (long long)limit))
    {
    }

    __device__ bool contains(int i) const
    {
        return (unsigned)(i - first) < (unsigned)(end - first);
    }

    // Returns the range relative to `origin`, clamped to [0, limit).
    __device__ Range relative_to(int origin, int limit) const
    {
        return Range(max(first - origin, 0), min(end - origin, limit));
    }

    // Returns a mask in which bit i is set if the range contains i, for i < 32.
    __device__ unsigned get_mask() const
    {
        unsigned mask =
            __funnelshift_lc(~0U, 0, max(end, 0)) & ~__funnelshift_lc(~0U, 0, max(first, 0));
        asm("" : "+r"(mask));
        return mask;
    }

    // Returns the iterations i for which the range contains lane + i * WARP_SIZE.
    __device__ Range get_lane_iterations(int lane) const
    {
        return Range((first - lane + WARP_SIZE - 1) >> 5, (end - lane + WARP_SIZE - 1) >> 5);
    }
};
