/* Tensors with random layouts, each with a host model of its expected contents. Independent of the
 * core library. */
#ifndef REBLAS_TESTS_TENSORS_H
#define REBLAS_TESTS_TENSORS_H

#include "memory.h"
#include "numbers.h"
#include "programs.h"

enum { MAX_TEST_RANK = 8 };

struct shape {
    int rank;
    int64_t extents[MAX_TEST_RANK];
};

struct model {
    reblas_type type;
    struct shape shape;
    int64_t strides[MAX_TEST_RANK];
    /* base_offset is the index of element 0 in the allocation, which has `count` elements. */
    int64_t element_bytes, base_offset, count;
    enum memory memory;
    char *expected, *allocation;
    reblas_tensor tensor;
};

/* Returns a shape with at most about `size` elements. */
struct shape make_random_shape(int64_t size);

/* Returns `shape` with some extents set to 1, and possibly with leading unit axes removed. */
struct shape make_random_broadcast(struct shape shape);

/* Advances `position` in row-major order, starting from all zeros. Returns false after the last
 * position. */
bool advance_coordinates(const struct shape *shape, int64_t *position);

/* Creates a tensor filled with small integers, including its padding. If `strides` is null, they
 * are random. A device allocation ends at the last element, so that compute-sanitizer detects
 * overruns. */
struct model model_create(reblas_type type, struct shape shape, const int64_t *strides);

void *model_get_data(const struct model *model);

/* `position` indexes `shape`, to which the model is broadcast. */
void *model_get_element(const struct model *model, const struct shape *shape,
                        const int64_t *position);
number model_get_value(const struct model *model, const struct shape *shape,
                       const int64_t *position);

/* Compares every element of each allocation with its model, then frees both. */
void check_and_free_models(int case_index, int count, struct model *models);

#endif
