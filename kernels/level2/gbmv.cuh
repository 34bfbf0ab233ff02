// Banded matrix-vector multiplication (gbmv, sbmv, hbmv, tbmv). Each block computes a contiguous
// range of outputs and streams the columns that contribute to it through shared memory, one chunk
// at a time. A chunk's window is the set of rows that its columns span. After each chunk, the
// window's first chunk_columns rows are complete; the partial sums of the remaining rows carry over
// to the next chunk.
#pragma once
#include "common/async_copy.cuh"
#include "level2/gemv_common.cuh"

extern __shared__ T shared[];

struct Chunk {
    const gbmv_argument &band;
    const gemv_argument &gemv;
    int pitch, window_rows;
    int old_outputs, column_sums, x, carried_sums; // shared-memory offsets, in elements
    long long first_row;                           // matrix row at which the window starts
    int first_output;            // the block's first output, relative to the window
    Range columns, inputs, rows; // valid indices; inputs and rows are relative to the window
    Range output_columns, output_rows;

    // Constructs the block's first chunk.
    __device__ explicit Chunk(const gbmv_argument &argument)
        : band(argument), gemv(argument.gemv), pitch(band.band_height | 1),
          window_rows(band.chunk_columns + band.band_height - 1),
          old_outputs(band.chunk_columns * pitch), column_sums(old_outputs + band.chunk_columns),
          x(column_sums + band.chunk_columns), carried_sums(x + window_rows),
          first_row((long long)blockIdx.x * band.outputs_per_block - band.halo_columns -
                    band.diagonal_index),
          first_output(band.halo_columns + band.diagonal_index),
          columns(get_valid_range(first_row + band.diagonal_index, gemv.a.columns)),
          inputs(get_valid_range(first_row, gemv.input_count)),
          rows(get_valid_range(first_row, gemv.a.rows)), output_columns(0, 0),
          output_rows(first_output, min(first_output + band.outputs_per_block,
                                        get_valid_range(first_row, gemv.output_count).end))
    {
        if (gemv.sums_columns)
            output_columns = Range(output_rows.first - band.diagonal_index,
                                   output_rows.end - band.diagonal_index);
    }

    static __device__ Range get_valid_range(long long origin, long long count)
    {
        return Range(-origin, count - origin, 1 << 30);
    }

    // Returns the chunk that starts column_offset columns after this chunk.
    __device__ Chunk get_chunk_at(int column_offset) const
    {
        Chunk next = *this;
        next.first_row += column_offset;
        next.first_output -= column_offset;
        next.columns = columns.relative_to(column_offset, band.chunk_columns);
        next.output_columns = output_columns.relative_to(column_offset, band.chunk_columns);
        next.inputs = inputs.relative_to(column_offset, window_rows);
        next.rows = rows.relative_to(column_offset, window_rows);
        next.output_rows = output_rows.relative_to(column_offset, window_rows);
        return next;
    }

    // `first` points to the source element for range.first.
    static __device__ void copy_range(int to, Range range, const T *first, long long stride)
    {
        first += threadIdx.x * stride;
#pragma unroll 1
        for (int w = range.first + threadIdx.x; w < range.end;
             w += LEVEL2_THREADS, advance_pointer(first, stride * LEVEL2_THREADS * ELEMENT_BYTES))
            cp_async(shared + to + w, first);
    }

    __device__ void copy_vector(int to, Range range, const vector_argument &vector) const
    {
        copy_range(to, range, get_address(vector, first_row + range.first), vector.stride);
    }

    __device__ void copy_inputs() const
    {
        copy_vector(x, band.halo ? output_rows : inputs, gemv.x);
        const int halo_width = band.band_height - 1;
#pragma unroll 1
        for (int is_trailing = 0; band.halo && is_trailing < 2; ++is_trailing) {
            const int start = first_output + (is_trailing ? band.outputs_per_block : -halo_width);
            const Range halo_range(max(start, inputs.first), min(start + halo_width, inputs.end));
            copy_range(x, halo_range,
                       (const T *)band.halo + (2LL * blockIdx.x + is_trailing) * halo_width +
                           (halo_range.first - start),
                       1);
        }
    }

