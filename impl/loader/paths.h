/* Builds paths in PATH_MAX bytes without stdio, which the audit module does not have. */
#ifndef REBLAS_LOADER_PATHS_H
#define REBLAS_LOADER_PATHS_H

#include "base/common.h"

#include <limits.h>

/* Returns false if a part is null or the result is too long. `path` may be the first part. */
static inline bool concatenate_path(char *path, const char *const *parts, int part_count)
{
    size_t length = 0;
    for (int i = 0; i < part_count; ++i) {
        if (!parts[i] || length + strlen(parts[i]) >= PATH_MAX)
            return false;
        for (const char *character = parts[i]; *character; ++character)
            path[length++] = *character;
    }
    path[length] = '\0';
    return true;
}

#define BUILD_PATH(path, ...)                                                                      \
    concatenate_path(path, (const char *const[]){__VA_ARGS__},                                     \
                     COUNT_OF(((const char *const[]){__VA_ARGS__})))

/* Removes the last slash and what follows it. Returns false if `path` has no slash. */
static inline bool remove_last_component(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
    return slash;
}

/* Copies the first entry of the colon-separated `*list` to `entry` and advances `*list`. An entry
 * that is too long becomes empty. Returns false at the end of the list, or if `*list` is null. */
static inline bool read_list_entry(const char **list, char *entry)
{
    if (!*list || !**list)
        return false;
    const size_t length = strcspn(*list, ":"), copied = length < PATH_MAX ? length : 0;
    memcpy(entry, *list, copied);
    entry[copied] = '\0';
    *list += length + ((*list)[length] == ':');
    return true;
}

#endif
