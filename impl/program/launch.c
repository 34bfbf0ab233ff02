#include "program/launch.h"

#include "program/gemm.h"
#include "program/loop.h"
#include "program/map.h"
#include "program/reduce.h"

static cublasStatus_t launch_kernels(const struct call *call,
                                     struct mapped_result_buffer *status_buffer)
{
    static cublasStatus_t (*const launchers[])(const struct call *) = {
        launch_user_map, launch_user_reduce, launch_user_gemm, launch_user_loop};
    struct program_run *run = call->run;
    if (status_buffer) {
        run->argument.error_word = &status_buffer->mapped->fault;
        run->argument.tag = status_buffer->tag;
    }
    collect_scalar_arguments(call, &run->scalars);
    append_scalar_argument(&run->scalars, &run->argument, sizeof run->argument, true);
    return launchers[run->program->kind](call);
}

/* Launches the kernels and checks the user functions' status. The run has its own result buffer, so
 * that another thread that shares the context cannot consume the status. */
static cublasStatus_t launch_and_check_status(const struct call *call)
{
    struct mapped_result_buffer *buffer;
    TRY(result_buffer_acquire(call->queue.gpu, &buffer));
    cublasStatus_t status = launch_kernels(call, buffer);
    if (status == CUBLAS_STATUS_SUCCESS && call->has_host_arrays)
        status = queue_wait(&call->queue);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = check_user_status(result_buffer_consume_fault(buffer), "");
    result_buffer_release(buffer);
    return status;
}

/* Runs a reduction into a temporary, so that `result` on the host is unchanged if a user function
 * fails. */
static cublasStatus_t launch_for_host_result(struct call *call, struct operand *result)
{
    _Alignas(VECTOR_BYTES) char temporary[MAX_STRUCT_BYTES];
    void *destination = result->data;
    result->data = temporary;
    const cublasStatus_t status = launch_and_check_status(call);
    result->data = destination;
    if (status == CUBLAS_STATUS_SUCCESS)
        memcpy(destination, temporary, get_type_size(result->type));
    return status;
}

cublasStatus_t launch_program(struct call *call)
{
    const struct program *program = call->run->program;
    const int misaligned_index = find_misaligned_operand(call);
    if (misaligned_index >= 0)
        return FAIL(
            CUBLAS_STATUS_INVALID_VALUE, "%s is not aligned for its type: address = %p, type = %s",
            call_get_spec(call, misaligned_index)->name, call->operands[misaligned_index].data,
            get_type_name(call->operands[misaligned_index].type).text);
    if (!program->can_fail)
        return launch_kernels(call, NULL);
    if (program->kind == REBLAS_REDUCE && call_is_scalar(call, program->output) &&
        call->operands[program->output].location.memory_type == MEMORY_HOST)
        return launch_for_host_result(call, &call->operands[program->output]);
    if (call->has_host_arrays)
        return launch_and_check_status(call);
    struct mapped_result_buffer *status_buffer;
    TRY(deferred_errors_get_buffer(call->run->errors, call->queue.gpu, &status_buffer));
    return launch_kernels(call, status_buffer);
}
