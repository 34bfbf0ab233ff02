/* Device headers that abi/generator/kernels.py compiles into the library as text. */
#ifndef REBLAS_JIT_EMBEDDED_HEADERS_H
#define REBLAS_JIT_EMBEDDED_HEADERS_H

#include <stdbool.h>
#include <stddef.h>

struct embedded_header {
    const char *name, *text;
    const char *digest; /* of `name` and `text` */
    int include_count;
    const int *includes; /* the indices of the embedded headers that `text` includes directly */
};

struct embedded_headers {
    int count;
    const struct embedded_header *headers;
};

/* The headers for reblas's kernels, and the headers for users' sources. */
extern const struct embedded_headers kernel_headers, bundled_headers;

/* Sets is_included[i] for the header named by the first `name_length` bytes of `name`, and for all
 * that it includes transitively. Returns false if `set` has no such header. */
bool mark_included_headers(const struct embedded_headers *set, const char *name, size_t name_length,
                           bool *is_included);

#endif
