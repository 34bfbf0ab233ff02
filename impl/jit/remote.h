/* Calls to lib/reblas/reblas-jit, the helper executable that runs nvJitLink or NVRTC in a process
 * of its own. A request and a reply are sequences of length-prefixed fields. */
#ifndef REBLAS_JIT_REMOTE_H
#define REBLAS_JIT_REMOTE_H

#include "base/status.h"
#include "base/subprocess.h"
#include "jit/blob.h"
#include "jit/target.h"

#include <stdio.h>

void write_field(FILE *stream, const void *data, size_t size);
void write_string_field(FILE *stream, const char *string);
void write_integer_field(FILE *stream, int value);
void write_target_field(FILE *stream, struct gpu_target target);

/* Each function removes one field from the front of `message`. The result points into the message,
 * where the data is NUL-terminated. After a truncated field, message->data is null and all further
 * fields are empty. */
struct blob read_field(struct blob *message);
int read_integer_field(struct blob *message);
struct gpu_target read_target_field(struct blob *message);

/* Writes the helper's reply. `log` is the compiler's log or null, and `code` is used on success
 * only. */
void write_reply(FILE *stream, cublasStatus_t status, const char *log, const struct blob *code);

struct remote_call {
    const char *operation; /* "link" or "compile" */
    const char *library_path;
    struct blob request;
    int timeout_seconds; /* 0 for none */

    /* Results */
    bool has_crashed; /* the helper was started but sent no complete reply */
    struct subprocess_result process;
};

/* Returns the operation's status and message. The caller frees `code` after a success, and always
 * frees `*log`. `log` may be null. */
cublasStatus_t call_helper(struct remote_call *call, struct blob *code, char **log);

#endif
