/* The statuses that user functions return in asynchronous runs, kept until the next
 * synchronization. */
#ifndef REBLAS_PROGRAM_DEFERRED_ERRORS_H
#define REBLAS_PROGRAM_DEFERRED_ERRORS_H

#include "memory/mapped_result_buffer.h"

/* Belongs to one reblas_context. */
struct deferred_errors {
    struct mapped_result_buffer *_Atomic buffers; /* a list with a buffer for each GPU used */
};

/* Converts a user function's `status` to a cublasStatus_t. `suffix` ends a failure's message. */
cublasStatus_t check_user_status(int status, const char *suffix);

/* Sets `*found` to the buffer for `gpu`, which is acquired on first use. */
cublasStatus_t deferred_errors_get_buffer(struct deferred_errors *errors, struct gpu *gpu,
                                          struct mapped_result_buffer **found);

/* Fails if a user function has returned a nonzero status on `gpu` since the last check. The caller
 * must have synchronized its stream. */
cublasStatus_t deferred_errors_check(struct deferred_errors *errors, const struct gpu *gpu);

void deferred_errors_release(struct deferred_errors *errors);

#endif
