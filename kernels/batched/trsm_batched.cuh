// Batched solves with one small triangular matrix (trsm) or with both triangles of an LU
// factorization (getrs, getri). Each group of LANES_PER_RHS lanes solves one right-hand side at a
// time.
#pragma once
#include "batched/shared_batch.cuh"
#include "common/launch.cuh"
#include "level3/substitution.cuh"

constexpr int LANES_PER_RHS = GROUP_SIZE, LANE_ROWS = TILE_ROWS / LANES_PER_RHS;

__device__ inline void sync_lanes()
{
    if constexpr (LANES_PER_RHS > 1)
        __syncwarp();
}

__device__ inline SharedTriangle<TILE_ROWS> get_triangle(const trsm_batched_argument &trsm,
                                                         int entry)
{
    return {get_shared_pointer<T>(trsm.a.matrices_offset + entry * trsm.a.entry_bytes)};
}

// Stores LAPACK's info: the 1-based index of the first zero on the diagonal, or 0 if there is none.
__device__ inline void store_infos(const trsm_batched_argument &trsm, long long first,
                                   int entry_count)
{
#pragma unroll 1
    for (int entry = threadIdx.x; entry < entry_count; entry += blockDim.x) {
        int info = 0;
#pragma unroll 4
        for (int k = trsm.n - 1; k >= 0; --k)
            info = is_zero(get_triangle(trsm, entry).at(k, k)) ? k + 1 : info;
        trsm.infos[first + entry] = info;
    }
    __syncthreads();
}

__device__ inline void prepare_divisors(const trsm_batched_argument &trsm, int entry_count)
{
#pragma unroll 1
    for (int task = threadIdx.x; task < entry_count * TILE_ROWS; task += blockDim.x)
        if (task % TILE_ROWS < trsm.n)
            get_triangle(trsm, task / TILE_ROWS).prepare_divisor(task % TILE_ROWS);
    __syncthreads();
}

// An out-of-range pivot is clamped to the last row, so that it cannot access another entry's
// memory.
__device__ inline int get_pivot_row(const trsm_batched_argument &trsm, int entry, int k)
{
    return min(get_shared_pointer<unsigned>(trsm.pivots_offset)[entry * trsm.n + k] - 1,
               trsm.n - 1U);
}

__device__ inline void swap_rows(const trsm_batched_argument &trsm, int entry, T *rhs)
{
#pragma unroll 1
    for (int iteration = 0; iteration < trsm.n; ++iteration) {
        const int k = trsm.swaps_rows_last ? trsm.n - 1 - iteration : iteration,
                  row = get_pivot_row(trsm, entry, k);
        const T value = rhs[k];
        rhs[k] = rhs[row];
        rhs[row] = value;
    }
}

// Returns the index of `row` after all row swaps: the position of the 1 in that column of the
// permuted identity.
__device__ inline int get_permuted_row(const trsm_batched_argument &trsm, int entry, int row)
{
#pragma unroll 4
    for (int k = 0; k < (trsm.pivots ? trsm.n : 0); ++k) {
        const int pivot = get_pivot_row(trsm, entry, k);
        row = row == k ? pivot : row == pivot ? k : row;
    }
    return row;
}

template <bool IS_BACKWARD>
__device__ inline void substitute(SharedTriangle<TILE_ROWS> triangle, T (&x)[1][LANE_ROWS], int n,
                                  bool is_unit)
{
    if constexpr (LANES_PER_RHS == 1)
        triangle.solve<IS_BACKWARD>(*(T(*)[TILE_ROWS])x, n, is_unit);
    else
        triangle.solve_across_lanes<IS_BACKWARD>(*(T(*)[1][UNKNOWNS_PER_LANE])x, n, is_unit);
}

