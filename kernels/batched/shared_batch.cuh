// Copies a block's small matrices between global and shared memory. Global memory is accessed in
// storage order, so accesses coalesce for any matrix size.
#pragma once
#include "common/async_copy.cuh"
#include "include/level3_arguments.h"

extern __shared__ uint4 shared_memory[];

template <typename Element> __device__ inline Element *get_shared_pointer(int byte_offset)
{
    return (Element *)((char *)shared_memory + byte_offset);
}

// Returns n / divisor.value, and replaces n with the remainder.
__device__ inline int divide_in_place(int &n, const small_divisor &divisor)
{
    const int quotient = __umulhi(2 * n, divisor.reciprocal);
    n -= quotient * divisor.value;
    return quotient;
}

// Loads the address of each matrix into shared memory. The block must synchronize before it calls
// visit_elements.
__device__ inline void load_matrix_pointers(const shared_batch &batch, long long first,
                                            int entry_count, long long offset = 0)
{
#pragma unroll 2
    for (int entry = threadIdx.x; entry < entry_count; entry += blockDim.x)
        get_shared_pointer<char *>(batch.pointers_offset)[entry] =
            (batch.is_pointer_array ? ((char **)batch.data)[first + entry] : batch.data) + offset;
}

// Calls copy(shared, global) for each element within `rows`, `columns` and the band. Each thread
// keeps one matrix position and iterates over the batch entries, which amortizes the index
// divisions.
template <typename Copy>
__device__ inline void visit_elements(const shared_batch &batch, int entry_count, int rows,
                                      int columns, Copy copy)
{
    int element = threadIdx.x;
    const int first = divide_in_place(element, batch.elements),
              entry_stride = batch.entries_per_pass;
#pragma unroll 1
    for (; first < entry_stride && element < batch.elements.value; element += blockDim.x) {
        int row = element;
        const int column = divide_in_place(row, batch.rows);
        if (row >= rows || column >= columns || row - column > batch.lower_bandwidth ||
            column - row > batch.upper_bandwidth)
            continue;
        const long long offset = row * (int)sizeof(T) + column * batch.column_stride;
        const int shared =
            batch.matrices_offset + row * batch.row_bytes + column * batch.column_bytes;
#pragma unroll 4
        for (int entry = first; entry < entry_count; entry += entry_stride) {
            T *global = (T *)(get_shared_pointer<char *>(batch.pointers_offset)[entry] + offset);
            __builtin_assume(__isGlobal(global));
            copy(get_shared_pointer<T>(shared + entry * batch.entry_bytes), global);
        }
    }
}

__device__ inline void load_matrices_async(const shared_batch &batch, int entry_count, int rows,
                                           int columns)
{
    visit_elements(batch, entry_count, rows, columns,
                   [](T *shared, const T *global) { cp_async(shared, global); });
}

__device__ inline void store_matrices(const shared_batch &batch, int entry_count, int rows,
                                      int columns)
{
    visit_elements(batch, entry_count, rows, columns,
                   [](const T *shared, T *global) { *global = *shared; });
}
