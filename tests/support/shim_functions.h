/* Resolves functions in a shim library other than the one that the tests link. */
#ifndef REBLAS_TESTS_SHIM_FUNCTIONS_H
#define REBLAS_TESTS_SHIM_FUNCTIONS_H

#include "suite.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

static inline void *get_shim_function(const char *file, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/lib/%s", get_build_directory(), file);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    ck_assert_msg(library, "%s", dlerror());
    void *function = dlsym(library, name);
    ck_assert_msg(function, "%s", dlerror());
    return function;
}

typedef void fortran_dgemm(const char *, const char *, const int *, const int *, const int *,
                           const double *, const double *, const int *, const double *, const int *,
                           const double *, double *, const int *);

#define SHIM_FUNCTION(suffix, name)                                                                \
    ((__typeof__(&(name)))get_shim_function("reblas/libcublas.so." suffix,                         \
                                            EXPANDED_STRING_OF(name)))

#endif
