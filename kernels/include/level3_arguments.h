/* Arguments and launch constants of the level-3 and batched kernels. Plain C. */
#ifndef REBLAS_KERNELS_LEVEL3_ARGUMENTS_H
#define REBLAS_KERNELS_LEVEL3_ARGUMENTS_H

#ifdef __CUDACC__ /* NVRTC finds an embedded header by its path relative to kernels/. */
#include "include/arguments.h"
#else
#include "arguments.h"
#endif

enum {
    MMA_SIZE = 8,            /* m and n of one MMA tile */
    MMA_K = 4,               /* k of one MMA instruction */
    MIN_LOOPED_K_UNROLL = 4, /* below this, gemm_batched's 8 x 8 tiles have no loop over k */
    GEMM_BATCHED_WARPS = 4,
    GEMV_BATCHED_THREADS = 128,
    GEMM_SMALL_K_THREADS = 128,
    TRSM_TILE_ROWS = 32,
    TRSM_WARPS = 4,
    UNKNOWNS_PER_LANE = 4, /* when several lanes solve one right-hand side */
    MAX_SHARED_BATCH_THREADS = 128
};

#define MAX_ENTRIES_PER_WARP(rows) ((rows) == MMA_SIZE ? 2 * WARP_SIZE : WARP_SIZE)
#define MAX_SPLIT_K_WARPS(rows) ((rows) <= 16 ? 8 : 4)

/* Column pitches in shared memory, in elements. Each column of a triangle is aligned to
 * VECTOR_BYTES and is followed by the reciprocal of its diagonal element. */
#define TRIANGLE_PITCH(order, element_bytes) ((order) + VECTOR_BYTES / (element_bytes))
#define ACCUMULATOR_PITCH(rows) ((rows) + 1)

/* The strides are in bytes, and may be negative. */
struct matrix_argument {
    char *first;
    long long row_stride, column_stride;
    char conjugated;
};

/* C = alpha A B' + beta C, where A is m x k and B is n x k. */
struct gemm_argument {
    struct matrix_argument a, b, c;
    long long m, n, k;
    struct scalar_argument alpha, beta;
};

/* Batch entry i is at first + i * stride or, with is_pointer_array, at
 * ((char **)first)[i] + stride. `first` is the member of the corresponding matrix_argument. */
struct batch_addressing {
    long long stride;
    char is_pointer_array;
};

struct gemm_batched_argument {
    struct gemm_argument gemm;
    struct batch_addressing a, b, c;
    long long batch_count;
    int last_m, last_n; /* dimensions of the last batch entry */
    int entries_per_warp;
    int group_shift; /* log2 of an entry's rows in an MMA tile; for gemv, of the lanes per output */
    char has_narrow_scalars; /* alpha and beta have the 16-bit element type instead of float */
    char applies_alpha_to_x; /* see common/gemv_scaled_x.cuh */
};

struct gemm_small_k_argument {
    struct gemm_argument gemm;
    int rows, columns; /* dimensions of a block's tile of C */
    int threads_per_row;
};

enum structure {
    STRUCTURE_SYMMETRIC,
    STRUCTURE_HERMITIAN,
    STRUCTURE_TRIANGULAR,
    STRUCTURE_UNIT_TRIANGULAR
};

struct gemm_split_k_argument {
    struct gemm_argument gemm;
    struct batch_addressing a, b, c;
    int blocks_per_entry; /* of the current launch */
    int row_tile_count;
    int tiles_per_block; /* consecutive tiles, in column-major order, that form one group */
    int group_count;
    int warps_per_tile;
    int split_k;    /* blocks per group */
    int row_shift;  /* log2 of the rows of an MMA tile that accumulate the same range of k */
    void *partials; /* split_k partial sums per element of C; null to write C directly */
    int lane_shift; /* log2 of the lanes that reduce the partial sums of one element */
    struct release_argument release;
    char writes_triangle;         /* only the lower triangle of C is written */
    char structure, stores_lower; /* describe A for symm, hemm and trmm */
    char is_vectorized; /* A and B are contiguous in k, with rows aligned to VECTOR_BYTES */
    char is_b_same_as_a, is_rank2k, is_hermitian, has_real_alpha, has_real_beta, has_beta;
    char skips_unit_beta;  /* preserves a complex infinity in C, as the reference her2k does */
    char reduces_partials; /* selects the second launch, which adds the partial sums */
};

/* Solves A X = alpha B for a lower triangular A. X overwrites B. */
struct trsm_argument {
    struct matrix_argument a, b;
    struct scalar_argument alpha;
    int m, n, panel_count;
    /* counters[0] assigns block indices in start order; counters[(1 + p) * counter_stride] counts
     * the solved tiles of panel p. All are zero before and after a launch. */
    unsigned *counters;
    int counter_stride; /* pads the counters, because reads of one cache line serialize */
    struct release_argument release;
    char has_unit_diagonal;
    char applies_alpha; /* if false, B is already scaled, but X is still 0 if alpha is 0 */
};

/* n / value is the high 32 bits of 2 * n * reciprocal, provided that n * value < 2^31. */
struct small_divisor {
    int value;
    unsigned reciprocal;
};

/* The layout of a batch of matrices in global and in shared memory. Strides and offsets are in
 * bytes. */
struct shared_batch {
    char *data;                           /* an array of pointers, or a single matrix */
    long long column_stride;              /* in global memory */
    struct small_divisor rows, elements;  /* per column, and per matrix */
    int entries_per_pass;                 /* matrices that the block's threads cover at once */
    int lower_bandwidth, upper_bandwidth; /* the band that is copied */
    int pointers_offset, matrices_offset, row_bytes, column_bytes, entry_bytes; /* shared memory */
    char is_pointer_array;
};

struct getrf_batched_argument {
    struct shared_batch a, result;
    long long batch_count;
    int n;
    int *pivots, *infos;
    int pivots_offset; /* byte offset in shared memory of n integers per matrix */
    char uses_pivoting;
};

struct trsm_batched_argument {
    struct shared_batch a, b;
    struct scalar_argument alpha;
    long long batch_count;
    int n, entries_per_block;
    struct small_divisor rhs_per_block; /* right-hand sides per batch entry in one block */
    int slice_count; /* blocks that divide the right-hand sides of one entry among them */
    int last_slice_nrhs;
    long long slice_stride;
    const int *pivots;
    int *infos;
    int pivots_offset; /* byte offset in shared memory of the copy of `pivots` */
    char solves_forward, solves_backward, is_forward_unit, is_backward_unit;
    char is_right_side, conjugated, inverts, swaps_rows_last;
};

#endif
