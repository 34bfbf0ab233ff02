/* Splits a transfer into rectangular chunks that fit a bounce buffer, and packs and unpacks
 * them. */
#ifndef REBLAS_MEMORY_CHUNKS_H
#define REBLAS_MEMORY_CHUNKS_H

#include "memory/transfer.h"

struct chunk_layout {
    struct transfer transfer; /* with its columns merged if host and device are both dense */
    int64_t rows, columns;    /* the dimensions of a full chunk */
    int64_t count;
};

/* Column indices run consecutively through all the arrays of the transfer. */
struct chunk {
    int64_t first_row, rows, first_column, columns;
};

/* Describes `transfer` as one column if it is dense on both the host and the device. */
void transfer_merge_columns(struct transfer *transfer);

/* `chunk_bytes` must be at least the size of one element. */
struct chunk_layout make_chunk_layout(const struct transfer *transfer, int64_t chunk_bytes);
struct chunk get_chunk(const struct chunk_layout *layout, int64_t index);

/* Packs `chunk` from the host arrays densely into `buffer` (TO_DEVICE), or unpacks it (TO_HOST).
 * Returns the number of bytes copied. */
int64_t chunk_copy(const struct transfer *transfer, const struct chunk *chunk, char *buffer,
                   enum direction direction);

#endif
