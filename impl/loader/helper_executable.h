/* Finds the executables in lib/reblas, relative to libreblas, so that an installation can move. */
#ifndef REBLAS_LOADER_HELPER_EXECUTABLE_H
#define REBLAS_LOADER_HELPER_EXECUTABLE_H

#include "base/status.h"

/* Writes up to PATH_MAX bytes to `path`. */
cublasStatus_t find_helper_executable(const char *name, char *path);

#endif
