// Vectorized access to arrays with arbitrary strides over an iteration space of RANK axes.
//
// A vector is VECTOR_WIDTH adjacent elements along one axis. VECTORIZED_MASK has a bit for each
// array whose vectors are contiguous and aligned; BROADCAST_MASK has a bit for each array with
// stride 0 along that axis. With VECTORS_CAN_WRAP, a vector may continue past the end of the axis
// into the next index of the next axis. Offsets have 32 bits unless HAS_64_BIT_OFFSETS.
//
// An out-of-bounds thread loads an in-bounds vector and discards it. A conditional load would
// reload the strides each time, which takes longer than the load itself.
#pragma once
#include "common/operands.cuh"
#include "include/program_arguments.h"

#if HAS_64_BIT_OFFSETS
using Offset = long long;
using Index = unsigned long long;
__device__ inline Index multiply_high(Index a, Index b) { return __umul64hi(a, b); }
#else
using Offset = int;
using Index = unsigned;
__device__ inline Index multiply_high(Index a, Index b) { return __umulhi(a, b); }
#endif

constexpr int OFFSET_COUNT = ARRAY_COUNT + COUNTER_COUNT;

struct Axis : axis_argument {
    long long strides[OFFSET_COUNT];
};

struct IterationSpace : iteration_space_argument {
    void *first[ARRAY_COUNT];
    Axis axes[RANK];
};

struct Offsets {
    Offset values[OFFSET_COUNT];

    __device__ Offset operator[](counter counter_index) const
    {
        return values[ARRAY_COUNT + counter_index];
    }

    __device__ Offsets advance_along(const Axis &axis, Index distance) const
    {
        Offsets result;
#pragma unroll
        for (int slot = 0; slot < OFFSET_COUNT; ++slot)
            result.values[slot] = values[slot] + distance * (Index)axis.strides[slot];
        return result;
    }
};

// Returns `base` advanced to `position`, a linear index over the axes [FIRST, END).
template <int FIRST, int END>
__device__ inline Offsets compute_offsets(const IterationSpace &space, Offsets base, Index position)
{
#pragma unroll
    for (int a = FIRST; a < END; ++a) {
        const Axis &axis = space.axes[a];
        const Index quotient =
            a == END - 1 ? 0
                         : (multiply_high(position, axis.multiplier) + position) >> (int)axis.shift;
        base = base.advance_along(axis, position - quotient * (Index)axis.extent);
        position = quotient;
    }
    return base;
}

// Returns a function that maps i to the offsets of element i of the vector at `position`.
template <int FIRST, int END>
__device__ inline auto make_vector_indexer(const IterationSpace &space, const Offsets &base,
                                           Index position)
{
    return [&space, base, position](int i) {
        return VECTORS_CAN_WRAP ? compute_offsets<FIRST, END>(space, base, position + i)
                                : compute_offsets<FIRST, END>(space, base, position)
                                      .advance_along(space.axes[FIRST], i);
    };
}

template <int ARRAY_INDEX, typename T, layout LAYOUT, typename Indexer>
__device__ inline void load_vector(Vector<T, LAYOUT> &vector, const IterationSpace &space,
                                   Indexer indexer)
{
    const T *first = (const T *)space.first[ARRAY_INDEX];
    if constexpr (LAYOUT == LAYOUT_ALIGNED && (VECTORIZED_MASK >> ARRAY_INDEX & 1)) {
        vector = *(const Vector<T, LAYOUT> *)(first + indexer(0).values[ARRAY_INDEX]);
    } else {
#pragma unroll
        for (int i = 0; i < vector.SIZE; ++i)
            vector.values[i] =
                first[indexer(BROADCAST_MASK >> ARRAY_INDEX & 1 ? 0 : i).values[ARRAY_INDEX]];
    }
}

