#include "dispatch/dispatch.h"

#include "backend/cpu.h"
#include "backend/cublas.h"
#include "blas/registry.h"
#include "call/check.h"
#include "call/raw_arguments.h"
#include "dispatch/async_init.h"
#include "dispatch/offload.h"
#include "pipeline/pipeline.h"
#include "staging/scalars.h"
#include "staging/staging.h"

#include <stdlib.h>

static void set_route(struct call *call, enum route route, const char *reason)
{
    call->trace.route = route;
    call->trace.reason = reason;
}

static cublasStatus_t run_on_cublas(struct call *call, const char *reason)
{
    set_route(call, ROUTE_VENDOR, reason);
    return run_with_scalars(call, true, run_cublas_routine);
}

static cublasStatus_t validate_on_cublas(struct call *call)
{
    return run_on_cublas(call, "cuBLAS validates the arguments");
}

static cublasStatus_t run_builtin_kernel(struct call *call)
{
    set_route(call, ROUTE_GPU, "own kernel");
    const cublasStatus_t status =
        run_with_scalars(call, false, call->entry ? launch_builtin_kernel : call->routine->launch);
    const char *fallback_reason = call->entry ? get_launch_fallback_reason(status) : NULL;
    return fallback_reason ? run_on_cublas(call, fallback_reason) : status;
}

cublasStatus_t run_on_device(struct call *call)
{
    const char *fallback_reason = call->entry ? get_fallback_reason(call) : NULL;
    return fallback_reason ? run_on_cublas(call, fallback_reason) : run_builtin_kernel(call);
}

/* Nothing is copied, so a forwarded call skips the query of the stream's capture status. */
static cublasStatus_t dispatch_without_staging(struct call *call)
{
    TRY(queue_enter(&call->queue, call->context.device, call->context.stream));
    const char *fallback_reason = get_fallback_reason(call);
    if (fallback_reason)
        set_route(call, ROUTE_VENDOR, fallback_reason);
    else
        queue_query_capture(&call->queue);
    const cublasStatus_t status =
        fallback_reason ? run_cublas_routine(call) : run_builtin_kernel(call);
    queue_close(&call->queue);
    return status;
}

typedef cublasStatus_t run_function(struct call *);

static bool may_have_written(cublasStatus_t status)
{
    return status == CUBLAS_STATUS_SUCCESS || status == CUBLAS_STATUS_EXECUTION_FAILED;
}

static cublasStatus_t run_staged(struct call *call, const struct operand_summary *summary,
                                 run_function *run, bool *has_run)
{
    struct staging staging;
    call->has_host_arrays = summary->has_host_arrays;
    if (can_use_pipeline(call, summary))
        return pipeline_run(call, run, has_run);
    cublasStatus_t status = staging_begin(call, summary, &staging);
    if (status == CUBLAS_STATUS_SUCCESS) {
        status = run(call);
        const struct operand *output = &staging.operands[call->routine->output_operand].original;
        *has_run = output->location.memory_type == MEMORY_HOST ? status == CUBLAS_STATUS_SUCCESS
                                                               : may_have_written(status);
    }
    if (status == CUBLAS_STATUS_SUCCESS)
        status = staging_copy_back(call, summary, &staging);
    staging_end(call, &staging);
    /* This synchronization also lets the pool release memory beyond its threshold. */
    if (summary->has_host_arrays && !call->queue.is_capturing && status == CUBLAS_STATUS_SUCCESS)
        status = queue_wait(&call->queue);
    return status;
}

/* `*has_run` stays false if no output can have been written. */
static cublasStatus_t dispatch_to_gpu(struct call *call, const struct operand_summary *summary,
                                      run_function *run, bool *has_run)
{
    TRY(queue_open(&call->queue, call->context.device, call->context.stream));
    /* Staging, and cuBLAS on behalf of a program that never called it, must not invalidate the
     * program's captures. */
    RELAX_CAPTURE_MODE();
    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
    if (call->context.is_blocking)
        status = queue_reject_capture(&call->queue, "a call that must complete");
    if (status == CUBLAS_STATUS_SUCCESS &&
        (summary->has_host_arrays || summary->may_remap_operands)) {
        status = run_staged(call, summary, run, has_run);
    } else if (status == CUBLAS_STATUS_SUCCESS) {
        status = run(call);
        *has_run = may_have_written(status);
    }
    if (status == CUBLAS_STATUS_SUCCESS && call->context.is_blocking)
        status = queue_wait(&call->queue);
    queue_close(&call->queue);
    return status;
}

