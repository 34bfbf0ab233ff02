// Batched gemm for entries that each fit in one warp's tile. A tall-skinny gemm runs as a batch of
// slices. Tiny entries share one 8 x 8 MMA tile: each entry uses a diagonal block, and the
// off-diagonal blocks are discarded.
#pragma once
#include "batched/batch_entries.cuh"
#include "level3/warp_mma.cuh"

constexpr bool IS_SINGLE_MMA_TILE = TILE_ROWS == MMA_SIZE && TILE_COLUMNS == MMA_SIZE;
constexpr int MAX_ENTRIES = MAX_ENTRIES_PER_WARP(TILE_ROWS);

struct alignas(VECTOR_BYTES) Entry {
    char *a, *b, *c;
    int m, n;
};

// Stores the addresses and sizes of the warp's batch entries in `entries`. Entries at index >=
// count get m = n = 0.
__device__ inline void load_entries(Entry *entries, const gemm_batched_argument &batch,
                                    long long first, int count, bool reads_a_and_b)
{
    const gemm_argument &gemm = batch.gemm;
#pragma unroll
    for (int offset = 0; offset < MAX_ENTRIES; offset += WARP_SIZE) {
        const int i = offset + threadIdx.x % WARP_SIZE;
        const bool is_last = first + i == batch.batch_count - 1;
        Entry entry{};
        if (i < count) {
            entry.c = get_entry_address(gemm.c, batch.c, first + i);
            entry.m = is_last ? batch.last_m : gemm.m;
            entry.n = is_last ? batch.last_n : gemm.n;
        }
        if (i < count && reads_a_and_b) {
            entry.a = get_entry_address(gemm.a, batch.a, first + i);
            entry.b = get_entry_address(gemm.b, batch.b, first + i);
        }
        entries[i] = entry;
    }
    __syncwarp();
}

// A lane's row and column within its batch entry. Each lane processes GROUP_SIZE entries at a time.
struct LaneState {
    const gemm_argument &gemm;
    const Entry *entries;
    int entries_per_tile, row,
        column; // `column` is out of range in an off-diagonal block of the MMA tile

    __device__ LaneState(const gemm_batched_argument &batch, const Entry *first) : gemm(batch.gemm)
    {
        const int shift = IS_SINGLE_MMA_TILE ? batch.group_shift : 3,
                  entry_in_tile = get_lane_row() >> shift;
        entries = first + entry_in_tile;
        entries_per_tile = MMA_SIZE >> shift;
        row = get_lane_row() - (entry_in_tile << shift);
        column = 2 * get_lane_k() - (entry_in_tile << shift);
    }

    __device__ void accumulate(WarpAccumulator (&accumulators)[GROUP_SIZE], int start, int k) const
    {
        const matrix_argument &a = gemm.a, &b = gemm.b;
        const int k_index = start + get_lane_k();
        const long long a_offset = row * a.row_stride + k_index * a.column_stride,
                        b_offset = row * b.row_stride + k_index * b.column_stride;
        OperandFragment<TILE_ROWS> a_fragments[GROUP_SIZE];
        OperandFragment<TILE_COLUMNS> b_fragments[GROUP_SIZE];
#pragma unroll
        for (int i = 0; i < GROUP_SIZE; ++i) {
            const Entry entry = entries[i * entries_per_tile];
            a_fragments[i].load(a, entry.a + a_offset, entry.m - row, k - k_index);
            b_fragments[i].load(b, entry.b + b_offset, entry.n - row, k - k_index);
        }
#pragma unroll
        for (int i = 0; i < GROUP_SIZE; ++i)
            accumulators[i].accumulate(a_fragments[i], b_fragments[i], a.conjugated, b.conjugated);
    }

    template <typename Visit> __device__ void visit_outputs(Visit visit) const
    {
        const matrix_argument &c = gemm.c;
        const long long offset = row * c.row_stride + column * c.column_stride;
#pragma unroll
        for (int i = 0; i < GROUP_SIZE; ++i) {
            const Entry entry = entries[i * entries_per_tile];
#pragma unroll
            for (int j = 0; j < WarpAccumulator::LANE_COLUMNS; ++j) {
                const char *address =
                    entry.c + offset + WarpAccumulator::get_column_offset(j) * c.column_stride;
#pragma unroll
                for (int r = 0; r < WarpAccumulator::ROW_GROUPS;
                     ++r, address += MMA_SIZE * c.row_stride)
                    visit(address,
                          r * MMA_SIZE < entry.m - row &&
                              (unsigned)(column + WarpAccumulator::get_column_offset(j)) <
                                  (unsigned)entry.n,
                          i, r, j);
            }
        }
    }

    __device__ void store_outputs(const WarpAccumulator (&accumulators)[GROUP_SIZE],
                                  ComputeType alpha, ComputeType beta) const
    {
        ComputeType values[GROUP_SIZE][WarpAccumulator::LANE_COLUMNS][WarpAccumulator::ROW_GROUPS];
        visit_outputs([&](const char *, bool, int i, int r, int j) {
            values[i][j][r] = alpha * accumulators[i].get_value(r, j);
        });
        if (!is_zero(beta))
            visit_outputs([&](const char *address, bool is_in_bounds, int i, int r, int j) {
                values[i][j][r] = multiply_add(
                    beta, widen(is_in_bounds ? get_element(address) : T{}), values[i][j][r]);
            });
        visit_outputs([&](const char *address, bool is_in_bounds, int i, int r, int j) {
            T value;
            assign(value, values[i][j][r]);
            if (is_in_bounds)
                get_element(address) = value;
        });
    }
};

extern "C" __global__ void __launch_bounds__(GEMM_BATCHED_WARPS *WARP_SIZE, MIN_BLOCKS_PER_SM)
    KERNEL(const gemm_batched_argument batch)
{
    __shared__ Entry entries[GEMM_BATCHED_WARPS][MAX_ENTRIES];
    // The shuffle tells the compiler that `warp` is warp-uniform.
    const int warp = shuffle_from_lane(threadIdx.x / WARP_SIZE, 0);
    const long long first =
        ((long long)blockIdx.x * GEMM_BATCHED_WARPS + warp) * batch.entries_per_warp;
    const int count = min(batch.batch_count - first, (long long)batch.entries_per_warp);
    wait_for_grid_dependency();
    const ComputeType alpha = batch.gemm.k > 0 ? load_batch_scalar(batch, batch.gemm.alpha)
                                               : ComputeType{},
                      beta = load_batch_scalar(batch, batch.gemm.beta);
    if (is_zero(alpha) && is_one(beta))
        return;
    const int k = is_zero(alpha) ? 0 : batch.gemm.k;
    load_entries(entries[warp], batch, first, count, k > 0);
    LaneState lane(batch, entries[warp]);
#pragma unroll 1
    for (int offset = 0; offset < count; offset += GROUP_SIZE * lane.entries_per_tile) {
        WarpAccumulator accumulators[GROUP_SIZE];
        // No loop over k: the launcher selects this tile only if k <= K_UNROLL * MMA_K.
        if constexpr (IS_SINGLE_MMA_TILE && K_UNROLL < MIN_LOOPED_K_UNROLL)
            lane.accumulate(accumulators, 0, k);
        else
#pragma unroll 1
            for (int start = 0; start < k; start += K_UNROLL * MMA_K)
                lane.accumulate(accumulators, start, k);
        lane.store_outputs(accumulators, alpha, beta);
        lane.entries += GROUP_SIZE * lane.entries_per_tile;
    }
}
