#include "base/status.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

static _Thread_local char message[MESSAGE_BYTES];

void set_last_error(const char *format, ...)
{
    /* The message is formatted into `text` first, because an argument may point to `message`. */
    char text[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
}

const char *get_last_error(void) { return message; }

void print_last_error(void)
{
    static _Atomic XXH64_hash_t last_printed_hash;
    const XXH64_hash_t hash = XXH3_64bits(message, strlen(message));
    if (atomic_exchange(&last_printed_hash, hash) != hash)
        fprintf(stderr, "reblas: %s\n", message);
}

void saved_error_store(struct saved_error *error, cublasStatus_t status)
{
    error->status = status;
    memcpy(error->message, message, sizeof message);
}

const char *get_status_name(cublasStatus_t status)
{
#define NAME(name)                                                                                 \
    case name:                                                                                     \
        return #name
    switch (status) {
        NAME(CUBLAS_STATUS_SUCCESS);
        NAME(CUBLAS_STATUS_NOT_INITIALIZED);
        NAME(CUBLAS_STATUS_ALLOC_FAILED);
        NAME(CUBLAS_STATUS_INVALID_VALUE);
        NAME(CUBLAS_STATUS_ARCH_MISMATCH);
        NAME(CUBLAS_STATUS_MAPPING_ERROR);
        NAME(CUBLAS_STATUS_EXECUTION_FAILED);
        NAME(CUBLAS_STATUS_INTERNAL_ERROR);
        NAME(CUBLAS_STATUS_NOT_SUPPORTED);
        NAME(CUBLAS_STATUS_LICENSE_ERROR);
    }
    return "unknown status";
}
