#include "worker/launcher.h"

#include "base/files.h"
#include "base/strings.h"
#include "base/subprocess.h"
#include "loader/directories.h"
#include "loader/helper_executable.h"
#include "loader/vendor_libraries.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>

enum { LAUNCH_TIMEOUT_SECONDS = 10 };

/* Prefixes of the variables that are meant for the program: they inject code, trace, slow down the
 * start, or lower cuBLAS's precision. */
static const char *const excluded_variables[] = {"LD_PRELOAD=",
                                                 "LD_AUDIT=",
                                                 "LD_DEBUG",
                                                 "CUDA_INJECTION",
                                                 "NVTX_INJECTION",
                                                 "REBLAS_LOG=",
                                                 "REBLAS_REPORT=",
                                                 "CUDA_MODULE_LOADING=",
                                                 "CUDA_LAUNCH_BLOCKING=",
                                                 "CUBLAS",
                                                 "NVIDIA_TF32_OVERRIDE="};

static bool is_excluded(const char *variable)
{
    for (int i = 0; i < COUNT_OF(excluded_variables); ++i)
        if (starts_with(variable, excluded_variables[i]))
            return true;
    return false;
}

/* The search for cuBLAS depends on the program's loaded objects, so the client does it. */
static void list_environment(struct strings *environment)
{
    const struct vendor_library *cublas = &vendor_libraries[LIBRARY_CUBLAS];
    const char *soname = cublas->current_release->soname;
    char path[PATH_MAX];
    if (!get_environment_value(cublas->path_variable) &&
        visit_installation_directories(
            soname, CUDA_SONAME("libcudart"),
            &(struct directory_visitor){check_vendor_file,
                                        &(struct vendor_file_search){soname, path}}))
        strings_add(environment, "%s=%s", cublas->path_variable, path);
    for (char **variable = environ; variable && *variable; ++variable)
        if (!is_excluded(*variable))
            strings_add(environment, "%s", *variable);
}

static cublasStatus_t run_executable(int descriptor, const struct shared_memory *shared,
                                     char *const *environment)
{
    char path[PATH_MAX];
    TRY(find_helper_executable(WORKER_EXECUTABLE, path));
    struct subprocess_result result;
    TRY(run_subprocess(&(struct subprocess){.arguments = (char *[]){path, REBLAS_VERSION, NULL},
                                            .environment = environment,
                                            .timeout_seconds = LAUNCH_TIMEOUT_SECONDS,
                                            .shared_descriptor = descriptor,
                                            .starts_daemon = true},
                       &result));
    const cublasStatus_t status =
        shared->worker_pid ? CUBLAS_STATUS_SUCCESS
                           : FAIL(CUBLAS_STATUS_EXECUTION_FAILED, "%s did not start: %.*s", path,
                                  (int)strcspn(result.output, "\n"),
                                  result.signal ? strsignal(result.signal) : result.output);
    free(result.output);
    return status;
}

static cublasStatus_t start_process(int descriptor, struct shared_memory *shared)
{
    struct strings environment = {0};
    list_environment(&environment);
    char **variables = calloc(strings_get_count(&environment) + 1, sizeof *variables);
    const bool has_memory = variables && !environment.allocation_failed;
    if (has_memory)
        argz_extract(environment.text, environment.size, variables);
    const cublasStatus_t status =
        has_memory ? run_executable(descriptor, shared, variables) : FAIL_NO_HOST_MEMORY();
    free(variables);
    free(environment.text);
    return status;
}

/* Returns a descriptor above the standard streams, which the program may have closed, or -1. */
static int create_memory_file(void)
{
    if (get_file_size_limit() < sizeof(struct shared_memory)) {
        errno = EFBIG;
        return -1;
    }
    const int created = memfd_create(WORKER_EXECUTABLE, MFD_CLOEXEC);
    if (created < 0)
        return -1;
    const int descriptor = fcntl(created, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(created);
    return descriptor;
}

static struct shared_memory *map_memory_file(int descriptor)
{
    struct shared_memory *shared;
    if (descriptor < 0 || ftruncate(descriptor, sizeof *shared) != 0 ||
        flock(descriptor, LOCK_EX) != 0 ||
        (shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)) ==
            MAP_FAILED)
        return NULL;
    madvise(shared, sizeof *shared, MADV_DONTFORK);
    madvise(shared, sizeof *shared, MADV_DONTDUMP);
    return shared;
}

static _Atomic int launch_descriptor = -1;

void close_launch_descriptor(void)
{
    const int descriptor = atomic_exchange(&launch_descriptor, -1);
    if (descriptor >= 0)
        close(descriptor);
}

cublasStatus_t launch_worker(int device, cudaDataType_t warm_up_type, struct shared_memory **shared)
{
    const int descriptor = create_memory_file();
    launch_descriptor = descriptor;
    struct shared_memory *mapped = map_memory_file(descriptor);
    if (mapped) {
        mapped->client_pid = getpid();
        mapped->devices[0] = device;
        mapped->device_count = device == ANY_DEVICE ? list_allowed_devices(mapped->devices) : 1;
        mapped->warm_up_type = warm_up_type;
    }
    const cublasStatus_t status =
        mapped ? start_process(descriptor, mapped)
               : FAIL(CUBLAS_STATUS_ALLOC_FAILED, "cannot share %zu bytes with the worker: %s",
                      sizeof *mapped, strerror(errno));
    close_launch_descriptor();
    if (status == CUBLAS_STATUS_SUCCESS)
        *shared = mapped;
    else if (mapped)
        munmap(mapped, sizeof *mapped);
    return status;
}

bool is_worker_alive(struct shared_memory *shared)
{
    const int error = pthread_mutex_trylock(&shared->liveness_lock);
    if (error == EOWNERDEAD)
        pthread_mutex_consistent(&shared->liveness_lock);
    if (error == EOWNERDEAD || error == 0)
        pthread_mutex_unlock(&shared->liveness_lock);
    return error == EBUSY;
}

void terminate_worker(struct shared_memory *shared)
{
    /* A stopped worker would not react to the unmapping. */
    if (is_worker_alive(shared))
        kill(shared->worker_pid, SIGKILL);
    munmap(shared, sizeof *shared);
}
