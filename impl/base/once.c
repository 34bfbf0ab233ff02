#include "base/once.h"

#include <time.h>
#include <unistd.h>

enum { SLEEP_NS = 100000 };

cublasStatus_t run_once_slow_path(struct once_state *once, cublasStatus_t (*initialize)(void))
{
    /* Unlike a mutex, this lock is free in a child that was forked while another thread held it. */
    const pid_t process = getpid();
    while (atomic_exchange(&once->running_pid, process) == process)
        nanosleep(&(struct timespec){0, SLEEP_NS}, NULL);
    if (!once->is_complete) {
        saved_error_store(&once->result, initialize());
        once->is_complete = once->result.status != CUBLAS_STATUS_ALLOC_FAILED;
    }
    const cublasStatus_t status = saved_error_restore(&once->result);
    once->running_pid = 0;
    return status;
}
