#include "worker_cases.h"

#include "suite.h"

#include <stdlib.h>

#define SMALL_CLIENT WORKER_CLIENT "order=40 "
#define SAVE_WORKER "'shell=echo $WORKER >worker"

static const struct {
    const char *command, *expected;
} cases[] = {
    /* The client has no descriptor, child or CUDA library. */
    {SMALL_CLIENT "state calls=2 state", NO_WORKER ONE_WORKER},
    {SMALL_CLIENT "subreaper calls=1 state 'shell=kill -9 $WORKER' sleep=200 calls=2 state",
     ONE_WORKER ONE_WORKER},
    {SMALL_CLIENT "calls=1 reopened=3", "unexpected bytes=0\n"},
    /* The worker inherits no descriptor, session or preload. */
    {"exec 7>inherited; " SMALL_CLIENT "calls=1 'shell=cd /proc/$WORKER; "
     "ls -l fd | grep -c inherited; readlink fd/0 fd/1 fd/2; grep -zc ^LD_PRELOAD environ; "
     "[ $(cut -d\" \" -f6 stat) != $(cut -d\" \" -f6 /proc/$PPID/stat) ]'",
     "0\n/dev/null\n/dev/null\n/dev/null\n0\n"},
    /* The worker ends with its client, even if a forked child of the client is still running. */
    {SMALL_CLIENT "calls=1 " SAVE_WORKER "' && wait_for_exit $(cat worker)", ""},
    {"{ " SMALL_CLIENT "calls=1 " SAVE_WORKER "; sleep 20 & echo $! >child; kill -9 $PPID'; } "
     ">/dev/null 2>&1; wait_for_exit $(cat worker) && kill $(cat child)",
     ""},
    {SMALL_CLIENT "calls=1 'exec=" DEFINE_WAIT_FOR_EXIT "wait_for_exit $WORKER'", ""},
    {SMALL_CLIENT "subreaper calls=1 'exec=" DEFINE_WAIT_FOR_EXIT "wait_for_exit $WORKER'", ""},
    /* OpenBLAS's own threads would keep the process alive. */
    {"OPENBLAS_NUM_THREADS=1 timeout 20 " WORKER_CLIENT "order=600 calls=1 pthread_exit", ""},
    {"OPENBLAS_NUM_THREADS=1 timeout 20 " SMALL_CLIENT "subreaper calls=1 setuid pthread_exit", ""},
    /* A client that is suspended in a call, past the idle timeout, still reads the whole result. */
    {"REBLAS_WORKER_TIMEOUT=1 " WORKER_CLIENT "order=600 routine=dgemm protected=1600", ""},
    /* Each forked child has its own worker. */
    {WORKER_CLIENT "order=600 calls=1 fork state calls=2 state | sort | uniq -c | tr -s ' '",
     " 4 " NO_WORKER " 4 " ONE_WORKER},
    {WORKER_CLIENT "order=600 threads=3 state", ONE_WORKER},
    {WORKER_CLIENT "order=900 routine=dgemm protected state", ONE_WORKER},
    /* An idle worker exits, and the next call starts another. */
    {"REBLAS_WORKER_TIMEOUT=1 " SMALL_CLIENT "calls=1 'shell=" DEFINE_WAIT_FOR_EXIT
     "wait_for_exit $WORKER' calls=1 state",
     ONE_WORKER},
};
_Static_assert(COUNT_OF(cases) == WORKER_CASE_COUNT, "every case runs");

void run_worker_case(int index, const char *environment)
{
    ck_assert_str_eq(RUN_CHECKED("mkdir case%d && cd case%d && %s export REBLAS_ROUTE=gpu; %s%s",
                                 index, index, environment, DEFINE_WAIT_FOR_EXIT,
                                 cases[index].command),
                     cases[index].expected);
}

int count_reported_calls(const char *report, const char *reason)
{
    int count = 0;
    for (const char *line = report, *end; (end = strchr(line, '\n')); line = end + 1)
        if (memmem(line, end - line, reason, strlen(reason)))
            count += (int)strtol(strchr(line, ' '), NULL, 10);
    return count;
}
