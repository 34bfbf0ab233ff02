/* Strided tensor layouts, and their decomposition into planes in address order. */
#ifndef REBLAS_MEMORY_TENSOR_H
#define REBLAS_MEMORY_TENSOR_H

#include "base/status.h"
#include "memory/footprint.h"

enum { MAX_RANK = 8 };

/* MAX_ELEMENTS also limits the bytes that a tensor spans. No address space is larger. */
#define MAX_ELEMENTS ((int64_t)1 << 56)

/* Strides are in elements. */
struct axes {
    int rank;
    int64_t extents[MAX_RANK], strides[MAX_RANK];
};

struct tensor {
    int type;
    struct axes axes; /* in the user's order: the last axis varies fastest */
    int64_t size;
    int64_t origin_offset; /* in elements, from the lowest address to element 0 */
    int64_t span;          /* in elements, from the lowest address to past the highest */
    bool may_overlap;      /* two indices may refer to the same element */

    /* The axes sorted by stride and merged: `plane` has the first two, and `planes` the others. */
    struct footprint plane;
    struct axes planes;
};

/* A null `strides` selects a contiguous row-major layout. */
cublasStatus_t tensor_describe(struct tensor *tensor, int type, int rank, const int64_t *extents,
                               const int64_t *strides);

/* Computes the layout of the staged copy of `tensor`: its planes are consecutive, with no gaps. */
void tensor_pack(const struct tensor *tensor, struct tensor *packed);

bool tensors_have_same_footprint(const struct tensor *a, const struct tensor *b);

/* Returns the element offset of the linear index `position`. The first axis varies fastest. */
static inline int64_t axes_get_offset(const struct axes *axes, int64_t position)
{
    int64_t offset = 0;
    for (int a = 0; a < axes->rank; position /= axes->extents[a++])
        offset += position % axes->extents[a] * axes->strides[a];
    return offset;
}

static inline int64_t axes_get_size(const struct axes *axes)
{
    int64_t size = 1;
    for (int a = 0; a < axes->rank; ++a)
        size *= axes->extents[a];
    return size;
}

#endif