template <int ARRAY_INDEX, typename T, layout LAYOUT, typename Indexer>
__device__ inline void store_vector(const Vector<T, LAYOUT> &vector, const IterationSpace &space,
                                    Indexer indexer)
{
    T *first = (T *)space.first[ARRAY_INDEX];
    if constexpr (LAYOUT == LAYOUT_ALIGNED && (VECTORIZED_MASK >> ARRAY_INDEX & 1)) {
        *(Vector<T, LAYOUT> *)(first + indexer(0).values[ARRAY_INDEX]) = vector;
    } else {
#pragma unroll
        for (int i = 0; i < vector.SIZE; ++i)
            first[indexer(i).values[ARRAY_INDEX]] = vector.values[i];
    }
}

// load_vectors and store_vectors skip the arrays whose bit is set in SKIPPED_MASK.
template <unsigned SKIPPED_MASK = 0, layout LAYOUT, typename Indexer>
__device__ inline void load_vectors(ArrayVectors<LAYOUT> &vectors, const IterationSpace &space,
                                    const Scalars &scalars, Indexer indexer)
{
#define LOAD(array_index, name, type, access)                                                      \
    if constexpr ((access & OPERAND_READ) && !(SKIPPED_MASK >> array_index & 1)) {                 \
        vectors.name = {};                                                                         \
        if (access == OPERAND_READ || !Operation::skips_output_load(scalars))                      \
            load_vector<array_index>(vectors.name, space, indexer);                                \
    }
    ARRAYS(LOAD)
#undef LOAD
}

template <unsigned SKIPPED_MASK = 0, layout LAYOUT, typename Indexer>
__device__ inline void store_vectors(const ArrayVectors<LAYOUT> &vectors,
                                     const IterationSpace &space, Indexer indexer)
{
#define STORE(array_index, name, type, access)                                                     \
    if constexpr ((access & OPERAND_WRITTEN) && !(SKIPPED_MASK >> array_index & 1))                \
        store_vector<array_index>(vectors.name, space, indexer);
    ARRAYS(STORE)
#undef STORE
}

struct Coordinates {
    long long index, row, column;
};

// Calls visit(element, i, coordinates) for each element i of the vectors.
template <layout LAYOUT, typename Indexer, typename Visit>
__device__ inline void visit_vector_elements(ArrayVectors<LAYOUT> &vectors,
                                             const IterationSpace &space, Indexer indexer,
                                             Visit visit)
{
#pragma unroll
    for (int i = 0; i < vectors.SIZE; ++i) {
        const Offsets offsets = indexer(i);
        Element element = vectors.get(i);
        visit(element, i,
              Coordinates{space.origins[COUNTER_INDEX] + offsets[COUNTER_INDEX],
                          space.origins[COUNTER_ROW] + offsets[COUNTER_ROW],
                          space.origins[COUNTER_COLUMN] + offsets[COUNTER_COLUMN]});
        vectors.set(i, element);
    }
}

// Loads UNROLL vectors, then visits and stores each vector p for which is_in_bounds(p). indexer(p)
// must return in-bounds offsets for every p. `visit` receives p as an additional first argument.
template <layout LAYOUT, int UNROLL, unsigned SKIPPED_MASK = 0, typename Indexer,
          typename IsInBounds, typename Visit>
__device__ inline void process_vectors(const IterationSpace &space, const Scalars &scalars,
                                       Indexer indexer, IsInBounds is_in_bounds, Visit visit)
{
    ArrayVectors<LAYOUT> vectors[UNROLL];
#pragma unroll
    for (int p = 0; p < UNROLL; ++p)
        load_vectors<SKIPPED_MASK>(vectors[p], space, scalars, indexer(p));
#pragma unroll
    for (int p = 0; p < UNROLL; ++p)
        if (is_in_bounds(p)) {
            visit_vector_elements(vectors[p], space, indexer(p),
                                  [&](Element &element, int i, Coordinates coordinates) {
                                      visit(p, element, i, coordinates);
                                  });
            store_vectors<SKIPPED_MASK>(vectors[p], space, indexer(p));
        }
}
