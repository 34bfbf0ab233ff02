// The exact representation of a float as the sum of three bfloat16 parts.
#pragma once

constexpr int PART_COUNT = 3;

// The smallest subnormal is 2^-149 in FP32 and 2^-133 in bfloat16. After this scaling, no bit of
// any float is lost to underflow. A value that overflows instead makes the product non-finite.
constexpr float OPERAND_SCALE = 0x1p16F;

// Each of parts[i] holds part i of pair.x in its low half and of y_sign * pair.y in its high half.
// Rounding to nearest makes the omitted products of the small parts unbiased.
__device__ inline void split_pair(float2 pair, float y_sign, unsigned (&parts)[PART_COUNT])
{
    float x = __fmul_rn(pair.x, OPERAND_SCALE), y = __fmul_rn(pair.y, y_sign * OPERAND_SCALE);
#pragma unroll
    for (unsigned &part : parts) {
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(part) : "f"(y), "f"(x));
        x -= __uint_as_float(part << 16U);
        y -= __uint_as_float(part & 0xffff0000U);
    }
}
