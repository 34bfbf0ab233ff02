// Map in which the arrays in TRANSPOSED_MASK have their smallest stride along axis 1, and the
// others along axis 0. Each block processes one tile of these two axes, and transposes the arrays
// in TRANSPOSED_MASK through shared memory.
#pragma once
#include "program/iteration_space.cuh"

constexpr int ITERATIONS = TILE_ROWS * TILE_COLUMNS / (TENSOR_THREADS * VECTOR_WIDTH);
constexpr int UNROLL = ITERATIONS < 8 ? ITERATIONS : 8;
static_assert(ITERATIONS > 0 && ITERATIONS % UNROLL == 0,
              "ITERATIONS must be a positive multiple of UNROLL");

template <typename T, bool IS_USED> struct TransposeBuffer {
    T values[IS_USED ? TILE_COLUMNS : 1][IS_USED ? TILE_ROWS + 1 : 1];
};

// The tile coordinates of the vector that this thread accesses in `iteration`. The vector lies
// along AXIS.
template <int AXIS> struct VectorPosition {
    static constexpr int VECTORS_PER_AXIS = (AXIS == 0 ? TILE_ROWS : TILE_COLUMNS) / VECTOR_WIDTH;
    int row, column;

    __device__ explicit VectorPosition(int iteration)
    {
        // TENSOR_THREADS and VECTORS_PER_AXIS are powers of two, so adding the iteration's and the
        // thread's remainders never carries.
        const unsigned first = iteration * TENSOR_THREADS;
        (AXIS == 0 ? row : column) =
            (first % VECTORS_PER_AXIS + threadIdx.x % VECTORS_PER_AXIS) * VECTOR_WIDTH;
        (AXIS == 0 ? column : row) = first / VECTORS_PER_AXIS + threadIdx.x / VECTORS_PER_AXIS;
    }

    template <typename T> __device__ T &get_element(TransposeBuffer<T, true> &tile, int i) const
    {
        return tile.values[column + (AXIS == 1) * i][row + (AXIS == 0) * i];
    }
};

struct Tile {
    const IterationSpace &space;
    Offsets origin;
    Index rows, columns; // extents remaining from `origin`

    template <int AXIS> __device__ bool contains(VectorPosition<AXIS> vector_position) const
    {
        return vector_position.row < rows && vector_position.column < columns;
    }

    template <int AXIS> __device__ auto make_indexer(VectorPosition<AXIS> vector_position) const
    {
        const Index row = min((Index)vector_position.row, rows - (AXIS == 0 ? VECTOR_WIDTH : 1));
        const Index column =
            min((Index)vector_position.column, columns - (AXIS == 1 ? VECTOR_WIDTH : 1));
        const Offsets offsets =
            origin.advance_along(space.axes[0], row).advance_along(space.axes[1], column);
        return [offsets, this](int i) { return offsets.advance_along(space.axes[AXIS], i); };
    }
};

template <int ARRAY_INDEX, typename T>
__device__ inline void load_transposed(const Tile &tile, TransposeBuffer<T, true> &buffer)
{
    Vector<T, LAYOUT_ALIGNED> vectors[ITERATIONS];
#pragma unroll
    for (int iteration = 0; iteration < ITERATIONS; ++iteration)
        load_vector<ARRAY_INDEX>(vectors[iteration], tile.space,
                                 tile.make_indexer(VectorPosition<1>(iteration)));
#pragma unroll
    for (int iteration = 0; iteration < ITERATIONS; ++iteration)
#pragma unroll
        for (int i = 0; i < VECTOR_WIDTH; ++i)
            VectorPosition<1>(iteration).get_element(buffer, i) = vectors[iteration].values[i];
}

