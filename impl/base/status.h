/* Error handling: functions return a cublasStatus_t, and a failure also sets a thread-local
 * message. */
#ifndef REBLAS_BASE_STATUS_H
#define REBLAS_BASE_STATUS_H

#include <cublas_v2.h>

enum { MESSAGE_BYTES = 2048 };

#define TRY(expression)                                                                            \
    do {                                                                                           \
        const cublasStatus_t try_status = (expression);                                            \
        if (__builtin_expect(try_status != CUBLAS_STATUS_SUCCESS, 0))                              \
            return try_status;                                                                     \
    } while (0)

/* Sets the thread's error message and evaluates to `status`. As a macro, it lets static analyzers
 * see the value. */
#define FAIL(status, ...) (set_last_error(__VA_ARGS__), (status))
#define FAIL_NO_HOST_MEMORY() FAIL(CUBLAS_STATUS_ALLOC_FAILED, "out of host memory")

__attribute__((cold, format(printf, 1, 2))) void set_last_error(const char *format, ...);
const char *get_last_error(void);

/* Prints the thread's error message to stderr, for callers that cannot query it. Consecutive
 * duplicates are suppressed. */
void print_last_error(void);

/* A status and its message, saved for a later caller or for another thread. */
struct saved_error {
    cublasStatus_t status;
    char message[MESSAGE_BYTES];
};

void saved_error_store(struct saved_error *error, cublasStatus_t status);

static inline cublasStatus_t saved_error_restore(const struct saved_error *error)
{
    return error->status ? FAIL(error->status, "%s", error->message) : CUBLAS_STATUS_SUCCESS;
}

const char *get_status_name(cublasStatus_t status);

#endif
