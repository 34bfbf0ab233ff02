// Computes A (alpha x) instead of alpha (A x), as the reference BLAS and cuBLAS do for an
// untransposed gemv. A complex infinity in A then gives an infinity instead of NaN. Kernels
// recompute a dot product in this order only if the unscaled sum is infinite.
#pragma once
#include "common/numbers.cuh"

// a_stride and x_stride are in bytes.
template <typename T>
__device__ inline T dot_with_scaled_x(T alpha, const char *a, long long a_stride, const char *x,
                                      long long x_stride, bool conjugates_x, long long count)
{
    T sum{};
#pragma unroll 1
    for (; count > 0; --count, a += a_stride, x += x_stride)
        sum = multiply_add(*(const T *)a, alpha * conjugate_if(conjugates_x, *(const T *)x), sum);
    return sum;
}
