/* REBLAS_TYPE_OF(double) is REBLAS_R_64F, and so on: a constant, or a compile-time error. Include
 * reblas.h, not this file. */
#ifndef REBLAS_TYPE_OF_H
#define REBLAS_TYPE_OF_H

/* CUDA's cuComplex, cuDoubleComplex, half and bfloat16, declared without CUDA's headers. */
struct float2;
struct double2;
struct __half;        /* NOLINT(bugprone-reserved-identifier) */
struct __nv_bfloat16; /* NOLINT(bugprone-reserved-identifier) */

#define REBLAS_EACH_C_TYPE(X)                                                                      \
    X(float, REBLAS_R_32F)                                                                         \
    X(double, REBLAS_R_64F)                                                                        \
    X(struct float2, REBLAS_C_32F)                                                                 \
    X(struct double2, REBLAS_C_64F)                                                                \
    X(struct __half, REBLAS_R_16F)                                                                 \
    X(struct __nv_bfloat16, REBLAS_R_16BF)                                                         \
    X(signed char, REBLAS_R_8I)                                                                    \
    X(unsigned char, REBLAS_R_8U)                                                                  \
    X(short, REBLAS_R_16I)                                                                         \
    X(unsigned short, REBLAS_R_16U)                                                                \
    X(int, REBLAS_R_32I)                                                                           \
    X(unsigned, REBLAS_R_32U)                                                                      \
    X(long, REBLAS_R_64I)                                                                          \
    X(unsigned long, REBLAS_R_64U)                                                                 \
    X(long long, REBLAS_R_64I)                                                                     \
    X(unsigned long long, REBLAS_R_64U)

#ifdef __cplusplus
extern "C++" {
#include <complex>

template <typename T> struct reblas_type_of;
template <typename T> struct reblas_type_of<const T> : reblas_type_of<T> {
};
#define REBLAS_SPECIALIZE(T, type)                                                                 \
    template <> struct reblas_type_of<T> {                                                         \
        static const reblas_type value = type;                                                     \
    };
REBLAS_EACH_C_TYPE(REBLAS_SPECIALIZE)
REBLAS_SPECIALIZE(std::complex<float>, REBLAS_C_32F)
REBLAS_SPECIALIZE(std::complex<double>, REBLAS_C_64F)
#undef REBLAS_SPECIALIZE
}
#define REBLAS_TYPE_OF(T) (+reblas_type_of<T>::value)
#else
#define REBLAS_ASSOCIATE(T, type) , const T * : (type) /* NOLINT(bugprone-macro-parentheses) */
#define REBLAS_TYPE_OF(T)                                                                          \
    (__extension__ _Generic((const __typeof__(T) *)0 REBLAS_EACH_C_TYPE(REBLAS_ASSOCIATE)          \
                                REBLAS_ASSOCIATE(float _Complex, REBLAS_C_32F)                     \
                                    REBLAS_ASSOCIATE(double _Complex, REBLAS_C_64F)))
#endif

#endif
