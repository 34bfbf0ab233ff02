/* Runs an executable invisibly to the calling program: the program gets no SIGCHLD and no child to
 * wait for, and the executable inherits none of its descriptors, terminal or signal state. */
#ifndef REBLAS_BASE_SUBPROCESS_H
#define REBLAS_BASE_SUBPROCESS_H

#include "base/status.h"

#include <stdbool.h>

enum { SHARED_DESCRIPTOR = 3 };

struct subprocess {
    char *const *arguments; /* arguments[0] is the executable's path */
    char *const *environment;
    const char *input; /* stdin; the executable must read all of it before it writes */
    size_t input_size;
    /* The timeout counts CPU time, and each second in which the process did not run at all, so a
     * loaded machine does not shorten it. 0 disables the timeout. */
    int timeout_seconds;
    int shared_descriptor; /* 0, or a descriptor above 2 that is inherited as SHARED_DESCRIPTOR */
    bool starts_daemon;    /* the executable leaves a child running, which must stay hidden too */
};

struct subprocess_result {
    char *output; /* stdout and stderr, NUL-terminated, from malloc */
    size_t output_size;
    int signal;                  /* the signal that terminated the process, or 0 */
    bool timed_out;              /* the process was killed at timeout_seconds */
    bool reached_cpu_time_limit; /* CPU time alone reached timeout_seconds */
};

/* Returns when the subprocess has exited. The subprocess is killed if the calling process exits
 * first. Fails only if the subprocess cannot be started or its output cannot be stored. */
cublasStatus_t run_subprocess(const struct subprocess *subprocess,
                              struct subprocess_result *result);

#endif
