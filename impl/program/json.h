/* Jansson, loaded with dlopen on first use: a preloaded library must not add symbols that could
 * collide with the application's own JSON library. */
#ifndef REBLAS_PROGRAM_JSON_H
#define REBLAS_PROGRAM_JSON_H

#include "loader/search.h"

#include <jansson.h>

#define JSON_FUNCTIONS(X)                                                                          \
    X(json_array_append_new)                                                                       \
    X(json_array_get)                                                                              \
    X(json_array_size)                                                                             \
    X(json_delete)                                                                                 \
    X(json_dumps)                                                                                  \
    X(json_integer_value)                                                                          \
    X(json_load_callback)                                                                          \
    X(json_object_get)                                                                             \
    X(json_object_iter)                                                                            \
    X(json_object_iter_key)                                                                        \
    X(json_object_iter_next)                                                                       \
    X(json_pack)                                                                                   \
    X(json_string_value)                                                                           \
    X(json_unpack_ex)

extern struct jansson {
    JSON_FUNCTIONS(FUNCTION_POINTER)
} jansson;

cublasStatus_t json_open(void);

/* Parses `size` bytes of `text`. If an allocation fails, Jansson may drop a character or a key and
 * still report success, so json_parse also checks errno. */
cublasStatus_t json_parse(const char *text, size_t size, json_t **value);

/* Frees `value`, which must have no other reference. `value` may be null. */
static inline void json_free(json_t *value)
{
    if (value)
        jansson.json_delete(value);
}

/* Encodes `bytes` as a string, or as {"hex": ...} if they are not UTF-8 text. Returns null if
 * allocation fails. */
json_t *json_encode_bytes(const char *bytes, size_t size);

/* Decodes a value from json_encode_bytes into a NUL-terminated buffer that the caller frees.
 * Returns false for any other value. */
bool json_decode_bytes(json_t *value, char **bytes, size_t *size);

#endif
