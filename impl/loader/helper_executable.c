#include "loader/helper_executable.h"

#include "base/files.h"
#include "base/once.h"
#include "loader/directories.h"

#include <libgen.h>
#include <stdlib.h>

static char library_directory[PATH_MAX];

static bool store_directory(const char *directory, void *destination)
{
    return make_absolute(directory, destination) == CUBLAS_STATUS_SUCCESS;
}

/* dladdr would wait for a constructor that may be waiting for the calling thread. */
static void find_library_directory(void)
{
    visit_loaded_directories(REBLAS_SONAME,
                             &(struct directory_visitor){store_directory, library_directory});
}

/* The path of libreblas may be relative, so it is resolved before the program can call chdir. */
__attribute__((constructor)) static void find_library_directory_once(void)
{
    ONCE(find_library_directory);
}

cublasStatus_t find_helper_executable(const char *name, char *path)
{
    char library[PATH_MAX];
    find_library_directory_once();
    /* libreblas may have been loaded through a symbolic link in another directory. */
    if (!*library_directory || !BUILD_PATH(path, library_directory, "/" REBLAS_SONAME) ||
        !BUILD_PATH(path, realpath(path, library) ? dirname(library) : library_directory,
                    "/reblas/", name))
        return FAIL(CUBLAS_STATUS_NOT_INITIALIZED,
                    "cannot find reblas/%s: the directory of " REBLAS_SONAME " is unknown", name);
    return CUBLAS_STATUS_SUCCESS;
}