static bool has_own_blas(const struct call *call)
{
    return call->context.host_blas && call->context.host_blas->run_call;
}

/* The program's own BLAS runs with the caller's floating-point modes and exception flags, as it
 * would without reblas. */
static void run_on_cpu(struct call *call, const char *reason)
{
    set_route(call, ROUTE_CPU, reason);
    if (!has_own_blas(call)) {
        cpu_run(call);
        return;
    }
    set_float_environment(&call->caller_environment);
    call->context.host_blas->run_call(call->context.host_blas);
    call->caller_environment = enter_default_float_environment();
}

static cublasStatus_t dispatch_to_cpu(struct call *call, const struct operand_summary *summary,
                                      const char *reason)
{
    set_route(call, ROUTE_CPU, reason);
    /* Host functions and, on some systems, kernels earlier in the stream may write host arrays. */
    if (summary->has_host_arrays)
        TRY(stream_wait(call->context.device, call->context.stream, HOST_ARRAYS_DESCRIPTION));
    run_on_cpu(call, reason);
    return CUBLAS_STATUS_SUCCESS;
}

/* Returns the reason that forces the CPU route wherever that route is available, or null. */
static const char *get_forced_cpu_reason(const struct call *call)
{
    return call->context.cpu_only_reason        ? call->context.cpu_only_reason
           : get_settings()->route == ROUTE_CPU ? "REBLAS_ROUTE"
                                                : NULL;
}

static bool may_use_cpu(const struct call *call, const struct operand_summary *summary)
{
    return summary->is_all_on_host &&
           (get_settings()->route == ROUTE_AUTO || get_forced_cpu_reason(call)) && call->entry &&
           (summary->has_host_arrays || !call->context.has_cublas_semantics);
}

/* Returns the GPU route's `status`, with both causes in the message, if the CPU cannot run the call
 * either. */
static cublasStatus_t prepare_cpu_after_failure(const struct call *call, cublasStatus_t status)
{
    struct saved_error gpu_error;
    saved_error_store(&gpu_error, status);
    return cpu_prepare(call) == CUBLAS_STATUS_SUCCESS
               ? CUBLAS_STATUS_SUCCESS
               : FAIL(status, "%s; and %s", gpu_error.message, get_last_error());
}

static cublasStatus_t dispatch_by_cost(struct call *call, const struct operand_summary *summary)
{
    const bool is_cpu_allowed = may_use_cpu(call, summary);
    const char *forced_reason = get_forced_cpu_reason(call);
    const char *reason = !is_cpu_allowed ? NULL
                         : forced_reason ? forced_reason
                                         : get_cpu_route_reason(call);
    if (reason) {
        const cublasStatus_t prepare_status = cpu_prepare(call);
        if (prepare_status == CUBLAS_STATUS_SUCCESS)
            return dispatch_to_cpu(call, summary, reason);
        if (forced_reason && prepare_status == CUBLAS_STATUS_NOT_INITIALIZED)
            return prepare_status;
    }
    bool has_run = false;
    const cublasStatus_t status = dispatch_to_gpu(call, summary, run_on_device, &has_run);
    const bool has_no_gpu = status == CUBLAS_STATUS_NOT_INITIALIZED;
    if (!is_cpu_allowed || has_run || (!has_no_gpu && status != CUBLAS_STATUS_ALLOC_FAILED))
        return status;
    TRY(prepare_cpu_after_failure(call, status));
    return dispatch_to_cpu(call, summary, get_failure_reason(status));
}

static cublasStatus_t clear_device_results(struct call *call)
{
    return run_with_scalars(call, false, clear_reduction_result);
}

/* An empty call reads nothing, and writes only a reduction's zero result. */
static cublasStatus_t dispatch_empty_call(struct call *call)
{
    const int output = call->routine->output_operand;
    set_route(call, ROUTE_NONE, "nothing to compute");
    if (output < 0 || !call_is_scalar(call, output) ||
        call_get_spec(call, output)->access != OPERAND_WRITTEN)
        return CUBLAS_STATUS_SUCCESS;
    for (int i = 0; i < output; ++i) {
        call->operands[i].access = 0;
        call->operands[i].data = NULL;
    }
    struct operand_summary summary;
    bool has_run;
    TRY(classify_operands(call, &summary));
    return summary.is_all_on_host ? clear_reduction_result(call)
                                  : dispatch_to_gpu(call, &summary, clear_device_results, &has_run);
}

/* cuBLAS accepts some arguments that the reference BLAS rejects, and checks them in another order.
 * The call is forwarded to cuBLAS for validation if no array is in pageable host memory. */
