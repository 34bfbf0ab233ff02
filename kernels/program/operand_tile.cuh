// Loads a tile of gemm operand A or B through registers into shared memory. The index mn is a row
// of A or a column of B.
#pragma once
#include "common/numbers.cuh"
#include "include/program_arguments.h"

// The padding avoids bank conflicts along both mn and k.
template <typename T, int TILE_MN, int TILE_K, bool IS_K_MAJOR,
          int PADDING = (VECTOR_BYTES + sizeof(T) - 1) / sizeof(T)>
struct SharedTile {
    static constexpr int PITCH = (IS_K_MAJOR ? TILE_K : TILE_MN) + PADDING;
    alignas(VECTOR_BYTES) T values[(IS_K_MAJOR ? TILE_MN : TILE_K) * PITCH];

    __device__ T &at(int mn, int k) { return values[IS_K_MAJOR ? mn * PITCH + k : k * PITCH + mn]; }
};

template <typename T, int SIZE>
struct alignas(SIZE > 1 ? SIZE * sizeof(T) : alignof(T)) TileVector {
    T values[SIZE];
};

// IS_GLOBAL_K_MAJOR means that k is the operand's contiguous dimension in global memory. With
// IS_VECTORIZED, loads are up to 16 bytes wide, and the contiguous extent is a multiple of 16
// bytes.
template <typename T, int TILE_MN, int TILE_K, bool IS_GLOBAL_K_MAJOR, bool IS_VECTORIZED>
struct OperandTileLoader {
    static constexpr int ELEMENTS_PER_THREAD =
        (TILE_MN * TILE_K + TENSOR_THREADS - 1) / TENSOR_THREADS;
    static constexpr int MAX_VECTOR_SIZE = VECTOR_BYTES / sizeof(T);
    static constexpr int SIZE = !IS_VECTORIZED                          ? 1
                                : ELEMENTS_PER_THREAD < MAX_VECTOR_SIZE ? ELEMENTS_PER_THREAD
                                                                        : MAX_VECTOR_SIZE;
    static constexpr int VECTORS_PER_THREAD = ELEMENTS_PER_THREAD / SIZE,
                         CONTIGUOUS_VECTORS = (IS_GLOBAL_K_MAJOR ? TILE_K : TILE_MN) / SIZE;

    // The distance between one thread's vectors, along the strided dimension.
    static constexpr int VECTOR_STRIDE = TENSOR_THREADS / CONTIGUOUS_VECTORS;

    const T *first; // this thread's first vector
    long long mn_stride, k_stride;
    int last_mn;
    TileVector<T, SIZE> vectors[VECTORS_PER_THREAD];

    __device__ OperandTileLoader(const gemm_operand_argument &operand, long long entry,
                                 long long first_mn, long long mn_extent)
        : mn_stride(IS_VECTORIZED && !IS_GLOBAL_K_MAJOR ? 1 : operand.mn_stride),
          k_stride(IS_VECTORIZED && IS_GLOBAL_K_MAJOR ? 1 : operand.k_stride),
          last_mn(min(mn_extent - first_mn, (long long)TILE_MN) - (IS_GLOBAL_K_MAJOR ? 1 : SIZE))
    {
        first = (const T *)operand.first + entry * operand.batch_stride +
                (first_mn + min(get_coordinates(0).x, last_mn)) * mn_stride +
                get_coordinates(0).y * k_stride;
    }

    // Returns mn (x) and k (y) of this thread's vector v. If the tile has fewer vectors than the
    // block has threads, some threads load duplicates.
    static __device__ int2 get_coordinates(int v)
    {
        const unsigned thread = threadIdx.x % (TILE_MN * TILE_K / SIZE);
        const int contiguous = thread % CONTIGUOUS_VECTORS * SIZE,
                  strided = thread / CONTIGUOUS_VECTORS + v * VECTOR_STRIDE;
        return IS_GLOBAL_K_MAJOR ? make_int2(strided, contiguous) : make_int2(contiguous, strided);
    }

    // Out-of-bounds mn indices load in-bounds elements, so a user function sees only pairs of
    // elements that occur in the product. Elements with a k index >= k_count are zero.
    __device__ void load(int k_count)
    {
        const T *from = first;
#pragma unroll
        for (int v = 0; v < VECTORS_PER_THREAD; ++v) {
            const int2 coordinates = get_coordinates(v);
            vectors[v] = {};
            if (coordinates.y < k_count)
                vectors[v] =
                    *(const TileVector<T, SIZE> *)(IS_GLOBAL_K_MAJOR && coordinates.x > last_mn
                                                       ? first
                                                       : from);
            from += VECTOR_STRIDE * (IS_GLOBAL_K_MAJOR ? mn_stride : k_stride);
        }
        first += TILE_K * k_stride;
    }

    template <bool IS_K_MAJOR, int PADDING>
    __device__ void store(SharedTile<T, TILE_MN, TILE_K, IS_K_MAJOR, PADDING> &shared,
                          bool conjugated)
    {
#pragma unroll
        for (int v = 0; v < VECTORS_PER_THREAD; ++v) {
            const int2 coordinates = get_coordinates(v);
            for (T &value : vectors[v].values)
                value = conjugate_if(conjugated, value);
            if constexpr (IS_K_MAJOR == IS_GLOBAL_K_MAJOR) {
                *(TileVector<T, SIZE> *)&shared.at(coordinates.x, coordinates.y) = vectors[v];
            } else {
#pragma unroll
                for (int i = 0; i < SIZE; ++i)
                    shared.at(coordinates.x + !IS_GLOBAL_K_MAJOR * i,
                              coordinates.y + IS_GLOBAL_K_MAJOR * i) = vectors[v].values[i];
            }
        }
    }
};
