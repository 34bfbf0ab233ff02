// Copies a block of a symmetric matrix to a general matrix, reading only the stored
// triangle. Each thread block copies one tile through shared memory, so that the accesses coalesce
// on both sides of the diagonal. The block's first row and column are multiples of the tile size.
#pragma once
#include "common/launch.cuh"
#include "include/gemm_tile_arguments.h"
#include "level3/matrix_elements.cuh"

constexpr int SIZE = EXPAND_TILE_SIZE, ELEMENTS_PER_THREAD = SIZE * SIZE / EXPAND_THREADS;

// Calls visit(i, j) for this thread's elements of a tile.
template <typename Visit> __device__ inline void visit_tile(bool is_column_major, Visit visit)
{
#pragma unroll
    for (int iteration = 0; iteration < ELEMENTS_PER_THREAD; ++iteration) {
        const int minor = threadIdx.x % SIZE,
                  major = threadIdx.x / SIZE + iteration * EXPAND_THREADS / SIZE;
        visit(is_column_major ? minor : major, is_column_major ? major : minor);
    }
}

extern "C" __global__ void __launch_bounds__(EXPAND_THREADS, MIN_BLOCKS_PER_SM)
    KERNEL(const expand_symmetric_argument argument)
{
    __shared__ T tile[SIZE][SIZE + 1];
    const int row_tile_count = (argument.row_count + SIZE - 1) / SIZE;
    const int row = blockIdx.x % row_tile_count * SIZE, column = blockIdx.x / row_tile_count * SIZE;
    const int rows_remaining = argument.row_count - row,
              columns_remaining = argument.column_count - column;
    const int source_row = argument.first_row + row, source_column = argument.first_column + column;
    const bool is_mirrored = source_row < source_column;
    wait_for_grid_dependency();
    visit_tile(argument.source.row_stride == sizeof(T), [&](int i, int j) {
        const int stored_row = max(source_row, source_column) + i,
                  stored_column = min(source_row, source_column) + j;
        const bool is_read = stored_row >= stored_column &&
                             (is_mirrored ? j : i) < rows_remaining &&
                             (is_mirrored ? i : j) < columns_remaining;
        tile[i][j] =
            is_read ? get_element(get_address(argument.source, stored_row, stored_column)) : T{};
    });
    __syncthreads();
    visit_tile(true, [&](int i, int j) {
        if (i < rows_remaining && j < columns_remaining)
            get_element(get_address(argument.destination, row + i, column + j)) =
                source_row + i >= source_column + j ? tile[i][j] : tile[j][i];
    });
}
