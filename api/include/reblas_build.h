/* The compile driver. Include reblas.h, not this file. */
#ifndef REBLAS_BUILD_H
#define REBLAS_BUILD_H

/* A build holds sources, options and one output. Only one thread at a time may use it. */
typedef struct reblas_build_data *reblas_build;

/* LTO-IR, PTX and cubin outputs need only NVRTC; the others need nvcc. */
typedef int reblas_output;
enum {
    REBLAS_LTO_IR = 0,
    REBLAS_PTX = 1,
    REBLAS_CUBIN = 2,
    REBLAS_FATBIN = 3,
    REBLAS_OBJECT = 4,
    REBLAS_SHARED_LIBRARY = 5,
    REBLAS_EXECUTABLE = 6
};

typedef int reblas_build_option;
enum {
    /* Each value is appended to a list. */
    REBLAS_ARCHITECTURE = 0, /* such as 90 or sm_90a; by default the local GPU's */
    REBLAS_DEFINE = 1,       /* NAME or NAME=VALUE */
    REBLAS_INCLUDE_FOLDER = 2,
    REBLAS_LIBRARY_FOLDER = 3,
    REBLAS_LIBRARY = 4, /* m for libm */
    REBLAS_COMPILER_OPTION = 5,
    REBLAS_HOST_OPTION = 6,
    REBLAS_LINKER_OPTION = 7,

    /* Each value is appended to a list that replaces the default list. An empty value appends
     * nothing. */
    REBLAS_SYSTEM_INCLUDE_FOLDER = 8,
    REBLAS_SYSTEM_LIBRARY = 9,
    REBLAS_DEFAULT_OPTION = 10,

    /* Each value replaces the previous one. */
    REBLAS_OUTPUT_NAME = 11,
    REBLAS_TOOLKIT = 12,
    REBLAS_HOST_COMPILER = 13,
    REBLAS_TARGET_FOLDER = 14,
    REBLAS_WORKING_FOLDER = 15
};

typedef int reblas_build_flag;
enum { REBLAS_KEEP_INTERMEDIATES = 0, REBLAS_EXTERN_C = 1, REBLAS_DRY_RUN = 2 };

/* A callback. `text` is valid only during the call. */
typedef void (*reblas_listener)(const char *text, void *user);

REBLAS_API reblas_status reblas_build_create(reblas_build *build, reblas_output output);
REBLAS_API reblas_status reblas_build_destroy(reblas_build build);

/* Adds CUDA source from memory. Diagnostics refer to it as `name`. */
REBLAS_API reblas_status reblas_build_add_source(reblas_build build, const char *name,
                                                 const char *source);
/* Adds a file: .c is compiled as C; .o, .a, .so and .so.VERSION are linked; any other is compiled
 * as CUDA. A source file is read during this call. */
REBLAS_API reblas_status reblas_build_add_file(reblas_build build, const char *path);

REBLAS_API reblas_status reblas_build_set(reblas_build build, reblas_build_option option,
                                          const char *text);
REBLAS_API reblas_status reblas_build_set_flag(reblas_build build, reblas_build_flag flag,
                                               int is_set);

/* `on_command` receives each command, quoted for a shell, and `on_output` receives that command's
 * output. Either may be null. */
REBLAS_API reblas_status reblas_build_set_listeners(reblas_build build, reblas_listener on_command,
                                                    reblas_listener on_output, void *user);

/* Runs the build and sets `*path` to the output's absolute path. A failure creates no output and
 * leaves an existing one unchanged. The path and the compiler log are valid until the build is run
 * again or destroyed. */
REBLAS_API reblas_status reblas_build_run(reblas_build build, const char **path);
REBLAS_API reblas_status reblas_build_log(reblas_build build, const char **log);

#endif
