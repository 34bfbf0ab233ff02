/* run_subprocess isolates the subprocess from the caller: signals, wait(), file descriptors and
 * environment. */
#include "programs.h"

#include "base/subprocess.h"
#include "commands.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static struct subprocess_result run_script(const char *script, const char *input,
                                           int timeout_seconds)
{
    char *const arguments[] = {"/bin/sh", "-c", (char *)script, NULL};
    char *const environment[] = {"PATH=/usr/bin:/bin", NULL};
    const struct subprocess subprocess = {.arguments = arguments,
                                          .environment = environment,
                                          .input = input,
                                          .input_size = strlen(input),
                                          .timeout_seconds = timeout_seconds};
    struct subprocess_result result;
    OK(run_subprocess(&subprocess, &result));
    return result;
}

static volatile sig_atomic_t signal_count;

static void count_signal(int signal_number)
{
    (void)signal_number;
    ++signal_count;
}

START_TEST(caller_gets_no_sigchld_and_has_no_child)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, _i ? SIG_IGN : count_signal);
    ck_assert_int_eq(run_script("kill -TERM $$", "", 0).signal, SIGTERM);
    ck_assert_int_eq(signal_count, 0);
    ck_assert(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
}
END_TEST

static void *run_concurrent_scripts(void *input)
{
    for (int iteration = 0; iteration < 10; ++iteration)
        if (strcmp(run_script("text=$(cat); printf %s $text", input, 0).output, input) != 0)
            return input;
    return NULL;
}

START_TEST(wait_finds_no_child_while_threads_run_subprocesses)
{
    static char *const inputs[] = {"first", "second", "third", "fourth"};
    pthread_t threads[COUNT_OF(inputs)];
    for (int i = 0; i < COUNT_OF(inputs); ++i)
        OK(pthread_create(&threads[i], NULL, run_concurrent_scripts, inputs[i]));
    for (int poll = 0; poll < 50; ++poll, usleep(1000))
        ck_assert(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
    for (int i = 0; i < COUNT_OF(inputs); ++i) {
        void *mismatched_input;
        OK(pthread_join(threads[i], &mismatched_input));
        ck_assert_ptr_null(mismatched_input);
    }
}
END_TEST

START_TEST(process_inherits_no_descriptor_or_variable)
{
    ck_assert_int_ge(open("/dev/null", O_RDONLY), 0);
    setenv("INHERITED", "yes", 1);
    /* With stdin and stdout closed, the sockets get the descriptors 0 and 1. */
    if (_i)
        OK(close(STDIN_FILENO) || close(STDOUT_FILENO));
    ck_assert_str_eq(run_script("ls /proc/$$/fd; echo \"[$INHERITED]\" >&2", "", 0).output,
                     "0\n1\n2\n[]\n");
}
END_TEST

START_TEST(unread_input_raises_no_sigpipe)
{
    enum { INPUT_BYTES = 8 << 20 };
    char *input = memset(calloc(INPUT_BYTES + 1, 1), 'x', INPUT_BYTES);
    ck_assert_str_eq(run_script("echo done", input, 0).output, "done\n");
    ck_assert_str_eq(run_script("wc -c", input, 0).output, "8388608\n");
    free(input);
}
END_TEST

START_TEST(busy_or_blocked_process_is_killed_at_the_timeout)
{
    const struct subprocess_result result =
        run_script(_i ? "exec sleep 100" : "while :; do :; done", "", 1);
    ck_assert(result.timed_out && result.signal == SIGKILL);
    ck_assert_int_eq(result.reached_cpu_time_limit, !_i);
}
END_TEST

START_TEST(process_is_killed_when_the_caller_dies)
{
    const pid_t caller = fork();
    if (caller == 0) {
        OK(chdir(get_scratch_path("")));
        run_script("echo $$ >new && mv new pid && exec sleep 100", "", 0);
        _exit(EXIT_FAILURE);
    }
    RUN_CHECKED("timeout 20 sh -c 'until test -e pid; do sleep 0.01; done' && kill -0 $(cat pid)");
    OK(kill(caller, SIGKILL));
    RUN_CHECKED("timeout 20 sh -c 'while kill -0 $(cat pid); do sleep 0.01; done'");
}
END_TEST

START_TEST(missing_executable_is_reported)
{
    char *const arguments[] = {"/missing/executable", NULL};
    struct subprocess_result result;
    ck_assert_int_eq(
        run_subprocess(&(struct subprocess){.arguments = arguments, .environment = arguments + 1},
                       &result),
        CUBLAS_STATUS_NOT_INITIALIZED);
    ASSERT_CONTAINS(get_last_error(), "cannot run /missing/executable: No such file");
}
END_TEST

SUITE(ON_HOST, REPEATED(caller_gets_no_sigchld_and_has_no_child, 2),
      TEST(wait_finds_no_child_while_threads_run_subprocesses),
      REPEATED(process_inherits_no_descriptor_or_variable, 2), TEST(unread_input_raises_no_sigpipe),
      REPEATED(busy_or_blocked_process_is_killed_at_the_timeout, 2),
      TEST(process_is_killed_when_the_caller_dies), TEST(missing_executable_is_reported))
