// Operands of a map or reduction, and their transfer between memory and registers.
//
// The host defines ARRAYS(X) as a list of X(array_index, name, type, access), SCALARS(X) as a list
// of X(name, type), and VECTOR_WIDTH as the number of elements in a vectorized load or store.
#pragma once
#include "common/launch.cuh"
#include "common/numbers.cuh"

#define COUNT(...) +1
constexpr int ARRAY_COUNT = 0 ARRAYS(COUNT);
#undef COUNT

// One element of each array.
struct Element {
#define FIELD(array_index, name, type, access) type name;
    ARRAYS(FIELD)
#undef FIELD
};

struct Scalars {
#define FIELD(name, type) type name;
    SCALARS(FIELD)
#undef FIELD
};

struct ArrayArguments {
    vector_argument at[ARRAY_COUNT > 0 ? ARRAY_COUNT : 1];
};

struct ScalarArguments {
#define ARGUMENT(name, type) ScalarArgument<type> name;
    SCALARS(ARGUMENT)
#undef ARGUMENT
};

__device__ inline Scalars load_scalars(const ScalarArguments &arguments)
{
    Scalars scalars;
#define LOAD(name, type) scalars.name = load_scalar<type>(arguments.name);
    SCALARS(LOAD)
#undef LOAD
    return scalars;
}

// Adjacent elements that one thread loads or stores together. SIZE is 1 for strided arrays.
template <typename T, layout LAYOUT> struct Vector {
    static constexpr bool STRIDED = LAYOUT == LAYOUT_STRIDED;
    static constexpr int SIZE = STRIDED ? 1 : VECTOR_WIDTH;
    alignas(LAYOUT == LAYOUT_ALIGNED && SIZE > 1 ? sizeof(T) * SIZE : alignof(T)) T values[SIZE];

    static __device__ Vector *get_address(const vector_argument &array, long long index)
    {
        return (Vector *)((T *)array.first + (STRIDED ? index * array.stride : index));
    }
};

// One Vector of each array.
template <layout LAYOUT> struct ArrayVectors {
    static constexpr int SIZE = Vector<char, LAYOUT>::SIZE;
#define FIELD(array_index, name, type, access) Vector<type, LAYOUT> name;
    ARRAYS(FIELD)
#undef FIELD

    __device__ void load(const ArrayArguments &arrays, long long index)
    {
#define LOAD(array_index, name, type, access)                                                      \
    if (OPERAND_READ & access)                                                                     \
        name = *name.get_address(arrays.at[array_index], index);
        ARRAYS(LOAD)
#undef LOAD
    }

    __device__ void store(const ArrayArguments &arrays, long long index) const
    {
#define STORE(array_index, name, type, access)                                                     \
    if (OPERAND_WRITTEN & access)                                                                  \
        *name.get_address(arrays.at[array_index], index) = name;
        ARRAYS(STORE)
#undef STORE
    }

    __device__ Element get(int i) const
    {
#define GET(array_index, name, type, access) name.values[i],
        return { ARRAYS(GET) };
#undef GET
    }

    __device__ void set(int i, const Element &element)
    {
#define SET(array_index, name, type, access) name.values[i] = element.name;
        ARRAYS(SET)
#undef SET
    }
};
