/* The callback of a search through directories. */
#ifndef REBLAS_LOADER_VISITOR_H
#define REBLAS_LOADER_VISITOR_H

#include "loader/paths.h"

/* `visit` returns true to end the search, and must not open or close a library. Each function that
 * takes a visitor returns whether `visit` ended the search. */
struct directory_visitor {
    bool (*visit)(const char *directory, void *context);
    void *context;
};

/* Visits `parent` followed by `suffix`, unless `parent` is null. */
static inline bool visit_subdirectory(const char *parent, const char *suffix,
                                      const struct directory_visitor *visitor)
{
    char directory[PATH_MAX];
    return BUILD_PATH(directory, parent, suffix) && visitor->visit(directory, visitor->context);
}

#endif