template <int ARRAY_INDEX, typename T>
__device__ inline void store_transposed(const Tile &tile, TransposeBuffer<T, true> &buffer)
{
#pragma unroll
    for (int iteration = 0; iteration < ITERATIONS; ++iteration) {
        Vector<T, LAYOUT_ALIGNED> vector;
#pragma unroll
        for (int i = 0; i < VECTOR_WIDTH; ++i)
            vector.values[i] = VectorPosition<1>(iteration).get_element(buffer, i);
        if (tile.contains(VectorPosition<1>(iteration)))
            store_vector<ARRAY_INDEX>(vector, tile.space,
                                      tile.make_indexer(VectorPosition<1>(iteration)));
    }
}

#define IS_TRANSPOSED(array_index, access, required_access)                                        \
    ((TRANSPOSED_MASK >> array_index & 1) && access == required_access)

// A template, so that `if constexpr` discards the branches for arrays that are not transposed.
template <typename Shared>
__device__ inline void map_tile(const Tile &tile, const Scalars &scalars, Shared &shared)
{
#define LOAD(array_index, name, type, access)                                                      \
    if constexpr (IS_TRANSPOSED(array_index, access, OPERAND_READ))                                \
        load_transposed<array_index>(tile, shared.name);
    ARRAYS(LOAD)
#undef LOAD
    __syncthreads();
#pragma unroll 1
    for (int first_iteration = 0; first_iteration < ITERATIONS; first_iteration += UNROLL) {
        const auto apply = [&](int p, Element &element, int i, Coordinates coordinates) {
            const VectorPosition<0> vector_position(first_iteration + p);
#define READ_BUFFER(array_index, name, type, access)                                               \
    if constexpr (IS_TRANSPOSED(array_index, access, OPERAND_READ))                                \
        element.name = vector_position.get_element(shared.name, i);
#define WRITE_BUFFER(array_index, name, type, access)                                              \
    if constexpr (IS_TRANSPOSED(array_index, access, OPERAND_WRITTEN))                             \
        vector_position.get_element(shared.name, i) = element.name;
            ARRAYS(READ_BUFFER)
            Operation::apply(element, scalars, coordinates.index, coordinates.row,
                             coordinates.column);
            ARRAYS(WRITE_BUFFER)
#undef READ_BUFFER
#undef WRITE_BUFFER
        };
        process_vectors<LAYOUT_ALIGNED, UNROLL, TRANSPOSED_MASK>(
            tile.space, scalars,
            [&](int p) { return tile.make_indexer(VectorPosition<0>(first_iteration + p)); },
            [&](int p) { return tile.contains(VectorPosition<0>(first_iteration + p)); }, apply);
    }
#define STORE(array_index, name, type, access)                                                     \
    if constexpr (IS_TRANSPOSED(array_index, access, OPERAND_WRITTEN)) {                           \
        __syncthreads();                                                                           \
        store_transposed<array_index>(tile, shared.name);                                          \
    }
    ARRAYS(STORE)
#undef STORE
}

extern "C" __global__ void __launch_bounds__(TENSOR_THREADS)
    KERNEL(const tile_grid_argument tiles, const IterationSpace space,
           const ScalarArguments arguments)
{
#define FIELD(array_index, name, type, access)                                                     \
    TransposeBuffer<type, (TRANSPOSED_MASK >> array_index & 1) != 0> name;
    struct Shared {
        ARRAYS(FIELD)
    };
#undef FIELD
    __shared__ Shared shared;
    wait_for_grid_dependency();
    const unsigned tile_column_index = blockIdx.x / tiles.row_count;
    const Index row = (Index)(blockIdx.x % tiles.row_count) * TILE_ROWS;
    const Index column = (Index)(tile_column_index % tiles.column_count) * TILE_COLUMNS;
    const Offsets plane =
        compute_offsets<2, RANK>(space, {}, tile_column_index / tiles.column_count);
    map_tile({space, plane.advance_along(space.axes[0], row).advance_along(space.axes[1], column),
              (Index)space.axes[0].extent - row, (Index)space.axes[1].extent - column},
             load_scalars(arguments), shared);
}
