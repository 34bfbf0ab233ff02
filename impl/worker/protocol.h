/* The shared memory of a client and its worker process, lib/reblas/reblas-worker, which runs the
 * device half of the pipeline.
 *
 * Each side detects the other's termination without a descriptor in the client:
 * - The worker holds the robust mutex `liveness_lock`.
 * - The client's mapping keeps an open file description alive, on which the client holds a flock.
 *   The kernel releases that lock when the client exits, calls exec or unmaps the memory. */
#ifndef REBLAS_WORKER_PROTOCOL_H
#define REBLAS_WORKER_PROTOCOL_H

#include "device/gpu_rates.h"
#include "pipeline/exchange.h"
#include "pipeline/schedule.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WORKER_EXECUTABLE "reblas-worker"

enum worker_state {
    WORKER_STARTING,
    WORKER_IDLE,
    WORKER_BUSY, /* set by the client, from WORKER_IDLE */
    WORKER_DONE, /* the client may still be reading the exchange, and then sets WORKER_IDLE */
    WORKER_EXITED
};

/* A level-3 call. The worker never dereferences the client's addresses: they identify tiles. */
struct worker_request {
    enum routine_id routine;
    cudaDataType_t type;
    int64_t parameters[PARAMETER_COUNT];
    struct operand operands[MAX_TASK_OPERANDS];
    _Alignas(VECTOR_BYTES) char scalars[MAX_TASK_OPERANDS][VECTOR_BYTES];
    int64_t budget_bytes; /* the argument of tiling_fit */
};

struct shared_memory {
    /* The client sets these fields before it starts the worker. */
    pid_t client_pid;
    int devices[MAX_DEVICES], device_count; /* the arguments of devices_restrict */
    cudaDataType_t warm_up_type;

    pthread_mutex_t liveness_lock;
    pid_t worker_pid;
    struct gpu_rates rates;
    int64_t max_budget; /* the most device memory that the worker would allocate */

    _Alignas(CACHE_LINE_BYTES) _Atomic uint32_t state;     /* an enum worker_state, and a futex */
    _Alignas(CACHE_LINE_BYTES) _Atomic uint32_t heartbeat; /* changes whenever a call progresses */

    _Alignas(CACHE_LINE_BYTES) struct worker_request request;

    /* Valid in WORKER_DONE and WORKER_EXITED. */
    struct saved_error result;
    enum route route;
    int64_t available_budget; /* after ALLOC_FAILED, a smaller budget to retry with, or 0 */

    struct exchange exchange;
};

static inline void wake_state_waiters(struct shared_memory *shared)
{
    syscall(SYS_futex, &shared->state, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}

/* Sleeps while `shared->state` equals `state`, for at most `timeout_ns`, which is under 1 s. */
static inline void sleep_in_state(struct shared_memory *shared, enum worker_state state,
                                  int64_t timeout_ns)
{
    syscall(SYS_futex, &shared->state, FUTEX_WAIT, state, &(struct timespec){0, timeout_ns}, NULL,
            0);
}

#endif
