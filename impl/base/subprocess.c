/* execve resets a process's exit signal to SIGCHLD, so no direct child that runs an executable can
 * be hidden, and an orphan would be reparented to a program that is PID 1 or a subreaper. The
 * executable is therefore the child of a supervisor: a clone that has no exit signal and never
 * calls execve.
 *
 * The supervisor shares our memory, so nothing is copied and no atfork handler runs. It uses the
 * thread-local storage of a dedicated thread, which only waits for it meanwhile. It has its own
 * descriptors and signal handlers, and changes them by raw system calls, because a sanitizer's
 * interceptors would record those changes as the program's. */
#include "base/subprocess.h"

#include "base/common.h"
#include "base/text.h"
#include "base/thread_pool.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PARENT_DEATH_SIGNAL SIGPWR

/* SYS_close_range on x86-64. Headers before Linux 5.9 lack the name. */
enum { CLOSE_RANGE_SYSCALL = 436, SUPERVISOR_STACK_BYTES = 64 << 10 };

/* glibc's alias of clone. ThreadSanitizer intercepts clone and treats it as fork. */
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

struct supervisor {
    const struct subprocess *subprocess;
    struct subprocess_result *result;
    pid_t parent;
    int child_socket;
    bool adopts_daemon; /* the supervisor outlives run_subprocess, as the daemon's parent */
    int spawn_error;    /* an errno value */
    bool *is_detached;  /* set once the supervisor no longer uses this struct */
};

static void close_descriptors_from(int first)
{
    if (syscall(CLOSE_RANGE_SYSCALL, first, ~0U, 0) != 0)
        for (long descriptor = sysconf(_SC_OPEN_MAX); --descriptor >= first;)
            syscall(SYS_close, descriptor);
}

/* Makes `socket` the three standard streams, and closes every descriptor that is not inherited. */
static void redirect_descriptors(int socket, int shared_descriptor)
{
    const int count = SHARED_DESCRIPTOR + (shared_descriptor != 0);
    for (int target = 0; target < count; ++target) {
        syscall(SYS_dup2, target == SHARED_DESCRIPTOR ? shared_descriptor : socket, target);
        syscall(SYS_fcntl, target, F_SETFD, 0); /* dup2 of `target` itself leaves FD_CLOEXEC */
    }
    close_descriptors_from(count);
}

