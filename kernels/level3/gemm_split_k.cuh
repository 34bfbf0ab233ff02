// Split-K gemm for small m x n. Each thread block computes one tile of C; its warps process the
// k-tiles round-robin. For large k, split_k blocks share a tile, and a second launch adds their
// partial sums in a fixed order. If k is large and there are few tiles, each block computes every
// tile, so that repeated reads hit its L1 cache. If C aliases an input, a block computes a whole
// column of tiles, and so reads all its inputs before it overwrites them. With IS_SYMM_OR_TRMM,
// only one triangle of A is stored. In a batch, each entry has its own range of blocks.
#pragma once
#include "batched/batch_entries.cuh"
#include "common/real_scalar.cuh"
#include "level3/warp_mma.cuh"

__device__ inline bool is_written(const gemm_split_k_argument &argument, int row, int column)
{
    return !argument.writes_triangle || row >= column;
}

__device__ inline T &get_partial(const gemm_split_k_argument &argument, int i, int j,
                                 int split_index)
{
    return ((T *)argument.partials)[(j * argument.gemm.m + i) * argument.split_k + split_index];
}

// Sets C(i, j) = product + beta * C(i, j). `product` already includes the factor alpha.
__device__ inline void store_output(const gemm_split_k_argument &argument, int i, int j, T alpha,
                                    T product)
{
    const gemm_argument &gemm = argument.gemm;
    const T beta =
        argument.has_beta ? load_real_or_complex_scalar(gemm.beta, argument.has_real_beta) : T{};
    // With alpha == 0 and beta == 1, even a Hermitian diagonal keeps its imaginary part. As in
    // cuBLAS, this early return applies only to scalars in host memory.
    const bool is_c_unchanged = is_zero(alpha) && is_one(beta);
    if (is_c_unchanged && !gemm.alpha.address && !gemm.beta.address)
        return;
    T &c = get_element(get_address(gemm.c, i, j));
    const bool is_real = argument.is_hermitian && i == j;
    const bool skips_beta = is_c_unchanged || (argument.skips_unit_beta && is_one(beta));
    const T scaled_c = is_zero(beta) ? T{}
                       : skips_beta  ? c
                                     : beta * (is_real ? drop_imaginary_part(c) : c);
    const T value = is_zero(alpha) ? scaled_c : scaled_c + product;
    c = is_real ? drop_imaginary_part(value) : value;
}

template <typename Visit>
__device__ inline void visit_fragment(OperandFragment<TILE_ROWS> &fragment, bool is_lower, int row,
                                      int k_index, Visit visit)
{
#pragma unroll
    for (int s = 0; s < K_UNROLL; ++s)
#pragma unroll
        for (int g = 0; g < fragment.GROUPS; ++g) {
            const int i = row + g * MMA_SIZE, l = k_index + s * MMA_K;
            visit(fragment.values[s][g], i, l, (i > l) == is_lower || i == l);
        }
}

// Loads a fragment of A that crosses the diagonal. All loads are issued before the first value is
// used.
__device__ inline void load_diagonal_fragment(OperandFragment<TILE_ROWS> &fragment,
                                              const gemm_split_k_argument &argument, int row,
                                              int k_index)
{
    const gemm_argument &gemm = argument.gemm;
    const bool is_symmetric = argument.structure <= STRUCTURE_HERMITIAN;
    visit_fragment(
        fragment, argument.stores_lower, row, k_index, [&](T &value, int i, int l, bool is_stored) {
            const bool is_read = max(i, l) < (int)gemm.m && (is_stored || is_symmetric) &&
                                 (i != l || argument.structure != STRUCTURE_UNIT_TRIANGULAR);
            value = is_read ? get_element(get_address(gemm.a, is_stored ? i : l, is_stored ? l : i))
                            : T{};
        });
    visit_fragment(
        fragment, argument.stores_lower, row, k_index, [&](T &value, int i, int l, bool is_stored) {
            if (argument.structure == STRUCTURE_HERMITIAN)
                value = i == l ? drop_imaginary_part(value) : conjugate_if(!is_stored, value);
            if (argument.structure == STRUCTURE_UNIT_TRIANGULAR && i == l)
                value = make_from_real<T>(1);
        });
}

// If C has fewer than MMA_SIZE rows and columns, each diagonal block of 2^row_shift rows in the MMA
// tile accumulates a different range of k.
__device__ inline int get_row_shift(const gemm_split_k_argument &argument)
{
    return TILE_ROWS == MMA_SIZE ? argument.row_shift : 3;
}

