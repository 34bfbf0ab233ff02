/* Arguments and launch constants of the kernels for user programs. Plain C. */
#ifndef REBLAS_KERNELS_PROGRAM_ARGUMENTS_H
#define REBLAS_KERNELS_PROGRAM_ARGUMENTS_H

#ifdef __CUDACC__ /* NVRTC finds an embedded header by its path relative to kernels/. */
#include "include/arguments.h"
#else
#include "arguments.h"
#endif

enum {
    TENSOR_THREADS = 256,
    SIMT_BLOCK_SIZE = 16, /* block_simt.cuh arranges its threads as a 16 x 16 grid */
    LOOP_UNROLL = 4       /* iterations per thread in a loop with a large trip count */
};

/* The number of vectors that each thread of a map loads from each array. */
#define TENSOR_VECTORS_PER_THREAD(array_count, vector_width)                                       \
    (((array_count) <= 4 ? 2 : 1) * ((vector_width) > 1 ? 1 : 4))

/* In addition to an offset into each array, a point of the iteration space has three counters.
 * Like an array, each counter has a stride along each axis. */
enum counter {
    COUNTER_INDEX, /* the index passed to user functions; for an epilogue, the batch index */
    COUNTER_ROW,
    COUNTER_COLUMN,
    COUNTER_COUNT,
    COUNTER_RESULT = COUNTER_ROW,   /* a reduction's offset into its result */
    COUNTER_START = COUNTER_COLUMN, /* a segment's first index along the reduced axes */
};

/* In the kernel's parameters, this struct is followed by the address of each array, and then by an
 * axis_argument for each axis, innermost first. */
struct iteration_space_argument {
    long long size;
    long long origins[COUNTER_COUNT];
};

/* In the kernel's parameters, this struct is followed by a stride for each array and counter. */
struct axis_argument {
    unsigned long long extent, multiplier, shift; /* multiplier and shift divide by extent */
};

/* The last scalar argument of a gemm program, and of a program whose functions return a status. */
struct run_argument {
    unsigned long long *error_word; /* in mapped host memory; receives tag << 32 | status */
    unsigned tag;
    unsigned char conjugates_a, conjugates_b;
    unsigned char has_alpha;
};

/* A reduction along some axes. The iteration space's size is the product of the other extents. */
struct axes_argument {
    long long length, segment_length; /* elements along the reduced axes */
    void *result;
    int is_partial; /* `result` receives accumulators, which another launch reduces */
};

/* The number of tiles along axis 1 (columns) and axis 0 (rows). */
struct tile_grid_argument {
    unsigned column_count, row_count;
};

/* A (m x k) or the transpose of B (n x k). The strides are in elements. */
struct gemm_operand_argument {
    const void *first;
    long long mn_stride, k_stride, batch_stride;
};

struct gemm_epilogue_argument {
    struct tile_grid_argument tiles;
    long long k;
    struct gemm_operand_argument a, b;
};

struct loop_argument {
    long long start, step;
    unsigned long long trip_count;
    int iterations_per_thread;
};

#endif
