// The activation functions of cublasLtMatmul's epilogues.
#pragma once
#include "common/numbers.cuh"
#include "include/epilogue_arguments.h"

// 0.5 x (1 + tanh(u)) equals x / (1 + exp(-2 u)), which has no cancellation for negative x.
__device__ inline float apply_gelu(float x)
{
    constexpr float LINEAR = -2 * 0.7978845608028654, CUBIC = LINEAR * 0.044715;
    return __fdividef(x, 1 + __expf(x * fmaf(CUBIC * x, x, LINEAR)));
}

__device__ inline float apply_activation(activation function, float x)
{
    if (function == ACTIVATION_GELU)
        return apply_gelu(x);
    return function == ACTIVATION_RELU && x < 0 ? 0 : x;
}
