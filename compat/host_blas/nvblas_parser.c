#include "host_blas/nvblas_parser.h"

#include "call/routine.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#define WHITESPACE " \t\r"

enum { MAX_DIAGNOSTICS = 20 };

/* NVBLAS implements the level-3 routines of Fortran BLAS. `name` omits the trailing underscore. */
static bool is_nvblas_routine(const char *name)
{
    const size_t length = strlen(name);
    for (const struct routine *routine = routines; routine < routines + ROUTINE_COUNT; ++routine)
        for (int i = 0; routine->level == 3 && i < routine->type_combination_count; ++i) {
            const char *fortran_name = routine->type_combinations[i].blas_name;
            if (fortran_name && strlen(fortran_name) == length + 1 &&
                strncasecmp(fortran_name, name, length) == 0)
                return true;
        }
    return false;
}

bool nvblas_conf_is_disabled(const struct nvblas_conf *conf, const char *routine)
{
    FOR_EACH_STRING (name, &conf->disabled)
        if (strcasecmp(name, routine) == 0)
            return true;
    return false;
}

static const char *parse_disabled_routine(struct nvblas_conf *conf, const char *routine)
{
    if (!is_nvblas_routine(routine))
        return "names no routine of NVBLAS";
    if (!nvblas_conf_is_disabled(conf, routine))
        strings_add(&conf->disabled, "%s", routine);
    return conf->disabled.allocation_failed ? "cannot be stored: out of host memory" : NULL;
}

/* ALL0 is treated as ALL. In NVBLAS, it selects the GPUs of the same type as GPU 0. */
static const char *parse_device_list(struct nvblas_conf *conf, const char *value)
{
    static const char *const usage = "requires ALL, or up to 64 GPU indices from 0 to 63";
    int list[MAX_DEVICES], count = 0;
    if (strcmp(value, "ALL") == 0 || strcmp(value, "ALL0") == 0)
        value = "";
    else if (!*value)
        return usage;
    for (char *end; *value; value = end + strspn(end, WHITESPACE)) {
        const long device = strtol(value, &end, 10);
        if (!isdigit((unsigned char)*value) || device >= MAX_DEVICES || count == MAX_DEVICES)
            return usage;
        list[count++] = (int)device;
    }
    memcpy(conf->devices, list, count * sizeof *list);
    conf->device_count = count;
    return NULL;
}

static const char *add_cpu_blas(struct nvblas_conf *conf, const char *library, int line)
{
    struct cpu_blas_setting *settings =
        reallocarray(conf->cpu_blas, conf->cpu_blas_count + 1, sizeof *settings);
    if (!settings)
        return "cannot be stored: out of host memory";
    settings[conf->cpu_blas_count++] = (struct cpu_blas_setting){library, line};
    conf->cpu_blas = settings;
    return NULL;
}

/* Returns the diagnostic for an invalid line, or null. */
static const char *parse_line(struct nvblas_conf *conf, int line_number, const char *key,
                              const char *value)
{
    static const char disabled_prefix[] = "NVBLAS_GPU_DISABLED_";
    if (starts_with(key, disabled_prefix))
        return parse_disabled_routine(conf, key + strlen(disabled_prefix));
    if (strcmp(key, "NVBLAS_GPU_LIST") == 0)
        return parse_device_list(conf, value);
    if (strcmp(key, "NVBLAS_CPU_BLAS_LIB") == 0)
        return *value ? add_cpu_blas(conf, value, line_number) : "requires a library path";
    if (strcmp(key, "NVBLAS_LOGFILE") == 0) {
        if (*value)
            conf->log_path = value;
        return *value ? NULL : "requires a file path";
    }
    if (strcmp(key, "NVBLAS_TRACE_LOG_ENABLED") == 0) {
        conf->is_trace_enabled = true;
        return NULL;
    }
    const bool is_tuning = strcmp(key, "NVBLAS_TILE_DIM") == 0 ||
                           strcmp(key, "NVBLAS_AUTOPIN_MEM_ENABLED") == 0 ||
                           starts_with(key, "NVBLAS_CPU_RATIO_");
    return is_tuning ? NULL : "is not an NVBLAS key";
}

void nvblas_print_diagnostic(FILE *diagnostics, const char *path, int line, const char *key,
                             const char *diagnostic)
{
    fprintf(diagnostics, "reblas: %s, line %d, is ignored: %.60s %s\n", path, line, key,
            diagnostic);
}

struct nvblas_conf nvblas_parse(const char *path, char *text, FILE *diagnostics)
{
    struct nvblas_conf conf = {0};
    text = (char *)skip_byte_order_mark(text);
    for (int line_number = 1, invalid_count = 0; text; ++line_number) {
        const bool is_crlf = starts_with(text + strcspn(text, "\r\n"), "\r\n");
        char *line = strsep(&text, is_crlf ? "\n" : "\r\n");
        char *key = line + strspn(line, WHITESPACE), *end = key + strcspn(key, "#");
        while (end > key && strchr(WHITESPACE, end[-1]))
            --end;
        *end = '\0';
        char *separator = key + strcspn(key, WHITESPACE);
        const char *value = separator + strspn(separator, WHITESPACE);
        *separator = '\0';
        const char *diagnostic = *key ? parse_line(&conf, line_number, key, value) : NULL;
        if (diagnostic && invalid_count++ < MAX_DIAGNOSTICS)
            nvblas_print_diagnostic(diagnostics, path, line_number, key, diagnostic);
    }
    return conf;
}
