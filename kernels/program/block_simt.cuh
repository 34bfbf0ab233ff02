// Block-level gemm tile without tensor cores, for any multiplication and addition. The threads form
// a SIMT_BLOCK_SIZE x SIMT_BLOCK_SIZE grid; each holds short vectors of rows and columns,
// interleaved with those of the other threads.
#pragma once
#include "program/operand_tile.cuh"

struct BlockAccumulator {
    static constexpr int THREAD_ROWS = TILE_ROWS / SIMT_BLOCK_SIZE,
                         THREAD_COLUMNS = TILE_COLUMNS / SIMT_BLOCK_SIZE;
    static constexpr int ELEMENT_BYTES = sizeof(ElementA) > sizeof(ElementB) ? sizeof(ElementA)
                                                                             : sizeof(ElementB);
    static constexpr int TILE_K = ELEMENT_BYTES <= 4 ? 16 : ELEMENT_BYTES <= 16 ? 8 : 4;
    static constexpr int STAGING_PADDING = 0;
    static constexpr int MAX_VECTOR_SIZE = ELEMENT_BYTES <= 4 ? 4 : ELEMENT_BYTES <= 8 ? 2 : 1;
    static constexpr int ROW_VECTOR = THREAD_ROWS < MAX_VECTOR_SIZE ? THREAD_ROWS : MAX_VECTOR_SIZE;
    static constexpr int COLUMN_VECTOR =
        THREAD_COLUMNS / 2 < MAX_VECTOR_SIZE ? THREAD_COLUMNS / 2 : MAX_VECTOR_SIZE;

    using SharedA = SharedTile<ElementA, TILE_ROWS, TILE_K, false>;
    using SharedB = SharedTile<ElementB, TILE_COLUMNS, TILE_K, false>;

    ComputeType sums[THREAD_COLUMNS][THREAD_ROWS];

    static __device__ int get_row(int r)
    {
        return (r / ROW_VECTOR * SIMT_BLOCK_SIZE + threadIdx.x % SIMT_BLOCK_SIZE) * ROW_VECTOR +
               r % ROW_VECTOR;
    }

    static __device__ int get_column(int c)
    {
        return (c / COLUMN_VECTOR * SIMT_BLOCK_SIZE + threadIdx.x / SIMT_BLOCK_SIZE) *
                   COLUMN_VECTOR +
               c % COLUMN_VECTOR;
    }

    __device__ explicit BlockAccumulator(const Scalars &scalars)
    {
        for (auto &column : sums)
            for (ComputeType &sum : column)
                sum = Operation::identity(scalars);
    }

    __device__ void add_outer_product(SharedA &a, SharedB &b, int k, long long index,
                                      const Scalars &scalars)
    {
        ElementA a_values[THREAD_ROWS];
        ElementB b_values[THREAD_COLUMNS];
#pragma unroll
        for (int r = 0; r < THREAD_ROWS; ++r)
            a_values[r] = a.at(get_row(r), k);
#pragma unroll
        for (int c = 0; c < THREAD_COLUMNS; ++c)
            b_values[c] = b.at(get_column(c), k);
#pragma unroll
        for (int c = 0; c < THREAD_COLUMNS; ++c)
#pragma unroll
            for (int r = 0; r < THREAD_ROWS; ++r)
                sums[c][r] =
                    Operation::add_term(sums[c][r], {a_values[r], b_values[c]}, scalars, index);
    }

    // The last k-tile stops at k_count, because no padding value is neutral for every user
    // operation.
    __device__ void accumulate(SharedA &a, SharedB &b, int k_count, long long start,
                               const Scalars &scalars)
    {
        constexpr int UNROLL = 4;
        int k = 0;
#pragma unroll 1
        for (; k + UNROLL <= k_count; k += UNROLL)
#pragma unroll
            for (int i = k; i < k + UNROLL; ++i)
                add_outer_product(a, b, i, start + i, scalars);
#pragma unroll 1
        for (; k < k_count; ++k)
            add_outer_product(a, b, k, start + k, scalars);
    }

    // Stores the first (HALF = 0) or second (HALF = 1) half of the columns in `staged`.
    template <int HALF, typename Staged> __device__ void store_to_shared(Staged &staged) const
    {
#pragma unroll
        for (int c = 0; c < THREAD_COLUMNS / 2; ++c)
#pragma unroll
            for (int r = 0; r < THREAD_ROWS; ++r)
                staged.at(get_row(r), get_column(c)) = sums[HALF * THREAD_COLUMNS / 2 + c][r];
    }
};

#include "program/gemm_epilogue.cuh"
