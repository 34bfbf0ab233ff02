// FP64 tensor-core instructions of sm_80 and later, which round like fma. As in the PTX manual,
// g = lane / 4 and t = lane % 4.
#pragma once

// Warp-wide C += A B, for an 8 x 4 A and a 4 x 8 B. Each lane passes a = A(g, t) and b = B(t, g);
// its accumulator holds C(g, 2t) and C(g, 2t + 1).
__device__ inline void mma_m8n8k4(double2 &accumulator, double a, double b)
{
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(accumulator.x), "+d"(accumulator.y)
        : "d"(a), "d"(b));
}

// Like mma_m8n8k4, for a 16 x 4 A. `upper` and a_upper hold row g; `lower` and a_lower hold
// row g + 8.
__device__ inline void mma_m16n8k4(double2 &upper, double2 &lower, double a_upper, double a_lower,
                                   double b)
{
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
        "{%0, %1, %2, %3};"
        : "+d"(upper.x), "+d"(upper.y), "+d"(lower.x), "+d"(lower.y)
        : "d"(a_upper), "d"(a_lower), "d"(b));
#else
    mma_m8n8k4(upper, a_upper, b);
    mma_m8n8k4(lower, a_lower, b);
#endif
}
