// Checks the signature of a user function, and calls it with arguments that are passed by address.
// This header is compiled after the user's source, which declares the function's actual types. That
// source may define any macro, so every identifier here has the reblas_ prefix.
#pragma once

struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

// The placeholder type of a function name that the user's source does not declare.
struct reblas_undeclared {
};

// Tags for the expected return or parameter type. The template argument is a cudaDataType_t or
// the type code of a struct.
struct reblas_void;
template <int> struct reblas_value;
template <int> struct reblas_input_pointer;
template <int> struct reblas_const_pointer;
template <int> struct reblas_output_pointer;

template <class reblas_T> struct reblas_type_traits {
    // Must match the encoding of make_struct_type in impl/base/types.c.
    static __device__ constexpr bool reblas_has_code(int reblas_code)
    {
        return __is_class(reblas_T) && reblas_code >> 16 == sizeof(reblas_T) &&
               (reblas_code & 0xffff) >= alignof(reblas_T);
    }
};

#define REBLAS_DEFINE_TYPE_CODE(type, code)                                                        \
    template <> struct reblas_type_traits<type> {                                                  \
        static __device__ constexpr bool reblas_has_code(int reblas_code)                          \
        {                                                                                          \
            return reblas_code == (code) || ((code) == 4 && reblas_code == 0x80008) ||             \
                   ((code) == 5 && reblas_code == 0x100010);                                       \
        }                                                                                          \
    };
REBLAS_DEFINE_TYPE_CODE(void, -1)
REBLAS_DEFINE_TYPE_CODE(float, 0)
REBLAS_DEFINE_TYPE_CODE(double, 1)
REBLAS_DEFINE_TYPE_CODE(__half, 2)
REBLAS_DEFINE_TYPE_CODE(char, 3)
REBLAS_DEFINE_TYPE_CODE(signed char, 3)
REBLAS_DEFINE_TYPE_CODE(float2, 4)
REBLAS_DEFINE_TYPE_CODE(double2, 5)
REBLAS_DEFINE_TYPE_CODE(unsigned char, 8)
REBLAS_DEFINE_TYPE_CODE(int, 10)
REBLAS_DEFINE_TYPE_CODE(unsigned, 12)
REBLAS_DEFINE_TYPE_CODE(__nv_bfloat16, 14)
REBLAS_DEFINE_TYPE_CODE(short, 20)
REBLAS_DEFINE_TYPE_CODE(unsigned short, 22)
REBLAS_DEFINE_TYPE_CODE(long, 24)
REBLAS_DEFINE_TYPE_CODE(long long, 24)
REBLAS_DEFINE_TYPE_CODE(unsigned long, 26)
REBLAS_DEFINE_TYPE_CODE(unsigned long long, 26)
REBLAS_DEFINE_TYPE_CODE(__nv_fp8_e4m3, 28)
REBLAS_DEFINE_TYPE_CODE(__nv_fp8_e5m2, 29)
#undef REBLAS_DEFINE_TYPE_CODE

template <class reblas_T, int reblas_N>
constexpr bool reblas_is_valid_pointee = reblas_type_traits<reblas_T>::reblas_has_code(reblas_N) ||
                                         reblas_type_traits<reblas_T>::reblas_has_code(-1);

template <class reblas_T, class reblas_expected> constexpr bool reblas_is_compatible = false;
template <> constexpr bool reblas_is_compatible<void, reblas_void> = true;
template <class reblas_T, int reblas_N>
constexpr bool reblas_is_compatible<reblas_T, reblas_value<reblas_N>> =
    reblas_type_traits<reblas_T>::reblas_has_code(reblas_N);
template <class reblas_T, int reblas_N>
constexpr bool reblas_is_compatible<const reblas_T &, reblas_value<reblas_N>> =
    reblas_is_compatible<reblas_T, reblas_value<reblas_N>>;
template <class reblas_T, int reblas_N>
constexpr bool reblas_is_compatible<reblas_T &, reblas_value<reblas_N>> = false;
template <class reblas_T, int reblas_N>
constexpr bool reblas_is_compatible<reblas_T *, reblas_output_pointer<reblas_N>> =
    reblas_is_valid_pointee<reblas_T, reblas_N>;
template <class reblas_T, int reblas_N>
constexpr bool reblas_is_compatible<const reblas_T *, reblas_output_pointer<reblas_N>> = false;
template <class reblas_T, int reblas_N>
constexpr bool reblas_is_compatible<const reblas_T *, reblas_const_pointer<reblas_N>> =
    reblas_is_valid_pointee<reblas_T, reblas_N>;
template <class reblas_T, int reblas_N>
constexpr bool reblas_is_compatible<reblas_T *, reblas_input_pointer<reblas_N>> =
    reblas_is_compatible<reblas_T *, reblas_output_pointer<reblas_N>> ||
    reblas_is_compatible<reblas_T *, reblas_const_pointer<reblas_N>>;

template <class reblas_result, class... reblas_expected> struct reblas_signature {
    static __device__ constexpr bool reblas_matches(const void *) { return false; }
    static __device__ constexpr bool reblas_matches(const reblas_undeclared *) { return true; }

    template <class reblas_R, class... reblas_A>
    static __device__ constexpr bool reblas_matches(reblas_R (*)(reblas_A...))
    {
        if constexpr (sizeof...(reblas_A) == sizeof...(reblas_expected))
            return (reblas_is_compatible<reblas_R, reblas_result> && ... &&
                    reblas_is_compatible<reblas_A, reblas_expected>);
        return false;
    }
};

// Converts an address to an argument: a pointer parameter receives the address, and any other
// parameter receives the value at that address.
template <class reblas_T> struct reblas_argument {
    static __device__ reblas_T &reblas_get_argument(void *reblas_address)
    {
        return *(reblas_T *)reblas_address;
    }
};

template <class reblas_T> struct reblas_argument<reblas_T &> : reblas_argument<reblas_T> {
};

template <class reblas_T> struct reblas_argument<reblas_T *> {
    static __device__ reblas_T *reblas_get_argument(void *reblas_address)
    {
        return (reblas_T *)reblas_address;
    }
};

// Calls reblas_function and returns true. Returns false if the function is undeclared or has a
// different number of parameters.
template <class reblas_R, class... reblas_A, class... reblas_P>
__device__ __forceinline__ bool reblas_call(reblas_R (&reblas_function)(reblas_A...),
                                            void *reblas_result, reblas_P... reblas_addresses)
{
    if constexpr (sizeof...(reblas_A) != sizeof...(reblas_P))
        return false;
    else if constexpr (reblas_is_compatible<reblas_R, reblas_void>)
        reblas_function(reblas_argument<reblas_A>::reblas_get_argument(reblas_addresses)...);
    else
        *(reblas_R *)reblas_result =
            reblas_function(reblas_argument<reblas_A>::reblas_get_argument(reblas_addresses)...);
    return true;
}

template <class... reblas_P>
__device__ __forceinline__ bool reblas_call(reblas_undeclared &, reblas_P...)
{
    return false;
}
