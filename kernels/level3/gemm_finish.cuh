// The last kernel of a gemm whose float product is in a workspace. Applies alpha, beta and the
// epilogue, so that D is rounded to its type only once. Each thread computes TILE_COLUMNS adjacent
// elements of one row.
#pragma once
#include "level3/gemm_output.cuh"

struct AdjacentColumns {
    static constexpr __device__ int get_column_offset(int c) { return c; }
};

extern "C" __global__ void __launch_bounds__(GEMM_FINISH_THREADS, MIN_BLOCKS_PER_SM)
    KERNEL(const gemm_finish_argument argument)
{
    const gemm_output &output = argument.output;
    const unsigned entry = blockIdx.x / argument.blocks_per_entry,
                   index =
                       blockIdx.x % argument.blocks_per_entry * GEMM_FINISH_THREADS + threadIdx.x;
    OutputFragment<1, TILE_COLUMNS, AdjacentColumns> fragment(
        output, index % (unsigned)output.m, index / (unsigned)output.m * TILE_COLUMNS);
    wait_for_grid_dependency();
    const float alpha = load_output_scalar(output, output.alpha);
    if (!is_zero(alpha))
        fragment.visit_elements<float>(get_entry_matrix(argument.product, entry),
                                       [](float &value, float &product) { value = product; });
    fragment.store(output, entry, alpha);
}
