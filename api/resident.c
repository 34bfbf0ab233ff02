#include "context.h"
#include "native.h"

#include "memory/resident.h"

enum action { ACTION_DECLARE, ACTION_UPLOAD, ACTION_DOWNLOAD, ACTION_RELEASE };

/* Without a GPU, or with REBLAS_ROUTE=cpu, a region has no device copy and every action is a
 * no-op. */
static bool is_host_only(void)
{
    return !has_resident_regions() &&
           (get_settings()->route == ROUTE_CPU || driver_initialize() != CUBLAS_STATUS_SUCCESS);
}

static cublasStatus_t apply_action(const struct queue *queue, enum action action,
                                   const struct host_range *range, int64_t *moved_bytes)
{
    TRY(queue_reject_capture(queue, "a change to a resident region"));
    if (action == ACTION_DECLARE)
        return resident_declare(queue, range->host, range->bytes, range->access, moved_bytes);
    if (action == ACTION_RELEASE)
        return resident_release(queue, range->host, moved_bytes);
    return resident_refresh(queue, range->host, range->bytes,
                            action == ACTION_UPLOAD ? TO_DEVICE : TO_HOST, moved_bytes);
}

static cublasStatus_t run_action(reblas_context context, const char *name, enum action action,
                                 const struct host_range *range)
{
    struct trace trace = {name, ROUTE_GPU, "resident region", 0};
    SCOPED_QUEUE(queue);
    if (is_host_only())
        return CUBLAS_STATUS_SUCCESS;
    TRY(open_context_queue(context, &queue));
    if (get_settings()->is_tracing)
        trace_begin(&trace);
    const cublasStatus_t status = apply_action(&queue, action, range, &trace.staged_bytes);
    if (get_settings()->is_tracing)
        trace_end(&trace, NULL, status);
    return status;
}

reblas_status reblas_resident_declare(reblas_context context, void *host, int64_t bytes,
                                      reblas_intent intent)
{
    _Static_assert((int)REBLAS_IN == OPERAND_READ && (int)REBLAS_OUT == OPERAND_WRITTEN,
                   "reblas_intent must match the operand access flags");
    REQUIRE_NON_NULL(host);
    REQUIRE_RANGE(bytes, 1, INT64_MAX - (int64_t)host);
    REQUIRE_RANGE(intent, REBLAS_IN, REBLAS_IN_OUT);
    if (is_on_device(query_pointer_location(host)))
        return FAIL(REBLAS_INVALID_VALUE, "%s: host = %p is device memory, expected host memory",
                    __func__, host);
    return run_action(context, __func__, ACTION_DECLARE,
                      &(struct host_range){host, bytes, intent, false});
}

reblas_status reblas_resident_to_device(reblas_context context, void *host, int64_t bytes)
{
    REQUIRE_RANGE(bytes, 0, INT64_MAX - (int64_t)host);
    return bytes ? run_action(context, __func__, ACTION_UPLOAD,
                              &(struct host_range){.host = host, .bytes = bytes})
                 : REBLAS_SUCCESS;
}

reblas_status reblas_resident_to_host(reblas_context context, void *host, int64_t bytes)
{
    REQUIRE_RANGE(bytes, 0, INT64_MAX - (int64_t)host);
    return bytes ? run_action(context, __func__, ACTION_DOWNLOAD,
                              &(struct host_range){.host = host, .bytes = bytes})
                 : REBLAS_SUCCESS;
}

reblas_status reblas_resident_release(reblas_context context, void *host)
{
    REQUIRE_NON_NULL(host);
    return run_action(context, __func__, ACTION_RELEASE, &(struct host_range){.host = host});
}

reblas_status reblas_resident_discard(reblas_context context, void *host)
{
    REQUIRE_NON_NULL(host);
    if (is_host_only())
        return REBLAS_SUCCESS;
    SCOPED_QUEUE(queue);
    const bool is_open = open_context_queue(context, &queue) == CUBLAS_STATUS_SUCCESS;
    return resident_discard(is_open ? queue.gpu : NULL, host);
}
