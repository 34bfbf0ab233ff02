/* Directories for NVRTC's automatic precompiled headers (PCH), which are valid only in the process
 * that created them. */
#ifndef REBLAS_JIT_PRECOMPILED_H
#define REBLAS_JIT_PRECOMPILED_H

#include "jit/blob.h"

#include <stdbool.h>

/* NVRTC does not detect an edited header, so each `key` gets its own directory, whose path is
 * written to `directory` (PATH_MAX bytes). Returns false if none is available. Otherwise the
 * calling thread has exclusive use until release_pch_directory. */
bool acquire_pch_directory(cache_key key, char *directory);
void release_pch_directory(void);

#endif
