#include "jit/jit_libraries.h"

#include "base/float_environment.h"
#include "base/once.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#define NVRTC CUDA_SONAME("libnvrtc")
#define NVJITLINK CUDA_SONAME("libnvJitLink")
#define INSTALL_HINT(package) "install the CUDA " CUDA_MAJOR_TEXT " toolkit, or pip's " package

static const struct required_library compiler = {NVRTC, NVRTC, INSTALL_HINT("nvidia-cuda-nvrtc"),
                                                 NULL};
static const struct required_library linker = {NVJITLINK, NVJITLINK,
                                               INSTALL_HINT("nvidia-nvjitlink"), NULL};

struct jit_libraries jit_libraries;
static char compiler_path[PATH_MAX], linker_path[PATH_MAX];
static cache_key libraries_key;

static cublasStatus_t find_jit_library(const struct required_library *library, char *path)
{
    TRY(library_find(library, path));
    struct stat file_status = {0};
    stat(path, &file_status);
    const int64_t attributes[] = {file_status.st_size, file_status.st_mtim.tv_sec,
                                  file_status.st_mtim.tv_nsec};
    libraries_key =
        extend_key(extend_key_with_text(libraries_key, path), attributes, sizeof attributes);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t find_jit_libraries(void)
{
    libraries_key = (cache_key){0};
    TRY(find_jit_library(&compiler, compiler_path));
    return find_jit_library(&linker, linker_path);
}

cublasStatus_t extend_key_with_jit_libraries(cache_key *key)
{
    static struct once_state once;
    TRY(run_once(&once, find_jit_libraries));
    *key = extend_key(*key, &libraries_key, sizeof libraries_key);
    return CUBLAS_STATUS_SUCCESS;
}

/* NVRTC opens libnvrtc-builtins by name, and has no RUNPATH that contains that library. */
static void open_builtins(const char *library_path, int major, int minor)
{
    char directory[PATH_MAX], path[PATH_MAX];
    snprintf(directory, sizeof directory, "%s", library_path);
    if (snprintf(path, sizeof path, "%s/libnvrtc-builtins.so.%d.%d", dirname(directory), major,
                 minor) < PATH_MAX)
        dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

cublasStatus_t open_compiler(const char *path)
{
#define COMPILER_SYMBOL(name) REQUIRED_SYMBOL(jit_libraries, name)
    const struct required_symbol symbols[] = {NVRTC_FUNCTIONS(COMPILER_SYMBOL)};
    TRY(library_open(path, symbols, COUNT_OF(symbols)));
    int major = 0, minor = 0;
    jit_libraries.nvrtcVersion(&major, &minor);
    jit_libraries.compiler_version = JIT_VERSION(major, minor);
    open_builtins(path, major, minor);
    return CUBLAS_STATUS_SUCCESS;
}

/* Before 12.3, nvJitLink has neither nvJitLinkVersion nor any other unversioned name. Each release
 * exports its functions as __NAME_MAJOR_MINOR for its own minor version and all earlier ones. */
static int get_linker_version(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    char name[sizeof "__nvJitLinkCreate_99_2147483647"];
    int minor = 0;
    do
        snprintf(name, sizeof name, "__nvJitLinkCreate_" CUDA_MAJOR_TEXT "_%d", ++minor);
    while (library && dlsym(library, name));
    dlerror();
    return library ? JIT_VERSION(REBLAS_CUDA_MAJOR, minor - 1) : 0;
}

cublasStatus_t open_linker(const char *path)
{
#define LINKER_SYMBOL(name) {"__" #name "_" CUDA_MAJOR_TEXT "_0", (void **)&jit_libraries.name},
    const struct required_symbol symbols[] = {NVJITLINK_FUNCTIONS(LINKER_SYMBOL)};
    TRY(library_open(path, symbols, COUNT_OF(symbols)));
    jit_libraries.linker_version = get_linker_version(path);
    return CUBLAS_STATUS_SUCCESS;
}

static bool can_link_compiler_output(const char *path)
{
    return get_linker_version(path) >= jit_libraries.compiler_version;
}

static cublasStatus_t open_jit_libraries(void)
{
    cache_key unused = {0};
    TRY(extend_key_with_jit_libraries(&unused));
    TRY(open_compiler(compiler_path));
    TRY(open_linker(linker_path));
    if (jit_libraries.linker_version >= jit_libraries.compiler_version)
        return CUBLAS_STATUS_SUCCESS;
    /* The application's nvJitLink is older than NVRTC, which is from another installation. */
    struct required_library newer_linker = linker;
    char path[PATH_MAX];
    newer_linker.is_acceptable = can_link_compiler_output;
    const cublasStatus_t status = library_find(&newer_linker, path);
    if (status == CUBLAS_STATUS_NOT_INITIALIZED)
        return FAIL(
            status, "%s (%d.%d) cannot link the output of %s (%d.%d); install a newer nvJitLink",
            linker_path, REBLAS_CUDA_MAJOR, GET_MINOR_VERSION(jit_libraries.linker_version),
            compiler_path, REBLAS_CUDA_MAJOR, GET_MINOR_VERSION(jit_libraries.compiler_version));
    TRY(status);
    return open_linker(memcpy(linker_path, path, sizeof path));
}

const char *get_compiler_path(void) { return compiler_path; }
const char *get_linker_path(void) { return linker_path; }

cublasStatus_t load_jit_libraries(void)
{
    SCOPED_DEFAULT_FLOAT_ENVIRONMENT(caller_environment);
    static struct once_state once;
    return run_once(&once, open_jit_libraries);
}
