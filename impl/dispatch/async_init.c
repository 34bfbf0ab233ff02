#include "dispatch/async_init.h"

#include "base/clock.h"
#include "base/once.h"
#include "base/thread_pool.h"
#include "dispatch/start_policy.h"
#include "dispatch/warm_up.h"
#include "memory/bounce_buffer_pool.h"
#include "vendor/library.h"

#include <stdlib.h>
#include <unistd.h>

static const double INIT_TIMEOUT_SECONDS = 10;

enum state { UNINITIALIZED, INITIALIZING, READY, UNUSABLE };

static _Atomic enum state state;
static atomic_bool is_exiting;
static struct gpu_rates initialized_rates; /* valid in READY */

static pthread_mutex_t policy_lock = PTHREAD_MUTEX_INITIALIZER;
static struct start_policy policy;
static atomic_bool is_gpu_in_use; /* calls no longer consult `policy` */

/* The input of the background thread, which outlives the call that starts it. */
static struct {
    int device;
    cudaDataType_t type;
} request;

static void preallocate_copy_channels(struct gpu *gpu)
{
    struct copy_channel *channels[MAX_POOL_THREADS];
    int count = 0;
    while (count < get_pool_thread_count() && !is_exiting &&
           copy_channel_acquire(gpu, false, &channels[count]) == CUBLAS_STATUS_SUCCESS)
        ++count;
    while (count > 0)
        copy_channel_release(gpu, channels[--count]);
}

/* The background thread may be blocked in dlopen by a constructor that is running on the calling
 * thread, so the wait has a timeout. */
static void wait_for_initialization(void)
{
    const int64_t start = get_time_ns();
    while (state == INITIALIZING && (double)(get_time_ns() - start) < INIT_TIMEOUT_SECONDS * 1e9)
        nanosleep(&(struct timespec){0, 1000000}, NULL);
}

static void stop_at_exit(void)
{
    static atomic_bool has_waited;
    is_exiting = true;
    if (!atomic_exchange(&has_waited, true))
        wait_for_initialization();
}

/* Exit handlers run in reverse order of registration. stop_at_exit is registered again after each
 * stage, so that it runs before the exit handlers of the libraries that the stage loaded. */
static cublasStatus_t finish_stage(cublasStatus_t status)
{
    atexit(stop_at_exit);
    return is_exiting ? CUBLAS_STATUS_NOT_INITIALIZED : status;
}

static cublasStatus_t initialize_gpu(void)
{
    SCOPED_QUEUE(queue);
    TRY(finish_stage(driver_initialize()));
    RELAX_CAPTURE_MODE();
    TRY(queue_open(&queue, request.device, PRIVATE_STREAM));
    cublasStatus_t status = finish_stage(CUBLAS_STATUS_SUCCESS);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = finish_stage(vendor_load(LIBRARY_CUBLAS));
    /* Without concurrent managed access, the program would fault if it accessed managed memory
     * during the warm-up kernel. */
    if (status == CUBLAS_STATUS_SUCCESS && queue.gpu->has_concurrent_managed_access)
        status = finish_stage(warm_up_gemm(&queue, request.type));
    if (status == CUBLAS_STATUS_SUCCESS)
        preallocate_copy_channels(queue.gpu);
    initialized_rates = query_gpu_rates(queue.gpu->device);
    return status;
}

/* After ALLOC_FAILED the state returns to UNINITIALIZED, so that the policy may try again. */
static void *run_initialization(void *unused)
{
    const cublasStatus_t status = initialize_gpu();
    state = status == CUBLAS_STATUS_SUCCESS        ? READY
            : status == CUBLAS_STATUS_ALLOC_FAILED ? UNINITIALIZED
                                                   : UNUSABLE;
    return unused;
}

static void stop_at_thread_exit(void *unused)
{
    (void)unused;
    stop_at_exit();
}

/* A forked child has no background thread, and cannot use CUDA once the parent has started it. */
static void disable_in_child(void)
{
    pthread_mutex_init(&policy_lock, NULL);
    if (state != UNINITIALIZED)
        state = UNUSABLE;
}

static void register_process_handlers(void)
{
    pthread_atfork(NULL, NULL, disable_in_child);
    atexit(stop_at_exit);
}

/* glibc's hook for the destructors of thread-local objects. */
int __cxa_thread_atexit_impl(void (*)(void *), void *, void *); /* NOLINT */

static void start_initialization(const struct call *call)
{
    enum state expected = UNINITIALIZED;
    if (!atomic_compare_exchange_strong(&state, &expected, INITIALIZING))
        return;
    request.device = call->context.device;
    request.type = get_type_info(call_get_type(call))->real == CUDA_R_64F ? CUDA_R_64F : CUDA_R_32F;
    /* The main thread's destructors run before any exit handler. */
    if (gettid() == getpid())
        __cxa_thread_atexit_impl(stop_at_thread_exit, NULL, &request);
    pthread_t thread;
    if (start_thread(&thread, run_initialization, NULL))
        pthread_detach(thread);
    else
        state = UNUSABLE;
}

/* A GPU that the program has started itself needs no initialization. */
static void adopt_active_gpu(int device)
{
    SCOPED_QUEUE(queue);
    if (state != UNINITIALIZED || !device_is_in_use(device) ||
        queue_open(&queue, device, PRIVATE_STREAM) != CUBLAS_STATUS_SUCCESS ||
        !atomic_compare_exchange_strong(&state, &(enum state){UNINITIALIZED}, INITIALIZING))
        return;
    initialized_rates = query_gpu_rates(queue.gpu->device);
    state = READY;
    is_gpu_in_use = true;
}

/* Sets is_gpu_in_use once the policy waits for an initialization that succeeds. */
static void apply_start_policy(const struct call *call, struct costs costs)
{
    pthread_mutex_lock(&policy_lock);
    const enum start_action action = start_policy_update(&policy, costs);
    pthread_mutex_unlock(&policy_lock);
    if (action != START_DEFERRED)
        start_initialization(call);
    if (action != START_AND_WAIT)
        return;
    wait_for_initialization();
    pthread_mutex_lock(&policy_lock);
    if (state == READY)
        is_gpu_in_use = true;
    else
        start_policy_record_failure(&policy);
    pthread_mutex_unlock(&policy_lock);
}

const char *get_cpu_route_reason(const struct call *call)
{
    /* Levels 1 and 2 are memory-bound: the CPU finishes in the time that staging takes to read the
     * operands. */
    if (call->routine->level < 3)
        return NO_GAIN_REASON;
    if (!is_gpu_in_use) {
        const struct costs costs = estimate_costs(call, &(struct gpu_rates)ASSUMED_GPU_RATES);
        if (get_gain(costs) == 0)
            return NO_GAIN_REASON;
        ONCE(register_process_handlers);
        adopt_active_gpu(call->context.device);
        if (!is_gpu_in_use && state != UNUSABLE)
            apply_start_policy(call, costs);
    }
    if (state == UNUSABLE)
        return "no GPU";
    if (!is_gpu_in_use)
        return NOT_STARTED_REASON;
    return get_gain(estimate_costs(call, &initialized_rates)) > 0 ? NULL : NO_GAIN_REASON;
}
