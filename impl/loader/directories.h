/* The directories in which NVIDIA's libraries are searched for. The audit module shares this code,
 * so it allocates nothing and calls only the functions in impl/audit/runtime.c. */
#ifndef REBLAS_LOADER_DIRECTORIES_H
#define REBLAS_LOADER_DIRECTORIES_H

#include "loader/objects.h"
#include "loader/visitor.h"

#define CUDA_MAJOR_TEXT EXPANDED_STRING_OF(REBLAS_CUDA_MAJOR)
#define CUDA_SONAME(stem) stem ".so." CUDA_MAJOR_TEXT

/* Visits the directories of the loaded objects with the soname `soname` that are not shims. */
bool visit_loaded_directories(const char *soname, const struct directory_visitor *visitor);

/* Visits the directories that the loader's cache lists for the file `name`. */
bool visit_cached_directories(const char *name, const struct directory_visitor *visitor);

/* Visits, in the loader's order, the directories that it searches when `requester` needs `name`. */
bool visit_loader_directories(const struct loaded_object *requester, const char *name,
                              const struct directory_visitor *visitor);

/* Visits the directories in the order of docs/settings.md. `companion_soname` is a library that is
 * installed in the same directory as `soname`. */
bool visit_installation_directories(const char *soname, const char *companion_soname,
                                    const struct directory_visitor *visitor);

/* The context of check_vendor_file. */
struct vendor_file_search {
    const char *name;
    char *path; /* PATH_MAX bytes */
};

/* A `visit` function that accepts a directory in which `name` is a library but not a shim. */
bool check_vendor_file(const char *directory, void *search);

/* Copies `path` to the PATH_MAX bytes of `expanded`, with the directory of `object` for $ORIGIN. */
bool expand_origin(const char *path, const struct loaded_object *object, char *expanded);

#endif
