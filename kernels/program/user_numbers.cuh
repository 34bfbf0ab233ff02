// Element types that only user programs support, type conversions, and the complex arithmetic that
// user expressions can use.
#pragma once
#include "common/numbers.cuh"

#include <math.h>

template <int BYTES> struct Word {
    using Type = unsigned long long;
};
template <> struct Word<1> {
    using Type = unsigned char;
};
template <> struct Word<2> {
    using Type = unsigned short;
};
template <> struct Word<4> {
    using Type = unsigned;
};

// An opaque struct. CODE holds the size in its high 16 bits and the alignment in its low 16 bits.
// The struct consists of the widest words that the alignment allows, so that it stays in registers.
template <int CODE> struct alignas(CODE & 0xffff) Struct {
    using Type = typename Word<(CODE & 0xffff)>::Type;
    Type word[(CODE >> 16) / sizeof(Type)];
};

template <int FRACTION_BITS> struct Float8 {
    unsigned char bits;
};

using E4M3 = Float8<3>;
using E5M2 = Float8<2>;

// Software conversion for GPUs before sm_89. Like cvt.rn.satfinite, it rounds to nearest even and
// saturates.
template <int FRACTION_BITS> __device__ inline unsigned char encode_float8(float value)
{
    constexpr int BIAS = FRACTION_BITS == 3 ? 7 : 15;
    const float clamped = fminf(fabsf(value), FRACTION_BITS == 3 ? 448 : 57344);
    const int exponent = max((int)(__float_as_uint(clamped) >> 23U) - 127, 1 - BIAS);
    const int significand =
        __float2int_rn(clamped * __int_as_float((127 + FRACTION_BITS - exponent) << 23));
    const int bits = ((exponent + BIAS - 1) << FRACTION_BITS) + significand;
    return isnan(value) ? 0x7f : bits | (__float_as_uint(value) >> 24U & 0x80U);
}

__device__ inline float decode_e4m3(unsigned bits)
{
    const Half shifted{(unsigned short)((bits & 0x80U) << 8U | (bits & 0x7fU) << 7U)};
    return (bits & 0x7fU) == 0x7fU ? NAN : 256 * widen(shifted);
}

__device__ inline float widen(E5M2 value)
{
    return widen(Half{(unsigned short)(value.bits << 8U)});
}

__device__ inline float widen(E4M3 value)
{
#if __CUDA_ARCH__ >= 890
    unsigned pair;
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"((unsigned short)value.bits));
    return widen(Half{(unsigned short)pair});
#else
    return decode_e4m3(value.bits);
#endif
}

template <int FRACTION_BITS> __device__ inline void assign(Float8<FRACTION_BITS> &to, float from)
{
#if __CUDA_ARCH__ >= 890
    unsigned short pair;
    if constexpr (FRACTION_BITS == 3)
        asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(from));
    else
        asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(from));
    to.bits = pair;
#else
    to.bits = encode_float8<FRACTION_BITS>(from);
#endif
}

// Conversion from a complex type to a real type does not compile, because it would discard the
// imaginary part.
template <typename To, typename From> __device__ inline void convert(To &to, From from)
{
    assign(to, static_cast<Widened<To>>(widen(from)));
}

template <typename R, typename From> __device__ inline void convert(Complex<R> &to, From from)
{
    to = {static_cast<R>(widen(from)), 0};
}

template <typename R, typename S> __device__ inline void convert(Complex<R> &to, Complex<S> from)
{
    to = {(R)from.re, (R)from.im};
}

template <typename To, typename From> __device__ inline To convert_to(From from)
{
    To to;
    convert(to, from);
    return to;
}

// convert_into(a, b)(x, y) converts x into a and y into b. The second argument list is the user's
// comma-separated expression.
template <typename... To> struct Outputs {
    void *addresses[sizeof...(To)];

    __device__ explicit Outputs(To &...to) : addresses{&to...} {}

    template <typename... From> __device__ void operator()(From... from) const
    {
        static_assert(sizeof...(To) == sizeof...(From),
                      "the expression needs a value for each output");
        int output = 0;
        (convert(*(To *)addresses[output++], from), ...);
    }
};

template <typename... To> __device__ inline auto convert_into(To &...to)
{
    return Outputs<To...>(to...);
}

template <typename R> __device__ inline R real(Complex<R> a) { return a.re; }
template <typename R> __device__ inline R imag(Complex<R> a) { return a.im; }
template <typename R> __device__ inline R norm(Complex<R> a)
{
    return fma(a.re, a.re, a.im * a.im);
}
template <typename R> __device__ inline R abs(Complex<R> a) { return hypot(a.re, a.im); }
template <typename R> __device__ inline Complex<R> conj(Complex<R> a) { return conjugate(a); }

template <typename R, typename S> __device__ inline auto make_complex(R re, S im)
{
    using Real = decltype(re + im + 0.0F);
    return Complex<Real>{(Real)re, (Real)im};
}

// A real operand is converted to the precision of the complex operand.
#define DEFINE_MIXED_REAL_OPERATOR(operation, left, right)                                         \
    template <typename R> __device__ inline Complex<R> operator operation(left a, right b)         \
    {                                                                                              \
        return convert_to<Complex<R>>(a) operation convert_to<Complex<R>>(b);                      \
    }
DEFINE_MIXED_REAL_OPERATOR(+, Complex<R>, RealOf<R>)
DEFINE_MIXED_REAL_OPERATOR(+, RealOf<R>, Complex<R>)
DEFINE_MIXED_REAL_OPERATOR(-, Complex<R>, RealOf<R>)
DEFINE_MIXED_REAL_OPERATOR(-, RealOf<R>, Complex<R>)
DEFINE_MIXED_REAL_OPERATOR(/, RealOf<R>, Complex<R>)
#undef DEFINE_MIXED_REAL_OPERATOR

#define DEFINE_MIXED_PRECISION_OPERATOR(operation)                                                 \
    template <typename R, typename S>                                                              \
    __device__ inline Complex<double> operator operation(Complex<R> a, Complex<S> b)               \
    {                                                                                              \
        return convert_to<Complex<double>>(a) operation convert_to<Complex<double>>(b);            \
    }
DEFINE_MIXED_PRECISION_OPERATOR(+)
DEFINE_MIXED_PRECISION_OPERATOR(-)
DEFINE_MIXED_PRECISION_OPERATOR(*)
DEFINE_MIXED_PRECISION_OPERATOR(/)
#undef DEFINE_MIXED_PRECISION_OPERATOR

template <typename R> __device__ inline Complex<R> operator*(Complex<R> a, RealOf<R> b)
{
    return b * a;
}

template <typename R> __device__ inline Complex<R> operator/(Complex<R> a, RealOf<R> b)
{
    return {a.re / b, a.im / b};
}
