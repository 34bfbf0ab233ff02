// Loads alpha or beta for complex routines whose scalars may be real, such as her and herk.
#pragma once
#include "common/launch.cuh"
#include "common/numbers.cuh"

__device__ inline T load_real_or_complex_scalar(const scalar_argument &scalar, bool is_real)
{
    return is_real ? make_from_real<T>(load_scalar<RealOf<T>>(scalar)) : load_scalar<T>(scalar);
}
