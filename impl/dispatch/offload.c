#include "dispatch/offload.h"

#include "backend/cpu.h"
#include "base/once.h"
#include "dispatch/start_policy.h"
#include "worker/client.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct start_policy policy;
static struct gpu_rates rates = ASSUMED_GPU_RATES;
static bool has_queried_rates;
static atomic_bool has_no_gpu;

static void reset_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    policy = (struct start_policy){0};
    /* The child may change CUDA_VISIBLE_DEVICES. */
    rates = (struct gpu_rates)ASSUMED_GPU_RATES;
    has_queried_rates = false;
    has_no_gpu = false;
}

static void register_fork_handler(void) { pthread_atfork(NULL, NULL, reset_in_child); }

static void lock_policy(void)
{
    ONCE(register_fork_handler);
    pthread_mutex_lock(&lock);
}

const char *get_failure_reason(cublasStatus_t status)
{
    return status == CUBLAS_STATUS_NOT_INITIALIZED ? "no GPU"
           : status == CUBLAS_STATUS_ALLOC_FAILED  ? "out of device memory"
                                                   : "the GPU failed";
}

static const char *record_failure(cublasStatus_t status)
{
    lock_policy();
    start_policy_record_failure(&policy);
    if (status == CUBLAS_STATUS_NOT_INITIALIZED)
        has_no_gpu = true;
    pthread_mutex_unlock(&lock);
    return get_failure_reason(status);
}

/* The real rates may show that the call is not profitable after all. */
static const char *wait_for_rates(const struct call *call)
{
    struct gpu_rates queried;
    const cublasStatus_t status = worker_query_rates(call_get_type(call), &queried);
    if (status != CUBLAS_STATUS_SUCCESS)
        return record_failure(status);
    lock_policy();
    rates = queried;
    has_queried_rates = true;
    pthread_mutex_unlock(&lock);
    return get_gain(estimate_costs(call, &queried)) > 0 ? NULL : NO_GAIN_REASON;
}

const char *get_no_offload_reason(const struct call *call)
{
    if (has_no_gpu)
        return get_failure_reason(CUBLAS_STATUS_NOT_INITIALIZED);
    if (get_settings()->route != ROUTE_AUTO)
        return NULL;
    lock_policy();
    const struct costs costs = estimate_costs(call, &rates);
    const enum start_action action = start_policy_update(&policy, costs);
    const bool needs_rates = !has_queried_rates;
    pthread_mutex_unlock(&lock);
    if (action == START_AND_WAIT)
        return needs_rates ? wait_for_rates(call) : NULL;
    const cublasStatus_t status =
        action == START_IN_BACKGROUND ? worker_start(call_get_type(call)) : CUBLAS_STATUS_SUCCESS;
    return status                ? record_failure(status)
           : get_gain(costs) > 0 ? NOT_STARTED_REASON
                                 : NO_GAIN_REASON;
}

static cublasStatus_t run_tile_on_cpu(struct call *tile_call)
{
    const struct host_blas_caller *caller = tile_call->context.host_blas;
    return caller->run_tile(caller, tile_call) ? CUBLAS_STATUS_SUCCESS
                                               : cpu_prepare_and_run(tile_call);
}

cublasStatus_t offload_call(struct call *call, bool *has_run)
{
    struct tiling tiling;
    int64_t committed_tiles;
    const cublasStatus_t status = worker_run_call(call, &tiling, &committed_tiles);
    *has_run = committed_tiles > 0;
    if (status == CUBLAS_STATUS_SUCCESS)
        return status;
    record_failure(status);
    call->trace.route = ROUTE_CPU;
    call->trace.reason = "the GPU failed after some tiles";
    return *has_run ? run_remaining_tasks(&tiling, committed_tiles, run_tile_on_cpu) : status;
}

void prestart_worker(void)
{
    if (get_settings()->route == ROUTE_CPU || worker_start(CUDA_R_64F) != CUBLAS_STATUS_SUCCESS)
        return;
    lock_policy();
    policy.is_started = true;
    pthread_mutex_unlock(&lock);
}
