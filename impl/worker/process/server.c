#include "worker/process/server.h"

#include "base/backoff.h"
#include "dispatch/dispatch.h"
#include "pipeline/device_half.h"
#include "pipeline/tile_sizes.h"
#include "worker/process/device_memory.h"
#include "worker/process/startup.h"

/* Device memory is freed after 1 / RELEASE_TIMEOUT_DIVISOR of the idle timeout. */
enum { DEFAULT_IDLE_TIMEOUT_SECONDS = 60, RELEASE_TIMEOUT_DIVISOR = 6 };

/* The interval of the idle worker's checks, which is shorter in exclusive-process mode. */
enum { IDLE_INTERVAL_NS = 250000000, EXCLUSIVE_IDLE_INTERVAL_NS = 10000000 };

struct server {
    struct shared_memory *shared;
    struct queue queue;
    struct device_memory memory;
    int64_t idle_timeout_ns;
};

static void read_request(struct call *call, struct worker_request *request,
                         const struct queue *queue)
{
    static const struct call_context context = {.name = WORKER_EXECUTABLE};
    const struct routine *routine = &routines[request->routine];
    call_init(call, &context, routine, find_type_combination(routine, request->type));
    call->queue = *queue;
    memcpy(call->parameters, request->parameters, sizeof call->parameters);
    for (int i = 0; i < routine->operand_count; ++i) {
        call->operands[i] = request->operands[i];
        if (call_is_scalar(call, i))
            call->operands[i].data = request->scalars[i];
    }
}

static cublasStatus_t run_device_half(struct server *server, const struct schedule *schedule)
{
    struct shared_memory *shared = server->shared;
    struct device_half half = {
        .schedule = schedule, .slots = server->memory.slots, .run_task = run_on_device};
    TRY(device_half_begin(&half, &shared->exchange));
    struct backoff backoff = {0};
    for (enum poll_result result;
         (result = device_half_poll(&half, backoff.is_sleeping)) < POLL_FINISHED;)
        if (result == POLL_PROGRESS) {
            ++shared->heartbeat;
            backoff = (struct backoff){0};
        } else {
            back_off(&backoff);
        }
    shared->route = half.route;
    return device_half_end(&half);
}

static cublasStatus_t run_request(struct server *server)
{
    struct shared_memory *shared = server->shared;
    struct call call;
    struct tiling tiling;
    SCOPED_SCHEDULE(schedule);
    read_request(&call, &shared->request, &server->queue);
    TRY(tiling_fit(&tiling, &call, shared->request.budget_bytes));
    TRY(device_memory_reserve(&server->memory, tiling_get_device_bytes(&tiling),
                              &shared->available_budget));
    TRY(schedule_create(&schedule, &tiling));
    return run_device_half(server, &schedule);
}

static void store_result(struct shared_memory *shared, cublasStatus_t status)
{
    shared->result.status = status;
    if (status != CUBLAS_STATUS_SUCCESS)
        saved_error_store(&shared->result, status);
}

/* Fails if the client has posted a request meanwhile. */
static bool try_exit(struct shared_memory *shared, cublasStatus_t status)
{
    store_result(shared, status);
    return atomic_compare_exchange_strong(&shared->state, &(uint32_t){WORKER_IDLE}, WORKER_EXITED);
}

/* Returns false in WORKER_EXITED. */
static bool wait_for_request(struct server *server)
{
    struct shared_memory *shared = server->shared;
    const int64_t start_ns = get_time_ns();
    struct backoff backoff = {0};
    while (shared->state != WORKER_BUSY && !backoff.is_sleeping)
        back_off(&backoff);
    const bool is_exclusive = is_device_exclusive(server->queue.gpu->device);
    for (enum worker_state state; (state = shared->state) != WORKER_BUSY;) {
        const int64_t idle_ns = get_time_ns() - start_ns;
        if (idle_ns >= server->idle_timeout_ns / RELEASE_TIMEOUT_DIVISOR)
            device_memory_release(&server->memory);
        const cublasStatus_t status =
            is_exclusive ? check_client_has_no_cuda(shared->client_pid) : CUBLAS_STATUS_SUCCESS;
        if (state == WORKER_IDLE && (status || idle_ns >= server->idle_timeout_ns) &&
            try_exit(shared, status))
            return false;
        sleep_in_state(shared, state, is_exclusive ? EXCLUSIVE_IDLE_INTERVAL_NS : IDLE_INTERVAL_NS);
    }
    return true;
}

bool serve_client(struct shared_memory *shared)
{
    const int timeout_seconds = get_environment_integer(
        (const char *[]){"REBLAS_WORKER_TIMEOUT", NULL}, 1, DEFAULT_IDLE_TIMEOUT_SECONDS);
    struct server server = {.shared = shared, .idle_timeout_ns = timeout_seconds * 1000000000L};
    cublasStatus_t status = start_gpu(shared, &server.queue, &server.memory);
    store_result(shared, status);
    shared->state = status ? WORKER_EXITED : WORKER_IDLE;
    wake_state_waiters(shared);
    if (status != CUBLAS_STATUS_SUCCESS)
        return false;
    while (wait_for_request(&server)) {
        status = run_request(&server);
        const bool is_fatal =
            status != CUBLAS_STATUS_SUCCESS && status != CUBLAS_STATUS_ALLOC_FAILED;
        store_result(shared, status);
        shared->state = is_fatal ? WORKER_EXITED : WORKER_DONE;
        if (is_fatal)
            return true;
    }
    return false;
}
