// PTX operations that CUDA C++ lacks or names separately for each type, and CUDA's vector types by
// element type and length. For NVRTC and nvcc, with C++17 or later. The PTX ISA manual defines the
// corner cases.
#pragma once

namespace reblas
{

// vector<float, 4> is float4. Lengths go from 1 to 4.
template <typename T, int LENGTH> struct vector_type;
template <typename T, int LENGTH> using vector = typename vector_type<T, LENGTH>::type;

#define REBLAS_VECTOR(T, LENGTH, name)                                                             \
    template <> struct vector_type<T, LENGTH> {                                                    \
        using type = name;                                                                         \
    };
#define REBLAS_VECTORS(T, stem, length4_suffix)                                                    \
    REBLAS_VECTOR(T, 1, stem##1)                                                                   \
    REBLAS_VECTOR(T, 2, stem##2)                                                                   \
    REBLAS_VECTOR(T, 3, stem##3) REBLAS_VECTOR(T, 4, stem##length4_suffix)
REBLAS_VECTORS(char, char, 4)
REBLAS_VECTORS(signed char, char, 4)
REBLAS_VECTORS(unsigned char, uchar, 4)
REBLAS_VECTORS(short, short, 4)
REBLAS_VECTORS(unsigned short, ushort, 4)
REBLAS_VECTORS(int, int, 4)
REBLAS_VECTORS(unsigned, uint, 4)
REBLAS_VECTORS(float, float, 4)
// CUDA 13 renamed the 32-byte vectors.
#if __CUDACC_VER_MAJOR__ >= 13
#define REBLAS_WIDE_VECTORS(T, stem) REBLAS_VECTORS(T, stem, 4_16a)
#else
#define REBLAS_WIDE_VECTORS(T, stem) REBLAS_VECTORS(T, stem, 4)
#endif
REBLAS_WIDE_VECTORS(long, long)
REBLAS_WIDE_VECTORS(unsigned long, ulong)
REBLAS_WIDE_VECTORS(long long, longlong)
REBLAS_WIDE_VECTORS(unsigned long long, ulonglong)
REBLAS_WIDE_VECTORS(double, double)
#undef REBLAS_WIDE_VECTORS
#undef REBLAS_VECTORS
#undef REBLAS_VECTOR

namespace ptx
{

// Aborts the kernel with an error.
__device__ inline void trap() { asm volatile("trap;"); }
// Terminates the calling thread.
__device__ inline void exit() { asm volatile("exit;" ::: "memory"); }

#define REBLAS_SPACE_TEST(name, space)                                                             \
    __device__ inline bool name(const volatile void *pointer)                                      \
    {                                                                                              \
        unsigned is_in_space;                                                                      \
        asm("{ .reg .pred p; isspacep." space " p, %1; selp.u32 %0, 1, 0, p; }"                    \
            : "=r"(is_in_space)                                                                    \
            : "l"(pointer));                                                                       \
        return is_in_space;                                                                        \
    }
REBLAS_SPACE_TEST(is_global, "global")
REBLAS_SPACE_TEST(is_shared, "shared")
REBLAS_SPACE_TEST(is_constant, "const")
REBLAS_SPACE_TEST(is_local, "local")
#undef REBLAS_SPACE_TEST

#define REBLAS_REGISTER(T, name, type, constraint, register_name)                                  \
    __device__ inline T name()                                                                     \
    {                                                                                              \
        T value;                                                                                   \
        asm volatile("mov." type " %0, %%" register_name ";" : "=" constraint(value));             \
        return value;                                                                              \
    }
REBLAS_REGISTER(unsigned, lane_id, "u32", "r", "laneid")
REBLAS_REGISTER(unsigned, lane_mask_eq, "u32", "r", "lanemask_eq")
REBLAS_REGISTER(unsigned, lane_mask_lt, "u32", "r", "lanemask_lt")
REBLAS_REGISTER(unsigned, lane_mask_le, "u32", "r", "lanemask_le")
REBLAS_REGISTER(unsigned, lane_mask_gt, "u32", "r", "lanemask_gt")
REBLAS_REGISTER(unsigned, lane_mask_ge, "u32", "r", "lanemask_ge")
REBLAS_REGISTER(unsigned, sm_id, "u32", "r", "smid")
REBLAS_REGISTER(unsigned, sm_id_count, "u32", "r", "nsmid")
REBLAS_REGISTER(unsigned long long, grid_id, "u64", "l", "gridid")
REBLAS_REGISTER(unsigned, clock32, "u32", "r", "clock")
REBLAS_REGISTER(unsigned long long, clock64, "u64", "l", "clock64")
REBLAS_REGISTER(unsigned long long, global_timer, "u64", "l", "globaltimer") // nanoseconds
REBLAS_REGISTER(unsigned, dynamic_shared_bytes, "u32", "r", "dynamic_smem_size")
REBLAS_REGISTER(unsigned, total_shared_bytes, "u32", "r", "total_smem_size")
#undef REBLAS_REGISTER

// The % operator makes this a compile error for a non-integer T.
template <typename T> constexpr bool is_signed = T(-1) < T(1) % T(2);

// Expands to EMIT(PTX type name, asm constraint) for an integer T of 32 or 64 bits.
#define REBLAS_FOR_WORD(EMIT)                                                                      \
    static_assert(sizeof(T) == 4 || sizeof(T) == 8, "takes integers of 32 or 64 bits");            \
    if constexpr (sizeof(T) == 4 && is_signed<T>)                                                  \
        EMIT("s32", "r");                                                                          \
    else if constexpr (sizeof(T) == 4)                                                             \
        EMIT("u32", "r");                                                                          \
    else if constexpr (is_signed<T>)                                                               \
        EMIT("s64", "l");                                                                          \
    else                                                                                           \
        EMIT("u64", "l")

// Returns the index of the highest bit that is not a sign bit, or 0xffffffff if there is none.
template <typename T> __device__ inline unsigned bfind(T value)
{
    unsigned bit_index;
#define REBLAS_EMIT(type, in) asm("bfind." type " %0, %1;" : "=r"(bit_index) : in(value))
    REBLAS_FOR_WORD(REBLAS_EMIT);
#undef REBLAS_EMIT
    return bit_index;
}

// Extracts `length` bits of `value` from bit `start`, sign-extended if T is signed.
template <typename T> __device__ inline T bfe(T value, unsigned start, unsigned length)
{
#define REBLAS_EMIT(type, in)                                                                      \
    asm("bfe." type " %0, %0, %1, %2;" : "+" in(value) : "r"(start), "r"(length))
    REBLAS_FOR_WORD(REBLAS_EMIT);
#undef REBLAS_EMIT
    return value;
}

// Returns `base` with `length` bits from bit `start` replaced by the low bits of `field`.
template <typename T> __device__ inline T bfi(T field, T base, unsigned start, unsigned length)
{
    if constexpr (sizeof(T) == 4)
        asm("bfi.b32 %0, %1, %0, %2, %3;" : "+r"(base) : "r"(field), "r"(start), "r"(length));
    else
        asm("bfi.b64 %0, %1, %0, %2, %3;" : "+l"(base) : "l"(field), "r"(start), "r"(length));
    return base;
}

// Returns |a - b| + sum, for integers of 16, 32 or 64 bits.
template <typename T> __device__ inline T sad(T a, T b, T sum)
{
#define REBLAS_EMIT(type, in) asm("sad." type " %0, %1, %2, %0;" : "+" in(sum) : in(a), in(b))
    if constexpr (sizeof(T) == 2 && is_signed<T>) {
        REBLAS_EMIT("s16", "h");
    } else if constexpr (sizeof(T) == 2) {
        REBLAS_EMIT("u16", "h");
    } else {
        REBLAS_FOR_WORD(REBLAS_EMIT);
    }
#undef REBLAS_EMIT
    return sum;
}
#undef REBLAS_FOR_WORD

// Selects four of the eight bytes of the 32-bit integers `low` and `high`.
#define REBLAS_PERMUTE(name, mode)                                                                 \
    template <typename T> __device__ inline T name(T low, T high, unsigned selector)               \
    {                                                                                              \
        asm("prmt.b32" mode " %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(selector));            \
        return low;                                                                                \
    }
REBLAS_PERMUTE(prmt, "")
REBLAS_PERMUTE(prmt_f4e, ".f4e")
REBLAS_PERMUTE(prmt_b4e, ".b4e")
REBLAS_PERMUTE(prmt_rc8, ".rc8")
REBLAS_PERMUTE(prmt_ecl, ".ecl")
REBLAS_PERMUTE(prmt_ecr, ".ecr")
REBLAS_PERMUTE(prmt_rc16, ".rc16")
#undef REBLAS_PERMUTE

// Shifts a 32-bit `value` by up to 32 bits, then returns the sum, minimum or maximum of the result
// and `other`. The comparison includes the bits that were shifted out to the left.
#define REBLAS_SHIFT(shift, operation)                                                             \
    template <typename T>                                                                          \
    __device__ inline T shift##_##operation(T value, unsigned bit_count, T other)                  \
    {                                                                                              \
        if constexpr (is_signed<T>)                                                                \
            asm(#shift ".s32.s32.u32.clamp." #operation " %0, %0, %1, %2;"                         \
                : "+r"(value)                                                                      \
                : "r"(bit_count), "r"(other));                                                     \
        else                                                                                       \
            asm(#shift ".u32.u32.u32.clamp." #operation " %0, %0, %1, %2;"                         \
                : "+r"(value)                                                                      \
                : "r"(bit_count), "r"(other));                                                     \
        return value;                                                                              \
    }
REBLAS_SHIFT(vshl, add)
REBLAS_SHIFT(vshl, min)
REBLAS_SHIFT(vshl, max)
REBLAS_SHIFT(vshr, add)
REBLAS_SHIFT(vshr, min)
REBLAS_SHIFT(vshr, max)
#undef REBLAS_SHIFT

} // namespace ptx
} // namespace reblas
