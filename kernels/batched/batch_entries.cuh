// Addressing of batch entries, and loading of alpha and beta, for batched gemm and gemv.
#pragma once
#include "common/launch.cuh"
#include "level3/matrix_elements.cuh"

__device__ inline char *get_entry_address(const matrix_argument &matrix,
                                          const batch_addressing &addressing, long long entry)
{
    return addressing.is_pointer_array ? ((char **)matrix.first)[entry] + addressing.stride
                                       : matrix.first + entry * addressing.stride;
}

__device__ inline ComputeType load_batch_scalar(const gemm_batched_argument &batch,
                                                const scalar_argument &scalar)
{
    return batch.has_narrow_scalars ? widen(load_scalar<T>(scalar))
                                    : load_scalar<ComputeType>(scalar);
}
