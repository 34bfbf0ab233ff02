#include "program/json_node.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_QUOTED_BYTES = 80, KEYWORD_LIST_BYTES = 256 };

struct json_node get_member(const struct json_node *object, const char *key)
{
    struct json_node member = {.value = jansson.json_object_get(object->value, key)};
    snprintf(member.path, sizeof member.path, "%.60s%s%.30s", object->path,
             *object->path ? "." : "", key);
    return member;
}

struct json_node get_element(const struct json_node *array, size_t index)
{
    struct json_node element = {.value = jansson.json_array_get(array->value, index)};
    snprintf(element.path, sizeof element.path, "%.60s[%zu]", array->path, index);
    return element;
}

cublasStatus_t reject_node(const struct json_node *node, const char *expected)
{
    if (!node->value)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "%s is missing, expected %s", node->path,
                    expected);
    char *text = jansson.json_dumps(node->value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    if (!text)
        return FAIL_NO_HOST_MEMORY();
    set_last_error("%s = %.*s%s, expected %s", *node->path ? node->path : "the document",
                   MAX_QUOTED_BYTES, text, strlen(text) > MAX_QUOTED_BYTES ? "..." : "", expected);
    free(text);
    return CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t add_node_path(const struct json_node *node, cublasStatus_t status)
{
    return status ? FAIL(status, "%s: %s", node->path, get_last_error()) : status;
}

/* Formats `keywords` as "a", "b" or "c" in `list`, which holds KEYWORD_LIST_BYTES bytes. */
static const char *format_keywords(const char *const *keywords, int count, char *list)
{
    *list = '\0';
    for (int i = 0; i < count; ++i) {
        const size_t length = strlen(list);
        if (*keywords[i])
            snprintf(list + length, KEYWORD_LIST_BYTES - length, "%s\"%s\"",
                     length == 0      ? ""
                     : i == count - 1 ? " or "
                                      : ", ",
                     keywords[i]);
    }
    return list;
}

/* Returns `count` if `text` is not found. */
static int find_keyword(const char *const *keywords, int count, const char *text)
{
    int index = 0;
    while (index < count && (!*text || strcmp(keywords[index], text) != 0))
        ++index;
    return index;
}

cublasStatus_t check_object(const struct json_node *node, const char *const *keys)
{
    if (!json_is_object(node->value))
        return reject_node(node, "an object");
    int key_count = 0;
    while (keys[key_count])
        ++key_count;
    for (void *member = jansson.json_object_iter(node->value); member;
         member = jansson.json_object_iter_next(node->value, member)) {
        const char *key = jansson.json_object_iter_key(member);
        char list[KEYWORD_LIST_BYTES];
        if (find_keyword(keys, key_count, key) == key_count)
            return FAIL(CUBLAS_STATUS_INVALID_VALUE, "unknown key \"%.*s\"%s%s, expected %s",
                        MAX_QUOTED_BYTES, key, *node->path ? " in " : "", node->path,
                        format_keywords(keys, key_count, list));
    }
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t read_integer(const struct json_node *object, const char *key, json_int_t *value)
{
    const struct json_node member = get_member(object, key);
    *value = jansson.json_integer_value(member.value);
    return json_is_integer(member.value) ? CUBLAS_STATUS_SUCCESS
                                         : reject_node(&member, "an integer");
}

cublasStatus_t read_boolean(const struct json_node *object, const char *key, bool *value)
{
    const struct json_node member = get_member(object, key);
    *value = json_is_true(member.value);
    return json_is_boolean(member.value) ? CUBLAS_STATUS_SUCCESS
                                         : reject_node(&member, "true or false");
}

cublasStatus_t read_string(const struct json_node *object, const char *key, const char **value)
{
    const struct json_node member = get_member(object, key);
    *value = jansson.json_string_value(member.value);
    return *value ? CUBLAS_STATUS_SUCCESS : reject_node(&member, "a string");
}

cublasStatus_t read_keyword(const struct json_node *object, const char *key,
                            const char *const *keywords, int keyword_count, int *index)
{
    const struct json_node member = get_member(object, key);
    const char *text = jansson.json_string_value(member.value);
    char list[KEYWORD_LIST_BYTES];
    *index = find_keyword(keywords, keyword_count, text ? text : "");
    return *index < keyword_count
               ? CUBLAS_STATUS_SUCCESS
               : reject_node(&member, format_keywords(keywords, keyword_count, list));
}
