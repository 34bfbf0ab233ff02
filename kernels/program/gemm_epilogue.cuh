// Gemm with a user-defined epilogue; each block computes one tile of C. The including file defines
// BlockAccumulator. The iteration space's axes are the rows of C, its columns and the batch; its
// arrays are C and the epilogue's other arrays. Bits 0 and 1 of TRANSPOSED_MASK are set if A and B,
// respectively, are contiguous in k.
#pragma once
#include "program/iteration_space.cuh"
#include "program/operand_tile.cuh"

// The accumulators are staged in shared memory, half a tile at a time. The epilogue is thus
// compiled once, independently of the register layout, and its loads and stores coalesce.
using Staged =
    SharedTile<ComputeType, TILE_ROWS, TILE_COLUMNS / 2, false, BlockAccumulator::STAGING_PADDING>;

union Shared {
    struct {
        BlockAccumulator::SharedA a[2];
        BlockAccumulator::SharedB b[2];
    } operands;
    Staged staged;
};

__device__ inline void run_epilogue(Staged &staged, const IterationSpace &space,
                                    const Scalars &scalars, const Offsets &origin, Index rows,
                                    Index columns)
{
    constexpr int UNROLL = 2;
    constexpr int THREADS_PER_COLUMN = TILE_ROWS / VECTOR_WIDTH,
                  COLUMN_STRIDE = TENSOR_THREADS / THREADS_PER_COLUMN;
    const int row = threadIdx.x % THREADS_PER_COLUMN * VECTOR_WIDTH;
    if (row >= rows)
        return;
    const int end = min(columns, (Index)TILE_COLUMNS / 2);
    const auto make_indexer = [&](int column) {
        const Offsets offsets = origin.advance_along(space.axes[0], row)
                                    .advance_along(space.axes[1], min(column, end - 1));
        return [offsets, &space](int i) { return offsets.advance_along(space.axes[0], i); };
    };
#pragma unroll 1
    for (int first = threadIdx.x / THREADS_PER_COLUMN; first < end; first += UNROLL * COLUMN_STRIDE)
        process_vectors<LAYOUT_ALIGNED, UNROLL>(
            space, scalars, [&](int p) { return make_indexer(first + p * COLUMN_STRIDE); },
            [&](int p) { return p == 0 || first + p * COLUMN_STRIDE < end; },
            [&](int p, Element &element, int i, Coordinates coordinates) {
                Operation::apply_epilogue(staged.at(row + i, first + p * COLUMN_STRIDE), element,
                                          scalars, coordinates.index, coordinates.row,
                                          coordinates.column);
            });
}

extern "C" __global__ void __launch_bounds__(TENSOR_THREADS, 2)
    KERNEL(const gemm_epilogue_argument gemm, const IterationSpace space,
           const ScalarArguments arguments)
{
    constexpr int TILE_K = BlockAccumulator::TILE_K;
    __shared__ Shared shared;
    wait_for_grid_dependency();
    const Scalars scalars = load_scalars(arguments);
    const unsigned tile_column_index = blockIdx.x / gemm.tiles.row_count,
                   entry = tile_column_index / gemm.tiles.column_count;
    const Index row = (Index)(blockIdx.x % gemm.tiles.row_count) * TILE_ROWS;
    const Index column = (Index)(tile_column_index % gemm.tiles.column_count) * TILE_COLUMNS;
    const Index m = space.axes[0].extent, n = space.axes[1].extent;
    OperandTileLoader<ElementA, TILE_ROWS, TILE_K, (TRANSPOSED_MASK & 1) != 0,
                      HAS_VECTORIZED_OPERANDS>
        a(gemm.a, entry, row, m);
    OperandTileLoader<ElementB, TILE_COLUMNS, TILE_K, (TRANSPOSED_MASK & 2) != 0,
                      HAS_VECTORIZED_OPERANDS>
        b(gemm.b, entry, column, n);
    BlockAccumulator accumulator(scalars);

    // Double buffering: the next k-tile is loaded while the current one is multiplied.
    const long long k = Operation::skips_product(scalars) ? 0 : gemm.k;
    const auto get_k_count = [k](long long start) {
        return (int)min(k - start, (long long)TILE_K);
    };
    a.load(get_k_count(0));
    b.load(get_k_count(0));
    int buffer = 0;
#pragma unroll 1
    for (long long start = 0; start < k; start += TILE_K, buffer ^= 1) {
        a.store(shared.operands.a[buffer], scalars.run.conjugates_a);
        b.store(shared.operands.b[buffer], scalars.run.conjugates_b);
        __syncthreads();
        a.load(get_k_count(start + TILE_K));
        b.load(get_k_count(start + TILE_K));
        accumulator.accumulate(shared.operands.a[buffer], shared.operands.b[buffer],
                               get_k_count(start), start, scalars);
    }

    const Offsets origin =
        Offsets{}.advance_along(space.axes[0], row).advance_along(space.axes[2], entry);
#pragma unroll 1
    for (Index first = column; first < min(column + TILE_COLUMNS, n); first += TILE_COLUMNS / 2) {
        __syncthreads();
        if (first == column)
            accumulator.store_to_shared<0>(shared.staged);
        else
            accumulator.store_to_shared<1>(shared.staged);
        __syncthreads();
        run_epilogue(shared.staged, space, scalars, origin.advance_along(space.axes[1], first),
                     m - row, n - first);
    }
}
