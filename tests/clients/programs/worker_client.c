/* A BLAS program that inspects its worker and injects faults. Each argument is one of `commands`,
 * as NAME or NAME=VALUE. A wrong result ends the program with an error. */
#include "random_blas_call.h"

#include "base/clock.h"
#include "base/common.h"

#include <dlfcn.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PARALLEL_COUNT = 4 };

static int max_order = 700, initial_descriptor_count;
static const char *routine_name;
static unsigned short seed[3];
static volatile sig_atomic_t child_signal_count;

static int parse_integer(const char *text) { return (int)strtol(text, NULL, 10); }

static void sleep_nanoseconds(int64_t duration)
{
    nanosleep(&(struct timespec){duration / 1000000000, duration % 1000000000}, NULL);
}

/* Counts the records of the file `path` that contain `text`. Each ends with `delimiter`. */
static int count_records(const char *path, char delimiter, const char *text)
{
    char *record = NULL;
    size_t size;
    int count = 0;
    FILE *file = fopen(path, "re");
    while (file && getdelim(&record, &size, delimiter, file) > 0)
        count += strstr(record, text) != NULL;
    if (file)
        fclose(file);
    free(record);
    return count;
}

/* The worker inherits this variable, which identifies its client. */
static void tag_environment(void)
{
    char value[32];
    snprintf(value, sizeof value, "%d;", getpid());
    setenv("WORKER_CLIENT", value, 1);
}

/* Returns the process ID of this process's worker, or 0. */
static pid_t find_worker(void)
{
    char tag[64], path[64];
    snprintf(tag, sizeof tag, "WORKER_CLIENT=%d;", getpid());
    glob_t names;
    pid_t worker = 0;
    glob("/proc/[0-9]*", 0, NULL, &names);
    for (size_t i = 0; i < names.gl_pathc; ++i) {
        snprintf(path, sizeof path, "%s/comm", names.gl_pathv[i]);
        if (!count_records(path, '\n', "reblas-worker"))
            continue;
        snprintf(path, sizeof path, "%s/environ", names.gl_pathv[i]);
        if (count_records(path, '\0', tag))
            worker = parse_integer(basename(names.gl_pathv[i]));
    }
    globfree(&names);
    return worker;
}

static int count_descriptors(void)
{
    glob_t names;
    glob("/proc/self/fd/*", 0, NULL, &names);
    const int count = (int)names.gl_pathc;
    globfree(&names);
    return count;
}

static void count_child_signal(int number) { child_signal_count += number == SIGCHLD; }

static void print_state(const char *unused)
{
    (void)unused;
    printf("workers=%d mappings=%d descriptors=%d children=%d cuda=%d\n", find_worker() != 0,
           count_records("/proc/self/maps", '\n', "memfd:reblas-worker"),
           count_descriptors() - initial_descriptor_count,
           child_signal_count + (waitpid(-1, NULL, WNOHANG) >= 0),
           count_records("/proc/self/maps", '\n', "libcu"));
}

static void set_order(const char *value) { max_order = parse_integer(value); }
static void set_routine(const char *value) { routine_name = value; }
static void set_seed(const char *value) { seed[1] = parse_integer(value); }
static void sleep_milliseconds(const char *value)
{
    sleep_nanoseconds(parse_integer(value) * 1000000L);
}

static void run_calls_with_seed(int count, unsigned short call_seed[3])
{
    for (struct random_call call; count > 0; --count) {
        random_call_create(&call, routine_name, max_order, call_seed);
        random_call_run(&call);
        random_call_verify(&call);
    }
}

static void run_calls(const char *count) { run_calls_with_seed(parse_integer(count), seed); }

static void *run_thread_calls(void *count)
{
    static _Atomic unsigned short next_seed;
    run_calls_with_seed(parse_integer(count), (unsigned short[]){0, ++next_seed, 1});
    return NULL;
}

static void run_calls_on_threads(const char *count)
{
    pthread_t threads[PARALLEL_COUNT];
    for (int i = 0; i < PARALLEL_COUNT; ++i)
        pthread_create(&threads[i], NULL, run_thread_calls, (void *)count);
    for (int i = 0; i < PARALLEL_COUNT; ++i)
        pthread_join(threads[i], NULL);
}

struct kill_request {
    int64_t delay_ns;
    pid_t worker; /* 0 to search after the delay */
};

static void *kill_worker(void *argument)
{
    struct kill_request *request = argument;
    sleep_nanoseconds(request->delay_ns);
    if (request->worker || (request->worker = find_worker()))
        kill(request->worker, SIGKILL);
    return NULL;
}

/* Returns the duration of a small call. After a kill, the second such call restarts the worker. */
static int64_t time_small_call(void)
{
    struct random_call call;
    random_call_create(&call, NULL, 8, seed);
    const int64_t start = get_time_ns();
    random_call_run(&call);
    const int64_t duration = get_time_ns() - start;
    random_call_verify(&call);
    return duration;
}

/* An identical call measures the duration, so that the kill falls within it. One kill
 * in eight falls within the worker's start instead. */
