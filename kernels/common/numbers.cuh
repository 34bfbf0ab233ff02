// Element types and their arithmetic. The 16-bit types are storage formats that widen to float,
// which avoids compiling the toolkit's large half-precision headers.
#pragma once

struct Half {
    unsigned short bits;
};

struct BFloat16 {
    unsigned short bits;
};

template <typename Real> struct alignas(2 * sizeof(Real)) Complex {
    Real re, im;
};

// The `param` array of rotm: a flag and a 2 x 2 matrix.
template <typename T> struct RotmParameters {
    T values[5];
};

template <typename T> __device__ inline T widen(T value) { return value; }

__device__ inline float widen(Half value)
{
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
    return wide;
}

__device__ inline float widen(BFloat16 value) { return __uint_as_float(value.bits << 16U); }

template <typename To, typename From> __device__ inline void assign(To &to, From from)
{
    to = from;
}

__device__ inline void assign(Half &to, float from)
{
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(to.bits) : "f"(from));
}

__device__ inline void assign(BFloat16 &to, float from)
{
#if __CUDA_ARCH__ >= 800
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(to.bits) : "f"(from));
#else
    unsigned bits = __float_as_uint(from);
    unsigned rounding_bias = 0x7fffU + (bits >> 16U & 1U);
    to.bits = isnan(from) ? 0x7fffU : (bits + rounding_bias) >> 16U;
#endif
}

// Returns |re| + |im|, the absolute value that BLAS uses for complex numbers (cabs1).
template <typename R> __device__ inline R get_abs1(R a) { return fabs(a); }
template <typename R> __device__ inline R get_abs1(Complex<R> a) { return fabs(a.re) + fabs(a.im); }

template <typename T> using Widened = decltype(widen(T()));
template <typename T> using RealOf = decltype(get_abs1(widen(T())));

template <typename R> __device__ inline Complex<R> operator+(Complex<R> a, Complex<R> b)
{
    return {a.re + b.re, a.im + b.im};
}

// In a * b + c * d the compiler may fuse either product, and may choose differently in each copy of
// a loop. An explicit fma makes all code paths bitwise identical.
template <typename R> __device__ inline R multiply_add(R a, R b, R c) { return fma(a, b, c); }
template <typename R> __device__ inline Complex<R> multiply_add(R a, Complex<R> b, Complex<R> c)
{
    return {fma(a, b.re, c.re), fma(a, b.im, c.im)};
}

template <typename R>
__device__ inline Complex<R> multiply_add(Complex<R> a, Complex<R> b, Complex<R> c)
{
    return multiply_add(a.re, b, multiply_add(a.im, Complex<R>{-b.im, b.re}, c));
}

template <typename R> __device__ inline Complex<R> operator-(Complex<R> a)
{
    return {-a.re, -a.im};
}

template <typename R> __device__ inline Complex<R> operator*(Complex<R> a, Complex<R> b)
{
    return {fma(a.re, b.re, -a.im * b.im), fma(a.re, b.im, a.im * b.re)};
}

template <typename R> __device__ inline Complex<R> operator*(RealOf<R> a, Complex<R> b)
{
    return {a * b.re, a * b.im};
}

template <typename R> __device__ inline Complex<R> operator-(Complex<R> a, Complex<R> b)
{
    return a + -b;
}

// Smith's algorithm, which computes no square that could overflow or underflow.
template <typename R> __device__ inline Complex<R> operator/(Complex<R> a, Complex<R> b)
{
    if (fabs(b.re) < fabs(b.im)) {
        a = {a.im, -a.re};
        b = {b.im, -b.re};
    }
    const R ratio = b.im == 0 ? 0 : b.im / b.re, denominator = fma(ratio, b.im, b.re);
    return {fma(ratio, a.im, a.re) / denominator, fma(-ratio, a.re, a.im) / denominator};
}

// Use this function instead of T{real}, whose imaginary part NVRTC 13.0 can leave uninitialized.
template <typename T> __device__ inline T make_from_real(RealOf<T> real)
{
    T value{};
    memcpy(&value, &real, sizeof real);
    return value;
}

template <typename R> __device__ inline R get_real(R value) { return value; }
template <typename R> __device__ inline R get_real(Complex<R> value) { return value.re; }

template <typename R> __device__ inline R drop_imaginary_part(R a) { return a; }
template <typename R> __device__ inline Complex<R> drop_imaginary_part(Complex<R> a)
{
    return {a.re, 0};
}

template <typename R> __device__ inline R conjugate(R a) { return a; }
template <typename R> __device__ inline Complex<R> conjugate(Complex<R> a) { return {a.re, -a.im}; }

template <typename T> __device__ inline T conjugate_if(bool condition, T value)
{
    return condition ? conjugate(value) : value;
}

template <typename R> __device__ inline bool is_zero(R a) { return a == 0; }
template <typename R> __device__ inline bool is_zero(Complex<R> a)
{
    return a.re == 0 && a.im == 0;
}

template <typename R> __device__ inline bool has_infinity(R a) { return isinf(a); }
template <typename R> __device__ inline bool has_infinity(Complex<R> a)
{
    return isinf(a.re) || isinf(a.im);
}

template <typename T> __device__ inline bool is_one(T a)
{
    return is_zero(a - make_from_real<T>(1));
}

template <typename T> constexpr bool IS_COMPLEX_TYPE = sizeof(Widened<T>) > sizeof(RealOf<T>);
