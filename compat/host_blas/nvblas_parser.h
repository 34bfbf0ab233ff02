/* Parses the text of an nvblas.conf without applying it. */
#ifndef REBLAS_COMPAT_HOST_BLAS_NVBLAS_PARSER_H
#define REBLAS_COMPAT_HOST_BLAS_NVBLAS_PARSER_H

#include "base/strings.h"
#include "device/gpu.h"

#include <stdio.h>

/* Each string points into the parsed text, or is null. */
struct nvblas_conf {
    struct cpu_blas_setting {
        const char *library;
        int line;
    } * cpu_blas; /* from malloc, in the order of the file */
    int cpu_blas_count;
    const char *log_path;
    bool is_trace_enabled;
    int devices[MAX_DEVICES], device_count; /* a count of 0 selects all GPUs */
    struct strings disabled;                /* routine names, such as dgemm */
};

/* Tokenizes `text` in place, and prints a line to `diagnostics` for each invalid line. */
struct nvblas_conf nvblas_parse(const char *path, char *text, FILE *diagnostics);

void nvblas_print_diagnostic(FILE *diagnostics, const char *path, int line, const char *key,
                             const char *diagnostic);

bool nvblas_conf_is_disabled(const struct nvblas_conf *conf, const char *routine);

#endif
