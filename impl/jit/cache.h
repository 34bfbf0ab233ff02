/* The user's cache of compiled code, and the bundle of prebuilt kernels. A missing or corrupt entry
 * causes a recompilation, never a wrong result. */
#ifndef REBLAS_JIT_CACHE_H
#define REBLAS_JIT_CACHE_H

#include "jit/blob.h"

#include <stdbool.h>
#include <stdint.h>

/* cache_read ignores entries that another user owns, because their code would run on the GPU. */
bool cache_read(cache_key key, struct blob *code);
void cache_write(cache_key key, const struct blob *code);

/* A marker is an entry that has no payload: only the presence of its key matters. */
bool cache_has_marker(cache_key key);
void cache_write_marker(cache_key key);

struct cache_usage {
    int64_t entries, bytes;
};

/* Evicts the least recently used entries until at most `max_bytes` remain, and returns the
 * remaining usage. Only files named as entries, or as their temporary files, are removed. */
struct cache_usage cache_trim(int64_t max_bytes);

/* Sets the bundle's location for an executable that is not in the library's directory. `directory`
 * is not copied. */
void bundle_set_directory(const char *directory);

/* The bundle holds the prebuilt kernels, and is installed with the library. */
bool bundle_read(cache_key key, struct blob *code);
bool bundle_write(const char *directory, cache_key key, const struct blob *code);

#endif
