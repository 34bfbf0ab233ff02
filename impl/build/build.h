/* The compile driver: describes a build and runs it. */
#ifndef REBLAS_BUILD_BUILD_H
#define REBLAS_BUILD_BUILD_H

#include "base/status.h"
#include "base/strings.h"

#include <reblas.h>

#include <limits.h>
#include <string.h>

enum { BUILD_OPTION_COUNT = REBLAS_WORKING_FOLDER + 1, BUILD_FLAG_COUNT = REBLAS_DRY_RUN + 1 };

enum input_kind { INPUT_CUDA, INPUT_C, INPUT_OBJECT_OR_ARCHIVE, INPUT_SHARED };

struct input {
    enum input_kind kind;
    char *name;
    char *path; /* absolute; null for a source from memory */
    char *text; /* null for an object file or a library */
    struct input *next;
};

struct build {
    reblas_output output;
    struct input *inputs;
    struct strings options[BUILD_OPTION_COUNT]; /* directories are absolute */
    bool flags[BUILD_FLAG_COUNT];
    reblas_listener on_command, on_output;
    void *user;
    char path[PATH_MAX], *log;
};

cublasStatus_t build_add_source(struct build *build, const char *name, const char *source);
cublasStatus_t build_add_file(struct build *build, const char *path);
cublasStatus_t build_set_option(struct build *build, reblas_build_option option, const char *text);
void build_free(struct build *build);

cublasStatus_t build_run(struct build *build);

/* nvcc runs its subcommands through a shell, with paths in double quotes. */
static inline bool is_safe_for_nvcc(const char *path) { return !strpbrk(path, "\"$`\\\n"); }

#endif
