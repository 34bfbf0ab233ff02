// Parallel counted loop. The body receives pointers to whole arrays and indexes them itself.
#pragma once
#include "common/operands.cuh"
#include "include/program_arguments.h"

template <typename T, int ACCESS> struct Pointee {
    using Type = T;
};

template <typename T> struct Pointee<T, OPERAND_READ> {
    using Type = const T;
};

// The host rejects overlapping outputs, so the pointers are __restrict__ and loads may be reordered
// before the stores of earlier iterations.
#define PARAMETER(array_index, name, type, access) , Pointee<type, access>::Type *__restrict__ name
#define FIELD(array_index, name, type, access) Pointee<type, access>::Type *name;
#define VALUE(array_index, name, type, access) name,

struct Arrays {
    ARRAYS(FIELD)
};

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    KERNEL(const loop_argument loop, const ScalarArguments arguments ARRAYS(PARAMETER))
{
    wait_for_grid_dependency();
    const Scalars scalars = load_scalars(arguments);
    Arrays arrays { ARRAYS(VALUE) };
    const unsigned long long first =
        (unsigned long long)blockIdx.x * loop.iterations_per_thread * BLOCK_THREADS;
    const auto run_iteration = [&](int iteration) {
        const unsigned long long trip_index = first + threadIdx.x + iteration * BLOCK_THREADS;
        Operation::apply(arrays, scalars,
                         loop.start + trip_index * (HAS_UNIT_STEP ? 1 : loop.step));
    };
    if (loop.iterations_per_thread == LOOP_UNROLL &&
        loop.trip_count - first >= LOOP_UNROLL * BLOCK_THREADS) {
#pragma unroll
        for (int iteration = 0; iteration < LOOP_UNROLL; ++iteration)
            run_iteration(iteration);
        return;
    }
#pragma unroll 1
    for (int iteration = 0; iteration < loop.iterations_per_thread; ++iteration)
        if (first + threadIdx.x + iteration * BLOCK_THREADS < loop.trip_count)
            run_iteration(iteration);
}
