#include "jit/embedded_headers.h"

#include <string.h>

/* NOLINTNEXTLINE(misc-no-recursion): each header is visited once */
static void mark_header(const struct embedded_headers *set, int index, bool *is_included)
{
    if (is_included[index])
        return;
    is_included[index] = true;
    for (int i = 0; i < set->headers[index].include_count; ++i)
        mark_header(set, set->headers[index].includes[i], is_included);
}

bool mark_included_headers(const struct embedded_headers *set, const char *name, size_t name_length,
                           bool *is_included)
{
    for (int i = 0; i < set->count; ++i)
        if (strncmp(set->headers[i].name, name, name_length) == 0 &&
            !set->headers[i].name[name_length]) {
            mark_header(set, i, is_included);
            return true;
        }
    return false;
}