    __device__ const T *get_element_address(int c, int band_index) const
    {
        return (const T *)gemv.a.base - band.diagonal_index +
               (first_row + band.diagonal_index + c) * (gemv.a.pitch + 1) + band_index;
    }

    // Each warp copies one column at a time. For a halo column, it copies only this block's output
    // rows.
    __device__ void copy_by_columns() const
    {
        constexpr int UNROLL = 4;
        const Range halo_column_rows = gemv.sums_rows ? output_rows : Range(0, 0);
#pragma unroll 1
        for (int c = columns.first + threadIdx.x / WARP_SIZE; c < columns.end; c += LEVEL2_WARPS) {
            const Range required_rows = output_columns.contains(c) ? rows : halo_column_rows;
            const int first =
                max(band.load_begin, required_rows.first - c) + threadIdx.x % WARP_SIZE;
            const T *from = get_element_address(c, first);
            T *to = shared + c * pitch + first;
#pragma unroll 1
            for (int remaining =
                     min(band.load_begin + band.load_count, required_rows.end - c) - first;
                 remaining > 0; remaining -= UNROLL * WARP_SIZE, from += UNROLL * WARP_SIZE,
                     to += UNROLL * WARP_SIZE)
#pragma unroll
                for (int i = 0; i < UNROLL * WARP_SIZE; i += WARP_SIZE)
                    if (i < remaining)
                        cp_async(to + i, from + i);
        }
    }

    // Consecutive threads copy consecutive elements of the band storage.
    template <bool HAS_ALL_ROWS> __device__ void copy_in_storage_order() const
    {
        const int count = band.load_count, end = band.load_begin + count;
        const int column_increment = LEVEL2_THREADS * band.load_count_reciprocal >> 16U,
                  index_increment = LEVEL2_THREADS - column_increment * count;
        const int thread_column = threadIdx.x * band.load_count_reciprocal >> 16U;
        const long long lda = gemv.a.pitch + 1,
                        stride = (column_increment * lda + index_increment) * ELEMENT_BYTES;
        const long long wrapping_stride = stride + (lda - count) * ELEMENT_BYTES;
        int c = columns.first + thread_column,
            band_index = band.load_begin + threadIdx.x - thread_column * count;
        const T *from = get_element_address(c, band_index);
#pragma unroll 2
        while (c < columns.end) {
            if (HAS_ALL_ROWS || rows.contains(c + band_index))
                cp_async(shared + c * pitch + band_index, from);
            const bool wraps = (band_index += index_increment) >= end;
            advance_pointer(from, wraps ? wrapping_stride : stride);
            band_index -= wraps ? count : 0;
            c += column_increment + wraps;
        }
    }

    __device__ void copy_columns() const
    {
        if (band.load_count == 0)
            return;
        if (!band.load_count_reciprocal)
            copy_by_columns();
        else if (rows.first == 0 && rows.end == window_rows)
            copy_in_storage_order<true>();
        else
            copy_in_storage_order<false>();
    }

    // Returns `sum` plus the dot product of two strided arrays in shared memory.
    static __device__ T accumulate_dot(T sum, const T *a_values, int a_stride, const T *x_values,
                                       int x_stride, int count, bool conjugated)
    {
        const auto add_term = [&] {
            sum = multiply_add(conjugate_if(conjugated, *a_values), *x_values, sum);
            a_values += a_stride;
            x_values += x_stride;
        };
#pragma unroll 1
        for (; count >= 8; count -= 8)
#pragma unroll
            for (int i = 0; i < 8; ++i)
                add_term();
#pragma unroll 1
        for (; count > 0; --count)
            add_term();
        return sum;
    }

