/* Arguments and launch constants of the level-2 kernels. Plain C. */
#ifndef REBLAS_KERNELS_LEVEL2_ARGUMENTS_H
#define REBLAS_KERNELS_LEVEL2_ARGUMENTS_H

#ifdef __CUDACC__ /* NVRTC finds an embedded header by its path relative to kernels/. */
#include "include/arguments.h"
#else
#include "arguments.h"
#endif

enum {
    LEVEL2_THREADS = 256,
    LEVEL2_WARPS = LEVEL2_THREADS / WARP_SIZE,
    GBMV_BLOCKS_PER_SM = 4,
    GER_BYTES_PER_LANE = 64,
    TRSV_WARPS = 4,
    MAX_TRSV_WARPS = 8, /* used when one block can solve the whole system */
    TRSV_TILE_ELEMENTS = WARP_SIZE * (WARP_SIZE + 1), /* including padding */
    TRSV_STAGES = 2,
};

/* Describes full, banded and packed storage. Element (i, j) is at
 * base[i + j * pitch + pitch_increment * j * (j + 1) / 2]. */
struct matrix_storage {
    void *base;
    long long rows, columns, pitch;
    /* A bandwidth of -1 excludes that triangle and the main diagonal. */
    long long lower_bandwidth, upper_bandwidth;
    int pitch_increment;
};

/* How to treat the main diagonal. DIAGONAL_IN_BAND applies unless a bandwidth is -1. */
enum diagonal { DIAGONAL_IN_BAND, DIAGONAL_STORED, DIAGONAL_REAL, DIAGONAL_UNIT };

/* y = alpha op(A) x + beta y or, with in_place, x = op(A) x. sums_rows adds A x, and sums_columns
 * adds A' x; a symmetric matrix sets both. */
struct gemv_argument {
    struct matrix_storage a;
    struct vector_argument x, y;
    struct scalar_argument alpha, beta;
    long long output_count, input_count;
    char sums_rows, sums_columns;
    char conjugated; /* applies to the column sums and to a stored diagonal */
    char diagonal, in_place;
    char applies_alpha_to_x; /* see common/gemv_scaled_x.cuh */
};

struct symv_trmv_argument {
    struct gemv_argument gemv;
    void *partials; /* segment_count x segment_count segments of partial sums */
    int segment_count;
    unsigned *counters; /* one per segment; zero before and after a launch */
    struct release_argument release;
};

/* diagonal_index and the sum_ and load_ ranges are indices into one column of the band storage. */
struct gbmv_argument {
    struct gemv_argument gemv;
    int diagonal_index;
    int band_height; /* elements per stored column, including the diagonal */
    int sum_begin, sum_end;
    int load_begin, load_count;
    unsigned load_count_reciprocal; /* ceil(2^16 / load_count); 0 selects one warp per column */
    int outputs_per_block;
    int halo_columns;  /* columns before a block's first output that contribute to its outputs */
    int chunk_columns; /* columns in shared memory at a time */
    int lane_shift;    /* log2 of the lanes per column sum */

    /* For in_place, an earlier launch with halo_save_count > 0 copies the elements of x before and
     * after each block's range to `halo`. */
    void *halo;
    unsigned halo_save_count;
};

/* Elements in shared memory: a chunk of A, the old outputs, the column sums, x and the sums carried
 * between chunks. */
#define GBMV_SHARED_ELEMENTS(chunk_columns, band_height)                                           \
    ((chunk_columns) * (((band_height) | 1) + 4) + 2 * ((band_height)-1))

/* A += alpha x y'. is_rank2 also adds the term with x and y swapped. */
struct ger_syr_argument {
    struct matrix_storage a;
    struct vector_argument x, y;
    struct scalar_argument alpha;
    unsigned blocks_per_group; /* per group of columns; per pair of groups if is_triangular */
    char is_triangular, conjugated, is_rank2, has_real_alpha;
};

/* A position is an unknown's index in the order of substitution. */
struct trsv_argument {
    struct matrix_storage a;
    struct vector_argument x;
    long long start; /* the first position of this launch */
    void *published; /* this launch's unknowns; all bits set until solved; null for one block */
    unsigned *block_counter; /* assigns block indices in start order; initially UINT_MAX */
    char transposed, conjugated, is_backward, has_unit_diagonal;
};

#endif