// Conjugating the right-hand side before and after the solve is equivalent to conjugating A. Lanes
// with is_active == false still execute the solve, because the shuffles need the whole warp.
__device__ inline void solve_rhs(const trsm_batched_argument &trsm, int entry, int rhs_index,
                                 T alpha, bool is_active)
{
    const int rhs_stride = trsm.is_right_side ? trsm.b.row_bytes : trsm.b.column_bytes;
    T *rhs = get_shared_pointer<T>(trsm.b.matrices_offset + entry * trsm.b.entry_bytes +
                                   rhs_index * rhs_stride);
    const int lane_first = LaneGroup<LANES_PER_RHS>::get_rank() * LANE_ROWS,
              count = is_active ? trsm.n - lane_first : 0;
    const bool swaps_rows = trsm.pivots && is_active && lane_first == 0;
    T x[1][LANE_ROWS];
    if (trsm.inverts) {
        const int unit_row = get_permuted_row(trsm, entry, rhs_index) - lane_first;
#pragma unroll
        for (int i = 0; i < LANE_ROWS; ++i)
            x[0][i] = make_from_real<T>(i == unit_row);
    } else {
        if (swaps_rows && !trsm.swaps_rows_last)
            swap_rows(trsm, entry, rhs);
        sync_lanes();
#pragma unroll
        for (int i = 0; i < LANE_ROWS; ++i)
            x[0][i] = i < count ? conjugate_if(trsm.conjugated, alpha * rhs[lane_first + i]) : T{};
    }
    if (trsm.solves_forward)
        substitute<false>(get_triangle(trsm, entry), x, trsm.n, trsm.is_forward_unit);
    if (trsm.solves_backward)
        substitute<true>(get_triangle(trsm, entry), x, trsm.n, trsm.is_backward_unit);
#pragma unroll
    for (int i = 0; i < LANE_ROWS; ++i)
        if (i < count)
            rhs[lane_first + i] = conjugate_if(trsm.conjugated, x[0][i]);
    sync_lanes();
    if (swaps_rows && trsm.swaps_rows_last)
        swap_rows(trsm, entry, rhs);
}

extern "C" __global__ void __launch_bounds__(MAX_SHARED_BATCH_THREADS, MIN_BLOCKS_PER_SM)
    KERNEL(const trsm_batched_argument trsm)
{
    const int slice = blockIdx.x % trsm.slice_count, n = trsm.n;
    const long long first = (long long)(blockIdx.x / trsm.slice_count) * trsm.entries_per_block;
    const int entry_count = min(trsm.batch_count - first, (long long)trsm.entries_per_block);
    const int nrhs =
        slice == trsm.slice_count - 1 ? trsm.last_slice_nrhs : trsm.rhs_per_block.value;
    const int rows = trsm.is_right_side ? nrhs : n, columns = trsm.is_right_side ? n : nrhs;
    wait_for_grid_dependency();
    const T alpha = load_scalar<T>(trsm.alpha);
    load_matrix_pointers(trsm.b, first, entry_count, slice * trsm.slice_stride);
    if (is_zero(alpha)) {
        __syncthreads();
        visit_elements(trsm.b, entry_count, rows, columns, [](T *, T *global) { *global = T{}; });
        return;
    }
    load_matrix_pointers(trsm.a, first, entry_count);
#pragma unroll 1
    for (int i = threadIdx.x; trsm.pivots && i < entry_count * n; i += blockDim.x)
        cp_async(get_shared_pointer<int>(trsm.pivots_offset) + i, trsm.pivots + first * n + i);
    __syncthreads();
    load_matrices_async(trsm.a, entry_count, n, n);
    if (!trsm.inverts)
        load_matrices_async(trsm.b, entry_count, rows, columns);
    cp_async_wait_and_sync();
    if (trsm.inverts)
        store_infos(trsm, first, entry_count);
    if (!trsm.is_forward_unit || !trsm.is_backward_unit)
        prepare_divisors(trsm, entry_count);
    const int task_count = entry_count * trsm.rhs_per_block.value;
#pragma unroll 1
    for (int task = LaneGroup<LANES_PER_RHS>::get_group_index(); __any_sync(~0U, task < task_count);
         task += blockDim.x / LANES_PER_RHS) {
        int rhs_index = min(task, task_count - 1);
        const int entry = divide_in_place(rhs_index, trsm.rhs_per_block);
        solve_rhs(trsm, entry, rhs_index, alpha, task < task_count && rhs_index < nrhs);
    }
    __syncthreads();
    store_matrices(trsm.b, entry_count, rows, columns);
}
