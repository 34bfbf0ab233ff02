/* One-time initialization. Once complete, each check costs one load, which matters because every
 * BLAS call makes several checks. */
#ifndef REBLAS_BASE_ONCE_H
#define REBLAS_BASE_ONCE_H

#include "base/status.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#define ONCE(function)                                                                             \
    do {                                                                                           \
        static pthread_once_t control = PTHREAD_ONCE_INIT;                                         \
        static atomic_bool is_done;                                                                \
        if (!atomic_load_explicit(&is_done, memory_order_acquire)) {                               \
            pthread_once(&control, function);                                                      \
            atomic_store_explicit(&is_done, true, memory_order_release);                           \
        }                                                                                          \
    } while (0)

/* The state of an initialization that may fail. Every caller gets the saved result, except that
 * ALLOC_FAILED makes the next caller retry. */
struct once_state {
    atomic_bool is_complete;
    atomic_int running_pid; /* the process that is running the initialization, or 0 */
    struct saved_error result;
};

cublasStatus_t run_once_slow_path(struct once_state *once, cublasStatus_t (*initialize)(void));

static inline cublasStatus_t run_once(struct once_state *once, cublasStatus_t (*initialize)(void))
{
    return once->is_complete ? saved_error_restore(&once->result)
                             : run_once_slow_path(once, initialize);
}

#endif
