#include "worker/client.h"

#include "base/clock.h"
#include "base/once.h"
#include "pipeline/host_half.h"
#include "pipeline/tile_sizes.h"
#include "worker/launcher.h"

/* Many ranks that start together create their contexts one after another. */
enum { START_TIMEOUT_SECONDS = 20, STALL_TIMEOUT_SECONDS = 5, LIVENESS_INTERVAL_NS = 10000000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct shared_memory *shared; /* null without a worker */
static int current_device;           /* of the thread that holds `lock`, or ANY_DEVICE */

static void reset_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    shared = NULL;
    close_launch_descriptor();
}

static void register_fork_handler(void) { pthread_atfork(NULL, NULL, reset_in_child); }

/* BLAS routines are not cancellation points. Returns the thread's previous cancellation state. */
static int lock_client(void)
{
    int cancel_state;
    ONCE(register_fork_handler);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    /* The query may wait for a library's constructor, which may need `lock`. */
    const int device = query_program_device();
    pthread_mutex_lock(&lock);
    current_device = device;
    return cancel_state;
}

/* Returns `status`. A worker that has only rejected an allocation stays usable. */
static cublasStatus_t unlock_client(int cancel_state, cublasStatus_t status)
{
    if (status != CUBLAS_STATUS_SUCCESS && shared &&
        (status != CUBLAS_STATUS_ALLOC_FAILED || shared->state != WORKER_IDLE)) {
        terminate_worker(shared);
        shared = NULL;
    }
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancel_state, NULL);
    return status;
}

/* The time for which the worker has made no progress. */
struct watchdog {
    int64_t last_check_ns, waited_ns;
};

/* A long interval between checks does not count, since the client itself may have been stopped. */
static cublasStatus_t check_worker(struct watchdog *watchdog, int timeout_seconds)
{
    const int64_t now = get_time_ns();
    watchdog->waited_ns += min_i64(now - watchdog->last_check_ns, 10L * LIVENESS_INTERVAL_NS);
    watchdog->last_check_ns = now;
    if (!is_worker_alive(shared) && shared->state != WORKER_EXITED)
        return FAIL(CUBLAS_STATUS_EXECUTION_FAILED, "the worker process has died");
    if (watchdog->waited_ns > timeout_seconds * 1000000000L)
        return FAIL(CUBLAS_STATUS_EXECUTION_FAILED, "the worker process made no progress for %d s",
                    timeout_seconds);
    return CUBLAS_STATUS_SUCCESS;
}

static bool has_exited_when_idle(void)
{
    return shared->state == WORKER_EXITED && shared->result.status == CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t ensure_launched(cudaDataType_t type)
{
    if (shared && has_exited_when_idle()) {
        terminate_worker(shared);
        shared = NULL;
    }
    return shared ? CUBLAS_STATUS_SUCCESS : launch_worker(current_device, type, &shared);
}

static cublasStatus_t wait_until_ready(cudaDataType_t type)
{
    TRY(ensure_launched(type));
    for (struct watchdog watchdog = {0}; shared->state == WORKER_STARTING;) {
        TRY(check_worker(&watchdog, START_TIMEOUT_SECONDS));
        sleep_in_state(shared, WORKER_STARTING, LIVENESS_INTERVAL_NS);
    }
    return shared->state == WORKER_EXITED ? saved_error_restore(&shared->result)
                                          : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t worker_start(cudaDataType_t type)
{
    const int cancel_state = lock_client();
    return unlock_client(cancel_state, ensure_launched(type));
}

cublasStatus_t worker_query_rates(cudaDataType_t type, struct gpu_rates *rates)
{
    const int cancel_state = lock_client();
    const cublasStatus_t status = wait_until_ready(type);
    if (status == CUBLAS_STATUS_SUCCESS)
        *rates = shared->rates;
    return unlock_client(cancel_state, status);
}

static void write_request(struct worker_request *request, const struct call *call, int64_t budget)
{
    request->routine = call->routine->id;
    request->type = call_get_type(call);
    request->budget_bytes = budget;
    memcpy(request->parameters, call->parameters, sizeof request->parameters);
    for (int i = 0; i < call->routine->operand_count; ++i) {
        request->operands[i] = call->operands[i];
        if (call_is_scalar(call, i))
            memcpy(request->scalars[i], call->operands[i].data, call_get_scalar_bytes(call, i));
    }
}

/* The worker may reach its idle timeout just before the request. */
static cublasStatus_t post_request(const struct call *call, int64_t budget)
{
    for (;;) {
        write_request(&shared->request, call, budget);
        exchange_reset(&shared->exchange);
        if (atomic_compare_exchange_strong(&shared->state, &(uint32_t){WORKER_IDLE}, WORKER_BUSY))
            break;
        TRY(wait_until_ready(call_get_type(call)));
    }
    wake_state_waiters(shared);
    return CUBLAS_STATUS_SUCCESS;
}

struct pending_call {
    uint32_t heartbeat;
    struct watchdog watchdog;
    cublasStatus_t status;
};

static enum poll_result poll_worker(void *argument, bool is_long_wait)
{
    struct pending_call *pending = argument;
    if (shared->state != WORKER_BUSY) {
        pending->status = saved_error_restore(&shared->result);
        return pending->status ? POLL_FAILED : POLL_FINISHED;
    }
    const uint32_t heartbeat = shared->heartbeat;
    if (heartbeat != pending->heartbeat) {
        *pending = (struct pending_call){.heartbeat = heartbeat};
        return POLL_PROGRESS;
    }
    if (is_long_wait)
        pending->status = check_worker(&pending->watchdog, STALL_TIMEOUT_SECONDS);
    return pending->status ? POLL_FAILED : POLL_IDLE;
}

/* The host half starts packing before the worker has accepted the budget. */
static cublasStatus_t run_with_budget(struct call *call, int64_t budget, struct tiling *tiling,
                                      int64_t *committed_tiles)
{
    SCOPED_SCHEDULE(schedule);
    TRY(tiling_fit(tiling, call, budget));
    TRY(schedule_create(&schedule, tiling));
    TRY(post_request(call, budget));
    struct pending_call pending = {0};
    *committed_tiles = run_host_half(&schedule, &shared->exchange,
                                     &(struct device_poller){poll_worker, &pending, false},
                                     &call->trace.staged_bytes);
    atomic_compare_exchange_strong(&shared->state, &(uint32_t){WORKER_DONE}, WORKER_IDLE);
    return pending.status;
}

static cublasStatus_t run_call(struct call *call, struct tiling *tiling, int64_t *committed_tiles)
{
    TRY(wait_until_ready(call_get_type(call)));
    for (int64_t budget = shared->max_budget;; budget = shared->available_budget) {
        shared->available_budget = 0;
        const cublasStatus_t status = run_with_budget(call, budget, tiling, committed_tiles);
        if (status != CUBLAS_STATUS_ALLOC_FAILED || !shared || !shared->available_budget)
            return status;
    }
}

cublasStatus_t worker_run_call(struct call *call, struct tiling *tiling, int64_t *committed_tiles)
{
    const int cancel_state = lock_client();
    *committed_tiles = 0;
    const cublasStatus_t status = run_call(call, tiling, committed_tiles);
    if (status == CUBLAS_STATUS_SUCCESS) {
        call->trace.route = shared->route;
        call->trace.reason = TILED_REASON;
    }
    return unlock_client(cancel_state, status);
}
