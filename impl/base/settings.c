#include "base/settings.h"

#include "base/once.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_CACHE_MIB = 1024 };

static struct settings process_settings;

const char *get_route_name(enum route route)
{
    static const char *const names[] = {"auto", "gpu", "vendor", "cpu", "none"};
    return names[route];
}

const char *get_environment_value(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

int get_environment_integer(const char *const *names, int minimum, int default_value)
{
    for (; *names; ++names) {
        const char *text = get_environment_value(*names);
        char *end = NULL;
        const long value = text ? strtol(text, &end, 10) : 0;
        if (text && end != text && value >= minimum && value <= INT_MAX)
            return (int)value;
    }
    return default_value;
}

/* One byte longer than the longest path, so that a truncated value is still invalid. */
typedef char setting_text[PATH_MAX + 1];

/* Copies the variable `name` and `suffix` to `copy`, because the program may change its
 * environment. Returns null if the variable is unset or empty. */
static const char *copy_variable(const char *name, const char *suffix, setting_text copy)
{
    const char *value = get_environment_value(name);
    if (value)
        snprintf(copy, sizeof(setting_text), "%s%s", value, suffix);
    return value ? copy : NULL;
}

static const char *read_destination(const char *name, setting_text copy)
{
    return copy_variable(name, "", copy) && strcmp(copy, "0") != 0 ? copy : NULL;
}

static enum route read_route(void)
{
    const char *value = get_environment_value("REBLAS_ROUTE");
    if (!value)
        return ROUTE_AUTO;
    for (enum route route = ROUTE_AUTO; route < ROUTE_NONE; ++route)
        if (strcmp(value, get_route_name(route)) == 0)
            return route;
    fprintf(stderr, "reblas: REBLAS_ROUTE=%s is not auto, gpu, vendor or cpu; using auto\n", value);
    return ROUTE_AUTO;
}

static int64_t read_cache_mib(void)
{
    enum { MAX_DIGITS = 10 };
    const char *value = get_environment_value("REBLAS_CACHE_MIB");
    if (!value)
        return DEFAULT_CACHE_MIB;
    if (!value[strspn(value, "0123456789")] && strlen(value) <= MAX_DIGITS)
        return strtoll(value, NULL, 10);
    fprintf(stderr,
            "reblas: REBLAS_CACHE_MIB=%s is not an unsigned integer of up to %d digits; using %d\n",
            value, MAX_DIGITS, DEFAULT_CACHE_MIB);
    return DEFAULT_CACHE_MIB;
}

static void read_settings(void)
{
    static setting_text log, report, cpu_blas, cache;
    process_settings.route = read_route();
    process_settings.log = read_destination("REBLAS_LOG", log);
    process_settings.report = read_destination("REBLAS_REPORT", report);
    process_settings.cpu_blas = copy_variable("REBLAS_CPU_BLAS", "", cpu_blas);
    process_settings.cache_directory = copy_variable("REBLAS_CACHE_DIR", "", cache);
    if (!process_settings.cache_directory)
        process_settings.cache_directory = copy_variable("XDG_CACHE_HOME", "/reblas", cache);
    if (!process_settings.cache_directory)
        process_settings.cache_directory = copy_variable("HOME", "/.cache/reblas", cache);
    process_settings.cache_bytes = read_cache_mib() << 20;
    process_settings.is_tracing = process_settings.log || process_settings.report ||
                                  get_environment_value("NVTX_INJECTION64_PATH");
}

const struct settings *get_settings(void)
{
    ONCE(read_settings);
    return &process_settings;
}
