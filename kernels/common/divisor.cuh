// Branch-free division by a precomputed reciprocal. The reciprocal has a high and a low part, so a
// representable quotient is exact, and any other real quotient is within 0.50001 ulp (1 ulp near
// underflow). No intermediate value overflows unless the quotient does.
#pragma once
#include "common/numbers.cuh"

// Returns a power of two near 1 / magnitude. The result is never subnormal.
__device__ inline float get_inverse_power_of_two(float magnitude)
{
    return __int_as_float(max(0x7f000000 - (__float_as_int(magnitude) & 0x7f800000), 0x00800000));
}

__device__ inline double get_inverse_power_of_two(double magnitude)
{
    return __hiloint2double(max(0x7fe00000 - (__double2hiint(magnitude) & 0x7ff00000), 0x00100000),
                            0);
}

// Returns a power of two that scales `magnitude` into the range where both parts of its reciprocal
// are normal. Within that range the scale is 1, so that subnormal dividends lose no bits.
template <typename R> __device__ inline R get_range_scale(R magnitude)
{
    constexpr R LIMIT = sizeof(R) == 4 ? 0x1p96 : 0x1p900,
                SCALE = sizeof(R) == 4 ? 0x1p64 : 0x1p256;
    return magnitude < 1 / LIMIT ? SCALE : magnitude > LIMIT ? 1 / SCALE : 1;
}

// Dividend and divisor are both multiplied by the conjugate of this multiplier, which makes the
// divisor real.
template <typename R> __device__ inline R get_multiplier(R divisor)
{
    return get_range_scale(fabs(divisor));
}

template <typename R> __device__ inline Complex<R> get_multiplier(Complex<R> divisor)
{
    const R magnitude = get_abs1(divisor), scale = get_range_scale(magnitude),
            power = get_inverse_power_of_two(magnitude);
    // A zero divisor gets a zero multiplier, so the quotient is NaN, as in Fortran.
    if ((divisor.im == 0 && divisor.re != 0) || isinf(divisor.re))
        return {scale, 0};
    if ((divisor.re == 0 && divisor.im != 0) || isinf(divisor.im))
        return {0, scale};
    return fmax(power, fmin(scale, R(1))) / 4 * (power * divisor);
}

__device__ inline float multiply_unfused(float a, float b) { return __fmul_rn(a, b); }
__device__ inline double multiply_unfused(double a, double b) { return __dmul_rn(a, b); }

template <typename R> __device__ inline R multiply_by_conjugate(R a, R b) { return a * b; }

// Returns a * conj(b). Both products of the imaginary part are rounded, so they cancel exactly when
// a is a multiple of b.
template <typename R> __device__ inline Complex<R> multiply_by_conjugate(Complex<R> a, Complex<R> b)
{
    return {fma(a.re, b.re, a.im * b.im),
            multiply_unfused(a.im, b.re) - multiply_unfused(a.re, b.im)};
}

// 1 / x = high + low. Both parts have the sign of x, so infinite dividends stay infinite.
struct alignas(2 * sizeof(RealOf<T>)) Reciprocal {
    RealOf<T> high, low;
};

struct Divisor {
    T multiplier;
    Reciprocal reciprocal;

    static __device__ Divisor prepare(T divisor)
    {
        using Real = RealOf<T>;
        constexpr Real EPSILON = sizeof(Real) == 4 ? 0x1p-23 : 0x1p-52;
        const T multiplier = get_multiplier(divisor);
        const Real real = get_real(multiply_by_conjugate(divisor, multiplier));
        const Real rounded = 1 / real, high = rounded * (1 - EPSILON);
        // fmax discards the NaN that results from a zero or infinite divisor.
        return {multiplier, {high, rounded * fmax(fma(-high, real, Real(1)), EPSILON * EPSILON)}};
    }

    __device__ T divide(T dividend) const
    {
        const T product = multiply_by_conjugate(dividend, multiplier);
        return multiply_add(reciprocal.high, product, reciprocal.low * product);
    }
};
