/* The REBLAS_ environment variables, read once. */
#ifndef REBLAS_BASE_SETTINGS_H
#define REBLAS_BASE_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

enum route { ROUTE_AUTO, ROUTE_GPU, ROUTE_VENDOR, ROUTE_CPU, ROUTE_NONE };

/* `reblas run --prestart` sets this variable. */
#define PRESTART_VARIABLE "REBLAS_PRESTART_PID"

/* A string is null where its variable is unset or empty. */
struct settings {
    enum route route;
    const char *log, *report;    /* "1" for stderr, else a file */
    const char *cache_directory; /* also null if HOME is unset */
    int64_t cache_bytes;
    const char *cpu_blas;
    bool is_tracing; /* a log, a report or a profiler records each call */
};

const struct settings *get_settings(void);
const char *get_route_name(enum route route);

/* Returns the environment variable `name`, or null if it is unset or empty. */
const char *get_environment_value(const char *name);

/* Parses the leading integer of each variable in the null-terminated `names`. Returns the first
 * value that is >= `minimum`, or else `default_value`. */
int get_environment_integer(const char *const *names, int minimum, int default_value);

#endif