static int spawn_child(const struct subprocess *subprocess, pid_t *child)
{
    posix_spawnattr_t attributes;
    sigset_t no_signals, all_signals;
    sigemptyset(&no_signals);
    sigfillset(&all_signals);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &no_signals);
    posix_spawnattr_setsigdefault(&attributes, &all_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    const int error = posix_spawn(child, subprocess->arguments[0], NULL, &attributes,
                                  subprocess->arguments, subprocess->environment);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static struct timespec get_cpu_time(pid_t process)
{
    clockid_t clock;
    struct timespec time = {0};
    if (clock_getcpuclockid(process, &clock) == 0)
        clock_gettime(clock, &time);
    return time;
}

static sigset_t get_supervised_events(void)
{
    sigset_t events;
    sigemptyset(&events);
    sigaddset(&events, SIGCHLD);
    sigaddset(&events, PARENT_DEATH_SIGNAL);
    return events;
}

static void wait_for_child(pid_t child, int timeout_seconds, struct subprocess_result *result)
{
    const sigset_t events = get_supervised_events();
    struct timespec previous = {0};
    int status = 0, idle_seconds = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        const int event = sigtimedwait(&events, NULL, &(struct timespec){.tv_sec = 1});
        if (event < 0 && timeout_seconds > 0) {
            const struct timespec used = get_cpu_time(child);
            idle_seconds += used.tv_sec == previous.tv_sec && used.tv_nsec == previous.tv_nsec;
            previous = used;
            result->timed_out = used.tv_sec + idle_seconds >= timeout_seconds;
            result->reached_cpu_time_limit = used.tv_sec >= timeout_seconds;
        }
        if (event == PARENT_DEATH_SIGNAL || result->timed_out)
            kill(child, SIGKILL);
    }
    result->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

/* Whether the main thread has called pthread_exit and only the supervisor's thread is running. */
static bool is_last_thread(void)
{
    char path[sizeof "/proc/2147483647/status"], text[PAGE_BYTES] = "";
    snprintf(path, sizeof path, "/proc/%d/status", getppid());
    const long file = syscall(SYS_open, path, O_RDONLY);
    syscall(SYS_read, file, text, sizeof text - 1);
    syscall(SYS_close, file);
    return strstr(text, "\nState:\tZ") && strstr(text, "\nThreads:\t2\n");
}

/* Lets run_subprocess return, which ends the lifetime of struct supervisor. */
static void wait_for_daemon(void)
{
    const sigset_t events = get_supervised_events();
    shutdown(STDOUT_FILENO, SHUT_RDWR);
    close_descriptors_from(0);
    while (waitpid(-1, NULL, WNOHANG) == 0 && !is_last_thread() &&
           sigtimedwait(&events, NULL, &(struct timespec){.tv_sec = 1}) != PARENT_DEATH_SIGNAL)
        ;
}

/* The supervisor's entry point. All signals are blocked, as in the thread that cloned it. */
static int supervise_child(void *argument)
{
    struct supervisor *supervisor = argument;
    prctl(PR_SET_PDEATHSIG, PARENT_DEATH_SIGNAL);
    if (getppid() != supervisor->parent)
        return 0;
    setsid();
    /* The kernel's struct sigaction for SIG_DFL. If SIGCHLD were ignored, waitpid would fail. */
    const unsigned long default_action[4] = {0};
    syscall(SYS_rt_sigaction, SIGCHLD, default_action, NULL, _NSIG / 8);
    redirect_descriptors(supervisor->child_socket, supervisor->subprocess->shared_descriptor);
    prctl(PR_SET_CHILD_SUBREAPER, supervisor->adopts_daemon);
    pid_t child;
    supervisor->spawn_error = spawn_child(supervisor->subprocess, &child);
    if (!supervisor->spawn_error)
        wait_for_child(child, supervisor->subprocess->timeout_seconds, supervisor->result);
    if (supervisor->adopts_daemon) {
        *supervisor->is_detached = true;
        wait_for_daemon();
    }
    return 0;
}

static void *run_supervisor(void *argument)
{
    struct supervisor *supervisor = argument;
    alignas(16) char stack[SUPERVISOR_STACK_BYTES];
    bool is_detached = false;
    supervisor->is_detached = &is_detached;
    const pid_t process = __clone(supervise_child, stack + sizeof stack, CLONE_VM, supervisor);
    if (process < 0)
        supervisor->spawn_error = errno;
    else
        TEMP_FAILURE_RETRY(syscall(SYS_wait4, process, NULL, __WALL, NULL));
    /* Unlike close, this ends the stream even if the program has forked with the socket open. */
    if (!is_detached)
        shutdown(supervisor->child_socket, SHUT_RDWR);
    return NULL;
}

static void exchange_data(int socket, const struct subprocess *subprocess, FILE *output)
{
    ssize_t count = 0;
    for (size_t sent = 0; sent < subprocess->input_size && count >= 0; sent += count)
        count = TEMP_FAILURE_RETRY(
            send(socket, subprocess->input + sent, subprocess->input_size - sent, MSG_NOSIGNAL));
    shutdown(socket, SHUT_WR);
    char buffer[PAGE_BYTES];
    while ((count = TEMP_FAILURE_RETRY(recv(socket, buffer, sizeof buffer, 0))) > 0)
        fwrite(buffer, 1, count, output);
}

/* Whether the kernel would make an orphaned descendant a child of this process. */
static bool adopts_orphans(void)
{
    int is_subreaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
    return is_subreaper || getpid() == 1;
}

/* Returns an errno value. */
static int run_with_output_stream(const struct subprocess *subprocess,
                                  struct subprocess_result *result, FILE *output)
{
    /* A pipe could raise SIGPIPE in the program, and a memfd SIGXFSZ. */
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return errno;
    struct supervisor supervisor = {.subprocess = subprocess,
                                    .result = result,
                                    .parent = getpid(),
                                    .child_socket = sockets[1],
                                    .adopts_daemon = subprocess->starts_daemon && adopts_orphans()};
    pthread_t thread;
    if (start_thread(&thread, run_supervisor, &supervisor)) {
        exchange_data(sockets[0], subprocess, output);
        if (supervisor.adopts_daemon)
            pthread_detach(thread);
        else
            pthread_join(thread, NULL);
    } else {
        supervisor.spawn_error = EAGAIN;
    }
    close(sockets[0]);
    close(sockets[1]);
    return supervisor.spawn_error;
}

cublasStatus_t run_subprocess(const struct subprocess *subprocess, struct subprocess_result *result)
{
    *result = (struct subprocess_result){0};
    FILE *output = open_text_stream(&result->output, &result->output_size);
    if (!output)
        return FAIL_NO_HOST_MEMORY();
    /* The supervisor uses this thread's stack frames, so they must not be unwound. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    const int error = run_with_output_stream(subprocess, result, output);
    pthread_setcancelstate(cancel_state, NULL);
    TRY(close_text_stream(output));
    if (!error)
        return CUBLAS_STATUS_SUCCESS;
    free(result->output);
    const bool is_exhausted =
        error == EAGAIN || error == ENOMEM || error == EMFILE || error == ENFILE;
    return FAIL(is_exhausted ? CUBLAS_STATUS_ALLOC_FAILED : CUBLAS_STATUS_NOT_INITIALIZED,
                "cannot run %s: %s", subprocess->arguments[0], strerror(error));
}