    __device__ void sum_columns() const
    {
        const int shift = band.lane_shift, lanes = 1 << shift, lane = threadIdx.x & (lanes - 1);
#pragma unroll 1
        for (int column_offset = output_columns.first; column_offset < output_columns.end;
             column_offset += LEVEL2_THREADS >> shift) {
            const int c = column_offset + (threadIdx.x >> shift),
                      first = max(band.sum_begin, rows.first - c) + lane;
            const int end = c < output_columns.end ? min(band.sum_end, rows.end - c) : 0;
            const T sum = sum_across_lanes(
                accumulate_dot(T{}, shared + c * pitch + first, lanes, shared + x + c + first,
                               lanes, (end - first + lanes - 1) >> shift, gemv.conjugated),
                lanes);
            if (c < output_columns.end && lane == 0)
                shared[column_sums + c] = sum;
        }
    }

    // The carried sums are a circular buffer, in which the window starts at index ring_start.
    __device__ void sum_rows(const AlphaBeta &scalars, int ring_start, int carried_count) const
    {
        const T *output = get_address(gemv.y, first_row + output_rows.first + threadIdx.x);
#pragma unroll 1
        for (int w = output_rows.first + threadIdx.x; w < output_rows.end; w += LEVEL2_THREADS,
                 advance_pointer(output, gemv.y.stride * LEVEL2_THREADS * ELEMENT_BYTES)) {
            const int carry_slot = carried_sums + w + ring_start -
                                   (w + ring_start >= window_rows ? window_rows : 0),
                      diagonal_column = w - band.diagonal_index;
            T sum = w < carried_count ? shared[carry_slot] : T{};
            if (gemv.sums_rows) {
                const int c = max(columns.first, w - band.sum_end + 1);
                sum = accumulate_dot(sum, shared + c * (pitch - 1) + w, pitch - 1,
                                     shared + x + band.diagonal_index + c, 1,
                                     min(columns.end, w - band.sum_begin + 1) - c, false);
            }
            if (output_columns.contains(diagonal_column))
                sum = sum + shared[column_sums + diagonal_column];
            if (columns.contains(diagonal_column))
                sum = add_diagonal_term(gemv, sum,
                                        shared + diagonal_column * pitch + band.diagonal_index,
                                        shared + x + w);
            if (w < band.chunk_columns)
                *(T *)output = scalars.compute_output(
                    gemv, sum, is_zero(scalars.beta) ? T{} : shared[old_outputs + w]);
            else
                shared[carry_slot] = sum;
        }
    }
};

__device__ inline void save_halo(const gbmv_argument &band)
{
    const unsigned halo_index = blockIdx.x * LEVEL2_THREADS + threadIdx.x,
                   halo_width = band.band_height - 1;
    const int offset = halo_index % (2 * halo_width) - halo_width;
    const long long i =
        (long long)(halo_index / (2 * halo_width) + (offset >= 0)) * band.outputs_per_block +
        offset;
    if (halo_index < band.halo_save_count && i >= 0 && i < band.gemv.input_count)
        ((T *)band.halo)[halo_index] = get_element(band.gemv.x, i);
}

extern "C" __global__ void __launch_bounds__(LEVEL2_THREADS, GBMV_BLOCKS_PER_SM)
    KERNEL(const gbmv_argument band)
{
    const gemv_argument &gemv = band.gemv;
    const Chunk first(band);
    wait_for_grid_dependency();
    if (band.halo_save_count)
        return save_halo(band);
    const AlphaBeta scalars(gemv);
    if (scalars.skips_product(gemv))
        return scalars.scale_outputs(gemv);
#pragma unroll 1
    for (int column_offset = 0, ring_start = 0; column_offset < first.output_rows.end;
         column_offset += band.chunk_columns) {
        const Chunk chunk = first.get_chunk_at(column_offset);
        if (column_offset > 0)
            __syncthreads();
        chunk.copy_columns();
        chunk.copy_inputs();
        if (!is_zero(scalars.beta))
            chunk.copy_vector(chunk.old_outputs,
                              chunk.output_rows.relative_to(0, band.chunk_columns), gemv.y);
        cp_async_wait_and_sync();
        if (gemv.sums_columns) {
            chunk.sum_columns();
            __syncthreads();
        }
        chunk.sum_rows(scalars, ring_start, column_offset > 0 ? band.band_height - 1 : 0);
        ring_start +=
            band.chunk_columns -
            (ring_start + band.chunk_columns >= chunk.window_rows ? chunk.window_rows : 0);
    }
}
