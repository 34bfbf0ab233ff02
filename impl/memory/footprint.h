/* The elements of an array that a routine may access: one contiguous range in each column. */
#ifndef REBLAS_MEMORY_FOOTPRINT_H
#define REBLAS_MEMORY_FOOTPRINT_H

#include "base/common.h"

#include <cublas_v2.h>

struct footprint {
    int64_t rows, columns;
    int64_t subdiagonals, superdiagonals; /* -1 excludes that triangle and the main diagonal */
    int64_t height;                       /* the number of elements stored per column */
    int64_t pitch;                        /* the column stride, in elements */
    int64_t diagonal_row; /* the row that holds the diagonal in band storage, else -1 */
};

/* A half-open range of element or byte offsets. It is empty if end <= begin. */
struct index_range {
    int64_t begin, end;
};

static inline bool range_is_empty(struct index_range range) { return range.end <= range.begin; }

static inline struct index_range range_intersect(struct index_range a, struct index_range b)
{
    return (struct index_range){max_i64(a.begin, b.begin), min_i64(a.end, b.end)};
}

static inline struct footprint make_general_footprint(int64_t rows, int64_t columns, int64_t pitch)
{
    return (struct footprint){rows, columns, rows, columns, rows, pitch, -1};
}

/* The order of the elements is irrelevant to a footprint, so the sign of `increment` is ignored. */
static inline struct footprint make_vector_footprint(int64_t length, int64_t increment)
{
    if (increment == 0)
        return make_general_footprint(min_i64(length, 1), 1, 1);
    if (increment == 1 || increment == -1)
        return make_general_footprint(length, 1, length);
    return make_general_footprint(1, length, increment < 0 ? -increment : increment);
}

static inline struct footprint make_packed_footprint(int64_t order)
{
    return make_vector_footprint(order <= 0 ? 0 : order * (order + 1) / 2, 1);
}

static inline struct footprint make_triangular_footprint(int64_t order, int64_t uplo, int64_t diag,
                                                         int64_t pitch)
{
    struct footprint shape = make_general_footprint(order, order, pitch);
    *(uplo == CUBLAS_FILL_MODE_UPPER ? &shape.subdiagonals : &shape.superdiagonals) =
        -(diag == CUBLAS_DIAG_UNIT);
    return shape;
}

static inline struct footprint make_band_footprint(int64_t rows, int64_t columns,
                                                   int64_t subdiagonals, int64_t superdiagonals,
                                                   int64_t pitch)
{
    return (struct footprint){
        rows,  columns,       subdiagonals, superdiagonals, subdiagonals + superdiagonals + 1,
        pitch, superdiagonals};
}

static inline struct footprint make_triangular_band_footprint(int64_t order, int64_t diagonals,
                                                              int64_t uplo, int64_t diag,
                                                              int64_t pitch)
{
    const bool is_upper = uplo == CUBLAS_FILL_MODE_UPPER;
    struct footprint shape = make_band_footprint(order, order, is_upper ? 0 : diagonals,
                                                 is_upper ? diagonals : 0, pitch);
    *(is_upper ? &shape.subdiagonals : &shape.superdiagonals) = -(diag == CUBLAS_DIAG_UNIT);
    return shape;
}

static inline struct index_range footprint_get_column_range(const struct footprint *shape,
                                                            int64_t column)
{
    const int64_t shift = shape->diagonal_row < 0 ? 0 : shape->diagonal_row - column;
    return (struct index_range){max_i64(0, column - shape->superdiagonals) + shift,
                                min_i64(shape->rows, column + shape->subdiagonals + 1) + shift};
}

static inline bool footprint_is_empty(const struct footprint *shape)
{
    return shape->rows <= 0 || shape->columns <= 0;
}

static inline bool footprint_is_rectangle(const struct footprint *shape)
{
    return shape->diagonal_row < 0 && shape->subdiagonals >= shape->rows - 1 &&
           shape->superdiagonals >= shape->columns - 1;
}

/* Whether `shape` is one contiguous range. */
static inline bool footprint_is_dense(const struct footprint *shape)
{
    return footprint_is_rectangle(shape) && (shape->columns == 1 || shape->pitch == shape->rows);
}

/* Returns the number of elements from the array's start to the end of its last column's range. */
static inline int64_t footprint_get_span(const struct footprint *shape)
{
    if (footprint_is_empty(shape))
        return 0;
    const int64_t last = shape->columns - 1;
    return last * shape->pitch + max_i64(0, footprint_get_column_range(shape, last).end);
}

#endif
