// Code shared by the matrix-vector multiplication kernels.
#pragma once
#include "level2/matrix_storage.cuh"

struct AlphaBeta {
    T alpha, beta;

    __device__ explicit AlphaBeta(const gemv_argument &gemv)
        : alpha(load_scalar<T>(gemv.alpha)), beta(load_scalar<T>(gemv.beta))
    {
    }

    // If true, neither A nor x may be read.
    __device__ bool skips_product(const gemv_argument &gemv) const
    {
        return !gemv.in_place && is_zero(alpha);
    }

    __device__ T load_old_output(const gemv_argument &gemv, long long i) const
    {
        return is_zero(beta) ? T{} : get_element(gemv.y, i);
    }

    // As in the reference BLAS, beta == 1 preserves a complex infinity in y.
    __device__ T multiply_by_beta(T old_y) const
    {
        return IS_COMPLEX_TYPE<T> && is_one(beta) ? old_y : beta * old_y;
    }

    __device__ T compute_output(const gemv_argument &gemv, T sum, T old_y) const
    {
        return gemv.in_place ? sum : multiply_add(alpha, sum, multiply_by_beta(old_y));
    }

    // Computes y = beta y with the whole grid. Used when skips_product is true.
    __device__ void scale_outputs(const gemv_argument &gemv) const
    {
#pragma unroll 1
        for (long long i = (long long)blockIdx.x * LEVEL2_THREADS + threadIdx.x;
             i < gemv.output_count; i += (long long)gridDim.x * LEVEL2_THREADS)
            get_element(gemv.y, i) = multiply_by_beta(load_old_output(gemv, i));
    }
};

// Column sums use conj(A)' x = conj(A' conj(x)), which avoids conjugating each element of A.
__device__ inline T conjugate_for_columns(const gemv_argument &gemv, T value)
{
    return conjugate_if(gemv.conjugated, value);
}

// Adds the main diagonal's term to `sum`, unless the diagonal is part of the band.
__device__ inline T add_diagonal_term(const gemv_argument &gemv, T sum, const T *stored, const T *x)
{
    if (gemv.diagonal == DIAGONAL_IN_BAND)
        return sum;
    if (gemv.diagonal == DIAGONAL_UNIT)
        return sum + *x;
    const T element = *stored;
    return multiply_add(gemv.diagonal == DIAGONAL_REAL ? drop_imaginary_part(element)
                                                       : conjugate_for_columns(gemv, element),
                        *x, sum);
}
