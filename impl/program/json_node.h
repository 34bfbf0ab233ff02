/* Typed access to a parsed JSON document. A failure's message gives the path, the value and what
 * was expected: arguments[1].extent = "8", expected an integer. */
#ifndef REBLAS_PROGRAM_JSON_NODE_H
#define REBLAS_PROGRAM_JSON_NODE_H

#include "program/json.h"

struct json_node {
    json_t *value; /* null if the key is missing */
    char path[96]; /* empty for the root */
};

struct json_node get_member(const struct json_node *object, const char *key);
struct json_node get_element(const struct json_node *array, size_t index);

/* Returns INVALID_VALUE. `expected` describes the valid values. */
cublasStatus_t reject_node(const struct json_node *node, const char *expected);

/* Prefixes the node's path to the message of a failed `status`, and returns `status`. */
cublasStatus_t add_node_path(const struct json_node *node, cublasStatus_t status);

/* Requires an object that has no key other than `keys`, which a null pointer terminates. */
cublasStatus_t check_object(const struct json_node *node, const char *const *keys);

/* Each read_ function reads the member `key` of `object`, which must be present. */
cublasStatus_t read_integer(const struct json_node *object, const char *key, json_int_t *value);
cublasStatus_t read_boolean(const struct json_node *object, const char *key, bool *value);
cublasStatus_t read_string(const struct json_node *object, const char *key, const char **value);

/* Sets `*index` to the string's index in `keywords`, whose empty entries match nothing. */
cublasStatus_t read_keyword(const struct json_node *object, const char *key,
                            const char *const *keywords, int keyword_count, int *index);

static inline bool has_member(const struct json_node *object, const char *key)
{
    return jansson.json_object_get(object->value, key);
}

#endif