static cublasStatus_t dispatch_invalid_call(struct call *call, int position)
{
    struct operand_summary summary = {0};
    bool can_forward = call->context.has_cublas_semantics, has_run;
    for (int i = 0; can_forward && i < call->routine->operand_count; ++i) {
        struct operand *operand = &call->operands[i];
        if (call_is_scalar(call, i))
            operand->location =
                query_scalar_location(operand->data, call->context.device_pointer_mode);
        else
            can_forward =
                !operand->data || query_accessed_location(operand->data).memory_type != MEMORY_HOST;
    }
    if (!can_forward)
        return reject_argument(call, position);
    return dispatch_to_gpu(call, &summary, validate_on_cublas, &has_run);
}

static bool has_resident_operand(struct call *call)
{
    for (int i = 0; has_resident_regions() && i < call->routine->operand_count; ++i) {
        const struct host_range range = get_operand_range(call, i, call->operands[i].data);
        if (resident_overlaps(range.host, range.bytes))
            return true;
    }
    return false;
}

static const char *get_host_blas_cpu_reason(const struct call *call)
{
    const char *forced_reason = get_forced_cpu_reason(call);
    return forced_reason ? forced_reason : get_no_offload_reason(call);
}

/* Makes no CUDA call in this process. Without a CPU BLAS, only the worker can multiply. */
static cublasStatus_t dispatch_host_blas_call(struct call *call)
{
    classify_host_operands(call);
    if (call->routine->is_empty(call) || call_has_no_product(call)) {
        run_on_cpu(call, "nothing to multiply");
        return CUBLAS_STATUS_SUCCESS;
    }
    const cublasStatus_t cpu_status =
        has_own_blas(call) ? CUBLAS_STATUS_SUCCESS : cpu_prepare(call);
    if (cpu_status != CUBLAS_STATUS_SUCCESS && get_forced_cpu_reason(call))
        return cpu_status;
    const char *reason =
        cpu_status == CUBLAS_STATUS_SUCCESS ? get_host_blas_cpu_reason(call) : NULL;
    if (!reason) {
        bool has_run;
        const cublasStatus_t status = offload_call(call, &has_run);
        if (status == CUBLAS_STATUS_SUCCESS || has_run)
            return status;
        if (cpu_status != CUBLAS_STATUS_SUCCESS)
            TRY(prepare_cpu_after_failure(call, status));
        reason = get_failure_reason(status);
    }
    run_on_cpu(call, reason);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t select_route(struct call *call)
{
    const int invalid_position = get_first_invalid_argument(call);
    if (invalid_position)
        return dispatch_invalid_call(call, invalid_position);
    if (call->context.host_blas && !has_resident_operand(call))
        return dispatch_host_blas_call(call);
    if (call->types && call->routine->is_empty(call))
        return dispatch_empty_call(call);
    struct operand_summary summary;
    TRY(classify_operands(call, &summary));
    return summary.needs_no_staging && call->entry && !call->context.is_blocking
               ? dispatch_without_staging(call)
               : dispatch_by_cost(call, &summary);
}

/* `unpack_status` is the result of unpacking the arguments of `signature`. */
static cublasStatus_t dispatch_and_trace(struct call *call, const struct signature *signature,
                                         cublasStatus_t unpack_status)
{
    clear_invalid_argument();
    if (!get_settings()->is_tracing)
        return unpack_status ? unpack_status : select_route(call);
    char *arguments = get_settings()->log ? format_arguments(call, signature) : NULL;
    trace_begin(&call->trace);
    const cublasStatus_t status = unpack_status ? unpack_status : select_route(call);
    trace_end(&call->trace, arguments, status);
    free(arguments);
    return status;
}

static cublasStatus_t dispatch_in_default_environment(struct call *call,
                                                      const struct signature *signature,
                                                      cublasStatus_t unpack_status)
{
    call->caller_environment = enter_default_float_environment();
    const cublasStatus_t status = dispatch_and_trace(call, signature, unpack_status);
    set_float_environment(&call->caller_environment);
    return status;
}

cublasStatus_t dispatch_call(struct call *call)
{
    return dispatch_in_default_environment(call, &call->routine->signature, CUBLAS_STATUS_SUCCESS);
}

cublasStatus_t dispatch_entry(const struct call_context *context, const struct entry *entry,
                              const struct signature *signature, const raw_argument *raw_arguments)
{
    struct call call;
    call_init(&call, context, entry->routine, entry->types);
    call.entry = entry;
    return dispatch_in_default_environment(&call, signature,
                                           signature->unpack(&call, raw_arguments));
}