// IS_B_SAME_AS_A is for a diagonal tile of A A', where one fragment serves as both operands.
template <bool IS_B_SAME_AS_A>
__device__ inline void accumulate_k_tiles(WarpAccumulator &accumulator,
                                          const gemm_split_k_argument &argument, int row,
                                          int column, int split_index, int warp, int warp_count)
{
    const gemm_argument &gemm = argument.gemm;
    const int shift = get_row_shift(argument), lane_row = get_lane_row() & ((1 << shift) - 1);
    const int k_step = MMA_K * MMA_SIZE >> shift, k_tile = K_UNROLL * k_step;
    const int lane_k = (get_lane_row() >> shift) * MMA_K + get_lane_k();
#pragma unroll 1
    for (long long start = (split_index * warp_count + warp) * k_tile; start < gemm.k;
         start += argument.split_k * warp_count * k_tile) {
        const int k_remaining = (int)min(gemm.k - start, (long long)k_tile);
        OperandFragment<TILE_ROWS> a;
        OperandFragment<TILE_COLUMNS> b;
        if (a.VECTOR_SIZE > 1 && argument.is_vectorized && k_remaining == k_tile) {
            const long long k_index = start + lane_k * a.VECTOR_SIZE;
            a.load_vectors(gemm.a, get_address(gemm.a, row + lane_row, k_index),
                           gemm.m - row - lane_row, k_step);
            if (!IS_B_SAME_AS_A)
                b.load_vectors(gemm.b, get_address(gemm.b, column + lane_row, k_index),
                               gemm.n - column - lane_row, k_step);
        } else {
            a.load(gemm.a, get_address(gemm.a, row + lane_row, start + lane_k),
                   gemm.m - row - lane_row, k_remaining - lane_k, k_step);
            if (!IS_B_SAME_AS_A)
                b.load(gemm.b, get_address(gemm.b, column + lane_row, start + lane_k),
                       gemm.n - column - lane_row, k_remaining - lane_k, k_step);
        }
        if constexpr (IS_B_SAME_AS_A)
            memcpy(&b, &a, sizeof b);
        accumulator.accumulate<IS_B_SAME_AS_A>(a, b, gemm.a.conjugated, gemm.b.conjugated);
    }
}

// Only k-tiles that cross the diagonal need a test per element. Any other k-tile is either stored,
// or all zeros (trmm), or the transpose of a stored k-tile (symm).
__device__ inline void accumulate_symm_trmm_k_tiles(WarpAccumulator &accumulator,
                                                    const gemm_split_k_argument &argument, int row,
                                                    int column, int split_index, int warp,
                                                    int warp_count)
{
    constexpr int K_TILE = K_UNROLL * MMA_K;
    const gemm_argument &gemm = argument.gemm;
    const int order = (int)gemm.k, i = row + get_lane_row(), j = column + get_lane_row();
#pragma unroll 1
    for (int start = (split_index * warp_count + warp) * K_TILE; start < order;
         start += argument.split_k * warp_count * K_TILE) {
        const bool is_below = start + K_TILE <= row,
                   crosses_diagonal = !is_below && start < row + TILE_ROWS;
        const bool is_unstored = !crosses_diagonal && is_below != argument.stores_lower;
        if (is_unstored && argument.structure > STRUCTURE_HERMITIAN)
            continue;
        const int k_index = start + get_lane_k();
        OperandFragment<TILE_ROWS> a;
        OperandFragment<TILE_COLUMNS> b;
        b.load(gemm.b, get_address(gemm.b, j, k_index), gemm.n - j, order - k_index);
        if (crosses_diagonal) {
            load_diagonal_fragment(a, argument, i, k_index);
        } else {
            const matrix_argument &original = gemm.a;
            const matrix_argument stored =
                is_unstored
                    ? matrix_argument{original.first, original.column_stride, original.row_stride}
                    : original;
            a.load(stored, get_address(stored, i, k_index), order - i, order - k_index);
        }
        accumulator.accumulate(
            a, b, gemm.a.conjugated != (is_unstored && argument.structure == STRUCTURE_HERMITIAN),
            gemm.b.conjugated);
    }
}

__device__ inline int2 get_tile_origin(const gemm_split_k_argument &argument, int tile)
{
    return {tile % argument.row_tile_count * TILE_ROWS,
            tile / argument.row_tile_count * TILE_COLUMNS};
}

__device__ inline void store_tile(const gemm_split_k_argument &argument, T alpha, int2 origin,
                                  int split_index, const T *warp_tiles, int warp_count)
{
#pragma unroll 1
    for (int element = threadIdx.x; element < TILE_ROWS * TILE_COLUMNS; element += blockDim.x) {
        const int r = element % TILE_ROWS, c = element / TILE_ROWS, i = origin.x + r,
                  j = origin.y + c;
        if (i >= argument.gemm.m || j >= argument.gemm.n)
            continue;
        T total{};
#pragma unroll 1
        for (int diagonal_offset = 0; diagonal_offset < MMA_SIZE;
             diagonal_offset += 1 << get_row_shift(argument))
            total = total + WarpAccumulator::sum_tiles(warp_tiles, warp_count, r + diagonal_offset,
                                                       c + diagonal_offset);
        if (argument.partials)
            get_partial(argument, i, j, split_index) = total;
        else if (is_written(argument, i, j))
            store_output(argument, i, j, alpha, alpha * total);
    }
}

