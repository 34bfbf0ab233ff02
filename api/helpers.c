/* Pointer and scalar utilities for authors of shims and language bindings. */
#include "context.h"
#include "native.h"

#include "staging/operand_summary.h"
#include "staging/scalars.h"

reblas_status reblas_pointer_location(const void *pointer, reblas_location *location)
{
    static const reblas_location locations[] = {[MEMORY_HOST] = REBLAS_MEMORY_HOST,
                                                [MEMORY_DEVICE] = REBLAS_MEMORY_DEVICE,
                                                [MEMORY_PINNED] = REBLAS_MEMORY_PINNED,
                                                [MEMORY_MANAGED] = REBLAS_MEMORY_MANAGED,
                                                [MEMORY_RESIDENT] = REBLAS_MEMORY_RESIDENT};
    REQUIRE_NON_NULL(location);
    const enum memory_type memory_type =
        query_range_location(&(struct host_range){.host = (char *)pointer, .bytes = 1}).memory_type;
    *location = memory_type == MEMORY_HOST && !is_host_readable(pointer) ? REBLAS_MEMORY_UNKNOWN
                                                                         : locations[memory_type];
    return REBLAS_SUCCESS;
}

/* The source or the destination of a scalar copy. */
struct copy_endpoint {
    struct host_range range;
    enum memory_type memory_type;
};

static struct copy_endpoint make_endpoint(const void *pointer, int bytes, int access,
                                          bool device_pointer_mode)
{
    const struct host_range range = {(char *)pointer, bytes, access, false};
    return (struct copy_endpoint){
        range, query_scalar_range_location(&range, device_pointer_mode).memory_type};
}

static cublasStatus_t copy_between_endpoints(reblas_context context, const struct copy_endpoint *to,
                                             const struct copy_endpoint *from)
{
    if (to->memory_type == MEMORY_HOST && from->memory_type == MEMORY_HOST) {
        memmove(to->range.host, from->range.host, to->range.bytes);
        return CUBLAS_STATUS_SUCCESS;
    }
    SCOPED_QUEUE(queue);
    TRY(open_context_queue(context, &queue));
    void *target = to->range.host, *source = from->range.host;
    int64_t moved_bytes = 0;
    if (from->memory_type == MEMORY_RESIDENT)
        TRY(resident_prepare(&queue, &from->range, &source, &moved_bytes));
    if (to->memory_type == MEMORY_RESIDENT)
        TRY(resident_prepare(&queue, &to->range, &target, &moved_bytes));
    TRY(copy_scalar(&queue, target, to->memory_type == MEMORY_HOST, source,
                    from->memory_type == MEMORY_HOST, (int)to->range.bytes));
    if (to->memory_type == MEMORY_RESIDENT) {
        const struct transfer elements =
            make_byte_transfer(to->range.host, target, to->range.bytes);
        resident_record_write(&queue, &to->range, &elements);
    }
    return CUBLAS_STATUS_SUCCESS;
}

reblas_status reblas_scalar_read(reblas_context context, reblas_type type, const void *scalar,
                                 reblas_type value_type, void *value)
{
    REQUIRE_TYPE(type);
    REQUIRE_TYPE(value_type);
    REQUIRE_NON_NULL(scalar);
    REQUIRE_NON_NULL(value);
    const bool is_widening =
        value_type == REBLAS_C_64F || (value_type == REBLAS_R_64F && !type_is_complex(type));
    if (value_type != type && !is_widening)
        return FAIL(REBLAS_NOT_SUPPORTED,
                    "%s: value_type = %s, expected %s (the scalar's type)%s or CUDA_C_64F",
                    __func__, get_type_info(value_type)->name, get_type_info(type)->name,
                    type_is_complex(type) ? "" : ", CUDA_R_64F");
    double raw_value[2], widened_value[2];
    const struct call_context call_context = make_call_context(context, __func__);
    const struct copy_endpoint to =
        make_endpoint(raw_value, get_type_size(type), OPERAND_WRITTEN, false);
    const struct copy_endpoint from =
        make_endpoint(scalar, get_type_size(type), OPERAND_READ, call_context.device_pointer_mode);
    TRY(copy_between_endpoints(context, &to, &from));
    SCOPED_DEFAULT_FLOAT_ENVIRONMENT(caller_environment);
    type_widen(type, raw_value, widened_value);
    memcpy(value, value_type == type ? raw_value : widened_value, get_type_size(value_type));
    return REBLAS_SUCCESS;
}

reblas_status reblas_result_deliver(reblas_context context, reblas_type type, const void *staged,
                                    void *destination)
{
    REQUIRE_TYPE(type);
    REQUIRE_NON_NULL(staged);
    REQUIRE_NON_NULL(destination);
    if (staged == destination)
        return REBLAS_SUCCESS;
    const struct call_context call_context = make_call_context(context, __func__);
    /* A kernel may still be writing `staged`, so pinned and managed memory is read in stream
     * order. */
    const struct copy_endpoint from =
        make_endpoint(staged, get_type_size(type), OPERAND_READ, true);
    const struct copy_endpoint to = make_endpoint(destination, get_type_size(type), OPERAND_WRITTEN,
                                                  call_context.device_pointer_mode);
    return copy_between_endpoints(context, &to, &from);
}
