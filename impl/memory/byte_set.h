/* A set of byte offsets, as a two-level bitmap. Adding a range takes one store for each 4 KiB. */
#ifndef REBLAS_MEMORY_BYTE_SET_H
#define REBLAS_MEMORY_BYTE_SET_H

#include "base/status.h"
#include "memory/footprint.h"

struct byte_set {
    unsigned char *page_states;
    uint64_t *bits; /* valid only in pages that are partly in the set */
};

/* Creates an empty set for the offsets below `size`. No later operation allocates. */
cublasStatus_t byte_set_create(struct byte_set *set, int64_t size);
void byte_set_destroy(struct byte_set *set);

void byte_set_add(struct byte_set *set, struct index_range range);
void byte_set_remove(struct byte_set *set, struct index_range range);

/* Returns the first maximal range of members within `range`, or an empty range if there is none. */
struct index_range byte_set_find_range(const struct byte_set *set, struct index_range range);

#endif
