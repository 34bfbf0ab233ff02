/* reblas-worker VERSION: detaches from the client, whose shared memory is SHARED_DESCRIPTOR, and
 * serves it until it exits. */
#include "base/subprocess.h"
#include "base/thread_pool.h"
#include "jit/cache.h"
#include "loader/paths.h"
#include "worker/process/server.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

static int memory_file;

static int report_failure(const char *operation)
{
    perror(operation);
    return EXIT_FAILURE;
}

/* The inherited file description holds the client's lock, so the file is opened again. */
static struct shared_memory *map_shared_memory(void)
{
    struct shared_memory *shared;
    struct stat status;
    memory_file = open("/proc/self/fd/3", O_RDWR | O_CLOEXEC);
    _Static_assert(SHARED_DESCRIPTOR == 3, "the path names the descriptor");
    if (memory_file < 0 || close(SHARED_DESCRIPTOR) != 0 || fstat(memory_file, &status) != 0)
        return NULL;
    if (status.st_size != sizeof *shared) {
        errno = EPROTO;
        return NULL;
    }
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file, 0);
    return shared == MAP_FAILED ? NULL : shared;
}

static void *exit_with_client(void *unused)
{
    (void)unused;
    TEMP_FAILURE_RETRY(flock(memory_file, LOCK_EX));
    _exit(EXIT_SUCCESS);
}

static bool acquire_liveness_lock(struct shared_memory *shared)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    return pthread_mutex_init(&shared->liveness_lock, &attributes) == 0 &&
           pthread_mutex_lock(&shared->liveness_lock) == 0;
}

static bool redirect_standard_streams(void)
{
    const int null_file = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream)
        if (dup2(null_file, stream) < 0)
            return false;
    return close(null_file) == 0;
}

static void set_bundle_directory(void)
{
    static char directory[PATH_MAX];
    if (get_executable_path(directory) && remove_last_component(directory) &&
        BUILD_PATH(directory, directory, "/kernels"))
        bundle_set_directory(directory);
}

/* Closing `attached_pipe` lets the parent exit, after which the client checks `shared->worker_pid`.
 */
static int run_daemon(struct shared_memory *shared, int attached_pipe)
{
    pthread_t thread;
    if (!acquire_liveness_lock(shared) || !start_thread(&thread, exit_with_client, NULL) ||
        !redirect_standard_streams())
        return report_failure("cannot detach from the client");
    shared->worker_pid = getpid();
    close(attached_pipe);
    set_bundle_directory();
    /* An idle client keeps its mapping until its next call, so the rings' pages are freed. */
    const off_t offset = offsetof(struct shared_memory, exchange.upload_ring);
    if (!serve_client(shared))
        fallocate(memory_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset,
                  (off_t)sizeof *shared - offset);
    _exit(EXIT_SUCCESS);
}

int main(int count, char **arguments)
{
    if (count != 2 || strcmp(arguments[1], REBLAS_VERSION) != 0) {
        fputs(WORKER_EXECUTABLE " is an internal helper of libreblas " REBLAS_VERSION "\n", stderr);
        return EXIT_FAILURE;
    }
    struct shared_memory *shared = map_shared_memory();
    int attached_pipe[2];
    if (!shared)
        return report_failure("cannot map the client's memory");
    const pid_t child = pipe(attached_pipe) == 0 ? fork() : -1;
    if (child < 0)
        return report_failure("cannot create a process");
    close(attached_pipe[child > 0]);
    if (child == 0)
        return run_daemon(shared, attached_pipe[1]);
    return read(attached_pipe[0], &(char){0}, 1) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