static void run_calls_with_kills(const char *count)
{
    int64_t start_duration = 0;
    for (int kill_count = 0; kill_count < parse_integer(count);) {
        struct random_call call, timed_call;
        struct kill_request request = {start_duration, 0};
        random_call_create(&timed_call, routine_name, max_order,
                           (unsigned short[]){seed[0], seed[1], seed[2]});
        random_call_create(&call, routine_name, max_order, seed);
        if (!start_duration || nrand48(seed) % 8 != 0) {
            start_duration = time_small_call() + time_small_call();
            random_call_run(&timed_call);
            request.worker = find_worker();
            const int64_t start = get_time_ns();
            random_call_run(&timed_call);
            request.delay_ns = get_time_ns() - start;
        }
        request.delay_ns = (int64_t)(erand48(seed) * (double)request.delay_ns);
        pthread_t thread;
        pthread_create(&thread, NULL, kill_worker, &request);
        random_call_run(&call);
        pthread_join(thread, NULL);
        kill_count += request.worker != 0;
        random_call_verify(&call);
        random_call_destroy(&timed_call);
    }
}

static _Atomic int first_fault_delay_ms;

static void unprotect_page(int signal_number, siginfo_t *info, void *unused)
{
    (void)signal_number;
    (void)unused;
    sleep_nanoseconds(atomic_exchange(&first_fault_delay_ms, 0) * 1000000L);
    mprotect((void *)((uintptr_t)info->si_addr / PAGE_BYTES * PAGE_BYTES), PAGE_BYTES,
             PROT_READ | PROT_WRITE);
}

/* With a `delay`, the first write to the output takes that many milliseconds. */
static void run_call_on_protected_pages(const char *delay)
{
    first_fault_delay_ms = delay ? parse_integer(delay) : 0;
    struct random_call call;
    random_call_create(&call, routine_name, max_order, seed);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = unprotect_page, .sa_flags = SA_SIGINFO},
              NULL);
    mprotect(call.output, call.matrix_bytes, PROT_READ);
    mprotect(call.a, call.matrix_bytes, delay ? PROT_READ : PROT_NONE);
    random_call_run(&call);
    random_call_verify(&call);
}

/* Replaces every descriptor by a new file, and prints the number of bytes that calls wrote there.
 */
static void run_calls_with_new_descriptors(const char *count)
{
    enum { FIRST = STDERR_FILENO + 1, END = 128 };
    const int file = memfd_create("data", 0);
    for (int descriptor = FIRST; descriptor < END; ++descriptor)
        dup2(file, descriptor);
    run_calls(count);
    struct stat status;
    fstat(file, &status);
    printf("unexpected bytes=%ld\n", status.st_size);
}

static void reserve_gibibytes(const char *count)
{
    const void *memory = mmap(NULL, (size_t)parse_integer(count) << 30U, PROT_NONE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    printf("reserved=%d\n", memory != MAP_FAILED);
}

/* The children run the remaining commands. The parent waits for them, makes a call and exits. */
static void fork_children(const char *unused)
{
    (void)unused;
    int status, failure_count = 0;
    for (int child = 0; child < PARALLEL_COUNT; ++child)
        if (fork() == 0) {
            child_signal_count = 0;
            seed[2] += child + 1;
            tag_environment();
            return;
        }
    while (wait(&status) > 0)
        failure_count += status != 0;
    run_calls("1");
    exit(failure_count);
}

static void load_library(const char *name)
{
    if (!dlopen(name, RTLD_NOW))
        exit(EXIT_FAILURE);
}

static void initialize_cuda(const char *unused)
{
    (void)unused;
    int (*initialize)(unsigned) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit");
    printf("cuInit=%d\n", initialize(0));
}

/* setuid waits for every thread of the process. */
static void set_user_id(const char *unused)
{
    (void)unused;
    if (setuid(getuid()) != 0)
        exit(EXIT_FAILURE);
}

static void become_subreaper(const char *unused)
{
    (void)unused;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static void exit_main_thread(const char *unused)
{
    (void)unused;
    pthread_exit(NULL);
}

/* Shell commands find the worker's process ID in $WORKER. */
static void export_worker_id(void)
{
    char worker[32];
    snprintf(worker, sizeof worker, "%d", find_worker());
    setenv("WORKER", worker, 1);
}

static void execute_shell(const char *command)
{
    export_worker_id();
    execl("/bin/sh", "sh", "-c", command, NULL);
}

static void run_shell(const char *command)
{
    export_worker_id();
    if (system(command) != 0) /* NOLINT(cert-env33-c): the test supplies the command */
        exit(EXIT_FAILURE);
    child_signal_count = 0;
}

static const struct {
    const char *name;
    void (*run)(const char *value);
} commands[] = {{"order", set_order},
                {"routine", set_routine},
                {"seed", set_seed},
                {"calls", run_calls},
                {"threads", run_calls_on_threads},
                {"kills", run_calls_with_kills},
                {"protected", run_call_on_protected_pages},
                {"reopened", run_calls_with_new_descriptors},
                {"reserve", reserve_gibibytes},
                {"state", print_state},
                {"sleep", sleep_milliseconds},
                {"fork", fork_children},
                {"load", load_library},
                {"cuda", initialize_cuda},
                {"setuid", set_user_id},
                {"subreaper", become_subreaper},
                {"pthread_exit", exit_main_thread},
                {"exec", execute_shell},
                {"shell", run_shell}};

int main(int count, char **arguments)
{
    setlinebuf(stdout);
    tag_environment();
    signal(SIGCHLD, count_child_signal);
    initial_descriptor_count = count_descriptors();
    for (int i = 1; i < count; ++i) {
        char *value = arguments[i];
        const char *name = strsep(&value, "=");
        int index = 0;
        while (index < COUNT_OF(commands) && strcmp(commands[index].name, name) != 0)
            ++index;
        if (index == COUNT_OF(commands))
            return EXIT_FAILURE;
        commands[index].run(value);
    }
    return EXIT_SUCCESS;
}
