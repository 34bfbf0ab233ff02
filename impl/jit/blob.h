/* Code in memory, and the keys under which it is cached. */
#ifndef REBLAS_JIT_BLOB_H
#define REBLAS_JIT_BLOB_H

#include <stddef.h>
#include <string.h>
#include <xxhash.h>

/* `data` is allocated with malloc. */
struct blob {
    char *data;
    size_t size;
};

typedef XXH128_hash_t cache_key;

/* Returns the hash of `key` followed by `data`. Each item is hashed separately, so sequences with
 * the same concatenation get different keys. */
static inline cache_key extend_key(cache_key key, const void *data, size_t size)
{
    const cache_key pair[2] = {key, XXH3_128bits(data, size)};
    return XXH3_128bits(pair, sizeof pair);
}

static inline cache_key extend_key_with_text(cache_key key, const char *text)
{
    return extend_key(key, text, text ? strlen(text) : 0);
}

#endif
