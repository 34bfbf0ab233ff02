// Lets a loop's expression read and write arrays of 8-bit and 16-bit floating-point types.
#pragma once
#include "program/user_numbers.cuh"

// A proxy with the layout of T. Reading converts to float, and assignment rounds to T.
template <typename T> struct NarrowElement {
    T stored;

    // Makes `condition ? element : 0` ambiguous; without this constructor, that expression
    // truncates the element to int.
    template <typename Integer, typename = decltype(Integer() % 2)> NarrowElement(Integer) = delete;

    __device__ operator float() const { return widen(stored); }

    __device__ NarrowElement &operator=(float value)
    {
        assign(stored, value);
        return *this;
    }

    __device__ NarrowElement &operator+=(float value) { return *this = *this + value; }
    __device__ NarrowElement &operator-=(float value) { return *this = *this - value; }
    __device__ NarrowElement &operator*=(float value) { return *this = *this * value; }
    __device__ NarrowElement &operator/=(float value) { return *this = *this / value; }
};

// The generated code passes each argument of an expression through widen.
#define DEFINE_ARRAY_WIDENING(T)                                                                   \
    __device__ inline auto widen(T *array) { return (NarrowElement<T> *)array; }                   \
    __device__ inline auto widen(const T *array) { return (const NarrowElement<T> *)array; }
DEFINE_ARRAY_WIDENING(Half)
DEFINE_ARRAY_WIDENING(BFloat16)
DEFINE_ARRAY_WIDENING(E4M3)
DEFINE_ARRAY_WIDENING(E5M2)
#undef DEFINE_ARRAY_WIDENING
