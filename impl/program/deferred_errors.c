#include "program/deferred_errors.h"

#include "base/atomic_list.h"

cublasStatus_t check_user_status(int status, const char *suffix)
{
    return status ? FAIL(CUBLAS_STATUS_EXECUTION_FAILED, "a user function returned %d%s", status,
                         suffix)
                  : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t deferred_errors_check(struct deferred_errors *errors, const struct gpu *gpu)
{
    for (struct mapped_result_buffer *buffer = errors->buffers; buffer; buffer = buffer->next)
        if (buffer->gpu == gpu)
            TRY(check_user_status(result_buffer_consume_fault(buffer), " in an earlier run"));
    return CUBLAS_STATUS_SUCCESS;
}

void deferred_errors_release(struct deferred_errors *errors)
{
    for (struct mapped_result_buffer *buffer = atomic_exchange(&errors->buffers, NULL), *next;
         buffer; buffer = next) {
        next = buffer->next;
        result_buffer_release(buffer);
    }
}

cublasStatus_t deferred_errors_get_buffer(struct deferred_errors *errors, struct gpu *gpu,
                                          struct mapped_result_buffer **found)
{
    for (*found = errors->buffers; *found; *found = (*found)->next)
        if ((*found)->gpu == gpu)
            return CUBLAS_STATUS_SUCCESS;
    TRY(result_buffer_acquire(gpu, found));
    ATOMIC_LIST_PUSH(&errors->buffers, *found);
    return CUBLAS_STATUS_SUCCESS;
}
