#include "host_blas/nvblas_conf.h"

#include "base/files.h"
#include "base/once.h"
#include "host_blas/nvblas_parser.h"
#include "trace/output.h"
#include "trace/trace.h"

#include <dlfcn.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 1 << 20 };

static char conf_path[PATH_MAX];
static char *conf_text; /* `conf` points into it */
static struct nvblas_conf conf;
static int log_file = STDERR_FILENO;

/* nvblas.conf specifies a library to load, so a file found by default in the working directory must
 * be owned by the user or by root. */
static const char *find_conf_file(void)
{
    static const char default_path[] = "nvblas.conf";
    const char *path = get_environment_value("NVBLAS_CONFIG_FILE");
    struct stat status;
    if (path || stat(default_path, &status) != 0)
        return path;
    if (status.st_uid == geteuid() || status.st_uid == 0)
        return default_path;
    fprintf(
        stderr,
        "reblas: ./%s is ignored: it belongs to another user; set NVBLAS_CONFIG_FILE to use it\n",
        default_path);
    return NULL;
}

static void apply_conf(const char *path)
{
    snprintf(conf_path, sizeof conf_path, "%s", path);
    conf = nvblas_parse(path, conf_text, stderr);
    devices_restrict(conf.devices, conf.device_count);
    if (conf.log_path)
        log_file = trace_open(conf.log_path);
}

static void read_conf_file(void)
{
    const char *path = find_conf_file();
    size_t size;
    if (!path)
        return;
    if (file_read(path, MAX_FILE_BYTES, &conf_text, &size) != CUBLAS_STATUS_SUCCESS)
        print_last_error();
    else if (strlen(conf_text) < size)
        fprintf(stderr, "reblas: %s is ignored: it is not plain text; save it as UTF-8\n", path);
    else
        apply_conf(path);
}

void nvblas_read_conf(void) { ONCE(read_conf_file); }

/* The library is opened outside nvblas_read_conf, because its constructors may call BLAS. */
void *nvblas_open_cpu_blas(void)
{
    static atomic_int failure_count;
    nvblas_read_conf();
    /* As in NVBLAS, the last library that loads is used. */
    for (int skipped = failure_count; skipped < conf.cpu_blas_count; ++skipped) {
        const struct cpu_blas_setting *setting = &conf.cpu_blas[conf.cpu_blas_count - 1 - skipped];
        void *library = dlopen(setting->library, RTLD_NOW | RTLD_LOCAL);
        if (library)
            return library;
        const char *error = dlerror();
        if (atomic_compare_exchange_strong(&failure_count, &(int){skipped}, skipped + 1))
            nvblas_print_diagnostic(stderr, conf_path, setting->line, "NVBLAS_CPU_BLAS_LIB", error);
    }
    return NULL;
}

int nvblas_get_trace_file(void)
{
    nvblas_read_conf();
    return conf.is_trace_enabled ? log_file : -1;
}

bool nvblas_is_disabled(const char *routine)
{
    nvblas_read_conf();
    return nvblas_conf_is_disabled(&conf, routine);
}
