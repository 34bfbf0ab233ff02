/* Scenarios for worker_client, which run on the emulated GPU and on a real one. */
#ifndef REBLAS_TESTS_WORKER_CASES_H
#define REBLAS_TESTS_WORKER_CASES_H

#include "commands.h"

#define WORKER_CLIENT REBLAS_RUN CLIENT("worker_client")

/* The output of worker_client's command `state`. */
#define NO_WORKER "workers=0 mappings=0 descriptors=0 children=0 cuda=0\n"
#define ONE_WORKER "workers=1 mappings=1 descriptors=0 children=0 cuda=0\n"

/* Defines the shell function `wait_for_exit PID`, which fails after 10 s. A zombie has exited. */
#define DEFINE_WAIT_FOR_EXIT                                                                       \
    "wait_for_exit() { [ \"$1\" -gt 0 ] && for i in $(seq 200); do "                               \
    "grep -qs \"^State:.[^Z]\" /proc/$1/status || return 0; sleep 0.05; done; false; }; "

enum { WORKER_CASE_COUNT = 15 };

/* `environment` is a shell command that selects the GPU. */
void run_worker_case(int index, const char *environment);

/* Sums the calls in the rows of a report that contain `reason`. */
int count_reported_calls(const char *report, const char *reason);

#endif
