#include "jit/helper/header_files.h"

#include "base/files.h"
#include "jit/blob.h"
#include "jit/normalize.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_HEADER_BYTES = 1 << 30 };

static bool is_enabled;

void enable_header_normalization(void) { is_enabled = true; }

static FILE *open_file(const char *path, const char *mode)
{
    struct blob file = {0};
    const bool is_text =
        is_enabled && *mode == 'r' && !strchr(mode, '+') &&
        file_read(path, MAX_HEADER_BYTES, &file.data, &file.size) == CUBLAS_STATUS_SUCCESS &&
        file.size > 0 && strlen(file.data) == file.size;
    /* The stream uses `text` until the process ends. */
    char *text = is_text ? normalize_source(file.data) : NULL;
    free(file.data);
    if (is_text)
        return text ? fmemopen(text, strlen(text), "r") : NULL;
    FILE *(*next_fopen)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
    return next_fopen(path, mode);
}

FILE *fopen(const char *path, const char *mode) { return open_file(path, mode); }
FILE *fopen64(const char *path, const char *mode) { return open_file(path, mode); }
