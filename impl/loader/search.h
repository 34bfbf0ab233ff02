/* Finds NVIDIA's libraries, preferring the copies that the program itself would use. */
#ifndef REBLAS_LOADER_SEARCH_H
#define REBLAS_LOADER_SEARCH_H

#include "base/common.h"
#include "base/status.h"
#include "loader/directories.h"

#include <cuda.h>

struct required_library {
    const char *soname;
    const char *companion_soname; /* in the same directory; never replaced by a shim */
    const char *install_hint;
    bool (*is_acceptable)(const char *path); /* if null, any readable file is accepted */
};

/* Writes the path of `required` to the PATH_MAX bytes of `path`. Loads no library, except in
 * `is_acceptable` and, as a last resort, the companion, which the loader may find in its cache. */
cublasStatus_t library_find(const struct required_library *required, char *path);

/* Like dlopen, but the audit module does not replace the file at `path` with a shim. */
void *open_unredirected(const char *path, int mode);

/* A symbol that library_open resolves, and the variable that receives its address. */
struct required_symbol {
    const char *name;
    void **address;
};

cublasStatus_t library_open(const char *path, const struct required_symbol *symbols, int count);

/* For X-macro lists of functions, whose pointers are struct members with the functions' names. */
#define FUNCTION_POINTER(name) __typeof__(&(name)) name; /* NOLINT(bugprone-macro-parentheses) */
#define REQUIRED_SYMBOL(table, name) {EXPANDED_STRING_OF(name), (void **)&(table).name},

#endif
