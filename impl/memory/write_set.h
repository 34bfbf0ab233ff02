/* The bytes of a resident region that calls have written. Writes are kept as their footprints until
 * the bytes are needed, so a call that repeats an earlier one costs a hash lookup. */
#ifndef REBLAS_MEMORY_WRITE_SET_H
#define REBLAS_MEMORY_WRITE_SET_H

#include "memory/byte_set.h"
#include "memory/tensor.h"

/* Copies of `shape` at every position of `axes`, whose strides are not negative. */
struct write_pattern {
    int64_t offset; /* the byte offset of the lowest copy */
    int64_t element_bytes;
    struct footprint shape;
    struct axes axes;
};

struct write_set {
    struct byte_set bytes;
    struct pending_write *pending_writes;
};

cublasStatus_t write_set_create(struct write_set *set, int64_t region_bytes);
void write_set_destroy(struct write_set *set);

/* Adds `pattern`, and cannot fail. `span` covers the pattern. The pattern is hashed, so its padding
 * must be zero. */
void write_set_add(struct write_set *set, const struct write_pattern *pattern,
                   struct index_range span);

/* Makes `set->bytes` complete within `range`, where it can then be read and cleared. */
void write_set_resolve(struct write_set *set, struct index_range range);

#endif