__device__ inline void multiply_tiles(const gemm_split_k_argument &argument, T alpha,
                                      unsigned block)
{
    extern __shared__ uint4 shared_memory[];
    const bool has_multiple_tiles = argument.tiles_per_block > 1;
    const int first = block % argument.group_count * argument.tiles_per_block,
              split_index = block / argument.group_count;
    // The shuffle tells the compiler that block_warp is warp-uniform.
    const int block_warp = shuffle_from_lane(threadIdx.x / WARP_SIZE, 0),
              warp_count = argument.warps_per_tile;
    const int tile_in_block = has_multiple_tiles ? block_warp / warp_count : 0,
              warp = block_warp - tile_in_block * warp_count;
    const int2 origin = get_tile_origin(argument, first + tile_in_block);
    const bool is_required = argument.is_rank2k || is_written(argument, origin.x, origin.y);
    if (!has_multiple_tiles && !is_required)
        return;
    WarpAccumulator accumulator;
    if (!is_zero(alpha) && is_required) {
        if (IS_SYMM_OR_TRMM)
            accumulate_symm_trmm_k_tiles(accumulator, argument, origin.x, origin.y, split_index,
                                         warp, warp_count);
        else if (TILE_ROWS == TILE_COLUMNS && argument.is_b_same_as_a && origin.x == origin.y)
            accumulate_k_tiles<TILE_ROWS == TILE_COLUMNS>(accumulator, argument, origin.x, origin.y,
                                                          split_index, warp, warp_count);
        else
            accumulate_k_tiles<false>(accumulator, argument, origin.x, origin.y, split_index, warp,
                                      warp_count);
    }
    accumulator.store_to_shared((T *)shared_memory);
    __syncthreads();
#pragma unroll 1
    for (int tile = 0; tile < argument.tiles_per_block; ++tile)
        store_tile(
            argument, alpha, has_multiple_tiles ? get_tile_origin(argument, first + tile) : origin,
            split_index, (T *)shared_memory + tile * warp_count * WarpAccumulator::TILE_ELEMENTS,
            warp_count);
}

__device__ inline void reduce_partials(const gemm_split_k_argument &argument, T alpha,
                                       unsigned block)
{
    const int lane_count = 1 << argument.lane_shift, lane = threadIdx.x & (lane_count - 1);
    const int element = (block * blockDim.x + threadIdx.x) >> argument.lane_shift;
    const int i = element % (int)argument.gemm.m, j = element / (int)argument.gemm.m;
    const bool is_required = j < argument.gemm.n && is_written(argument, i, j);
    const auto sum_partials = [&](int row, int column) {
        T total{};
#pragma unroll 8
        for (int split_index = lane; split_index < (is_required ? argument.split_k : 0);
             split_index += lane_count)
            total = total + get_partial(argument, row, column, split_index);
        return alpha * sum_across_lanes(total, lane_count);
    };
    T total = sum_partials(i, j);
    if (argument.is_rank2k)
        total = total + conjugate_if(argument.is_hermitian, sum_partials(j, i));
    if (is_required && lane == 0)
        store_output(argument, i, j, alpha, total);
    __syncthreads();
    if (threadIdx.x == 0)
        release_workspace(argument.release, gridDim.x);
}

// With alpha == 0, the pointer arrays of A and B may be null.
__device__ inline void select_entry(gemm_split_k_argument &argument, unsigned entry, T alpha)
{
    gemm_argument &gemm = argument.gemm;
    if (!is_zero(alpha)) {
        gemm.a.first = get_entry_address(gemm.a, argument.a, entry);
        gemm.b.first = get_entry_address(gemm.b, argument.b, entry);
    }
    gemm.c.first = get_entry_address(gemm.c, argument.c, entry);
    if (argument.partials)
        argument.partials = (T *)argument.partials + entry * gemm.m * gemm.n * argument.split_k;
}

extern "C" __global__ void __launch_bounds__(MAX_SPLIT_K_WARPS(TILE_ROWS) * WARP_SIZE,
                                             MIN_BLOCKS_PER_SM)
    KERNEL(gemm_split_k_argument argument)
{
    wait_for_grid_dependency();
    const T alpha = argument.gemm.k > 0
                        ? load_real_or_complex_scalar(argument.gemm.alpha, argument.has_real_alpha)
                        : T{};
    unsigned block = blockIdx.x;
    if constexpr (!IS_SYMM_OR_TRMM) {
        select_entry(argument, block / argument.blocks_per_entry, alpha);
        block %= argument.blocks_per_entry;
    }
    if (argument.reduces_partials)
        reduce_partials(argument, alpha, block);
    else
        multiply_tiles(argument, alpha, block);
}
