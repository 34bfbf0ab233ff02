/* Fuzzes the nvblas.conf parser against a regular expression for each kind of line. */
#include "parsers.h"

#include "commands.h"
#include "host_blas/nvblas_parser.h"

#define BLANK "[ \t\r]"
#define LINE(pattern) "^" BLANK "*" pattern BLANK "*(#.*)?$"
#define OPTIONAL_VALUE "(" BLANK "[^#]*)?"
#define REQUIRED_VALUE BLANK "+[^ \t\r#][^#]*"
#define GPU BLANK "+0*([0-9]|[1-5][0-9]|6[0-3])"

/* Routine names are case-insensitive. */
static bool disables_routine(const char *line, const char *routine)
{
    const char *name = line + strspn(line, " \t\r") + strlen("NVBLAS_GPU_DISABLED_");
    return MATCHES(line, "^" BLANK "*NVBLAS_GPU_DISABLED_") &&
           strcspn(name, " \t\r#") == strlen(routine) &&
           strncasecmp(name, routine, strlen(routine)) == 0;
}

/* The routines that NVBLAS's manual lists. */
static const char *const routine_names[] = {
    "sgemm", "dgemm", "cgemm", "zgemm", "ssymm",  "dsymm",  "csymm",  "zsymm",  "chemm",  "zhemm",
    "ssyrk", "dsyrk", "csyrk", "zsyrk", "ssyr2k", "dsyr2k", "csyr2k", "zsyr2k", "cherk",  "zherk",
    "strmm", "dtrmm", "ctrmm", "ztrmm", "strsm",  "dtrsm",  "ctrsm",  "ztrsm",  "cher2k", "zher2k"};

struct expected {
    bool is_trace_enabled, has_log, disabled[COUNT_OF(routine_names)];
    int cpu_blas_count, last_cpu_blas_line, invalid_line_count;
};

static bool parse_reference_line(struct expected *expected, const char *line, int line_number)
{
    for (int i = 0; i < COUNT_OF(routine_names); ++i)
        if (disables_routine(line, routine_names[i]))
            return expected->disabled[i] = true;
    if (MATCHES(line, LINE("NVBLAS_TRACE_LOG_ENABLED" OPTIONAL_VALUE)))
        return expected->is_trace_enabled = true;
    if (MATCHES(line, LINE("NVBLAS_LOGFILE" REQUIRED_VALUE)))
        return expected->has_log = true;
    if (MATCHES(line, LINE("NVBLAS_CPU_BLAS_LIB" REQUIRED_VALUE)))
        return ++expected->cpu_blas_count && (expected->last_cpu_blas_line = line_number);
    if (MATCHES(line, LINE("NVBLAS_GPU_LIST(" GPU ")+")))
        return !MATCHES(line, "^[^#0-9]*([0-9]+" BLANK "+){64}[0-9]");
    return MATCHES(line, LINE("(NVBLAS_GPU_LIST" BLANK "+ALL0?)?")) ||
           MATCHES(line,
                   LINE("NVBLAS_(TILE_DIM|AUTOPIN_MEM_ENABLED|CPU_RATIO_[^#]*)" OPTIONAL_VALUE));
}

static bool check_conf(const char *bytes, size_t size)
{
    enum { MAX_WARNING_COUNT = 20 };
    struct expected expected = {0};
    struct blob text = copy_bytes(bytes, size), warnings;
    char *remaining = (char *)skip_byte_order_mark(text.data);
    for (char *cursor = remaining; (cursor = strchr(cursor, '\r')); ++cursor)
        *cursor = cursor[1] == '\n' ? ' ' : '\n';
    for (int line_number = 1; remaining; ++line_number)
        expected.invalid_line_count +=
            !parse_reference_line(&expected, strsep(&remaining, "\n"), line_number);

    FILE *stream = open_memstream(&warnings.data, &warnings.size);
    const struct nvblas_conf conf = nvblas_parse("input", memcpy(text.data, bytes, size), stream);
    ASSERT_PROPERTY(fclose(stream) == 0);
    ASSERT_PROPERTY(count_occurrences(warnings.data, "\n") ==
                    min_i64(expected.invalid_line_count, MAX_WARNING_COUNT));
    ASSERT_PROPERTY(conf.is_trace_enabled == expected.is_trace_enabled &&
                    !!conf.log_path == expected.has_log &&
                    conf.cpu_blas_count == expected.cpu_blas_count);
    ASSERT_PROPERTY(!conf.cpu_blas_count ||
                    conf.cpu_blas[conf.cpu_blas_count - 1].line == expected.last_cpu_blas_line);
    for (int i = 0; i < COUNT_OF(routine_names); ++i)
        ASSERT_PROPERTY(nvblas_conf_is_disabled(&conf, routine_names[i]) == expected.disabled[i]);
    for (int i = 0; i < conf.device_count; ++i)
        ASSERT_PROPERTY(i < MAX_DEVICES && conf.devices[i] >= 0 && conf.devices[i] < MAX_DEVICES);
    free(conf.cpu_blas);
    free(conf.disabled.text);
    free(warnings.data);
    free(text.data);
    return expected.invalid_line_count == 0;
}

static struct blob create_conf(void)
{
    for (int i = 0; i < COUNT_OF(routine_names); ++i) {
        char line[64];
        ASSERT_PROPERTY(check_conf(
            line, snprintf(line, sizeof line, "NVBLAS_GPU_DISABLED_%s", routine_names[i])));
    }
    return copy_text("# ours\r\nNVBLAS_LOGFILE a log\nNVBLAS_TRACE_LOG_ENABLED\n\n"
                     "NVBLAS_CPU_BLAS_LIB a.so # b\nNVBLAS_GPU_LIST 0 63\nNVBLAS_TILE_DIM 2048\n"
                     "NVBLAS_CPU_RATIO_CGEMM 0.07\nNVBLAS_GPU_DISABLED_DGEMM");
}

const struct parser nvblas_parser = {
    "nvblas.conf", create_conf,
    DICTIONARY("\n", "\r", " ", "#", "-", "64", "ALL", "99999999999999999999", "3M", "X",
               BYTE_ORDER_MARK, "\nNVBLAS_GPU_DISABLED_SAXPY\n", "\nNVBLAS_GPU_DISABLED_CGEMM3M\n",
               "\nNVBLAS_GPU_LIST "),
    check_conf};
