#include "jit/remote.h"

#include "base/common.h"
#include "loader/helper_executable.h"

#include <limits.h>
#include <stdlib.h>

/* A field is its size, its data and at least one NUL. The size and the NUL-terminated data are each
 * padded to this alignment. */
enum { FIELD_ALIGNMENT = 16 };

static size_t get_padded_size(size_t size) { return round_up((int64_t)size + 1, FIELD_ALIGNMENT); }

void write_field(FILE *stream, const void *data, size_t size)
{
    static const char zeros[FIELD_ALIGNMENT];
    fwrite(&size, sizeof size, 1, stream);
    fwrite(zeros, 1, FIELD_ALIGNMENT - sizeof size, stream);
    fwrite(size ? data : zeros, 1, size, stream);
    fwrite(zeros, 1, get_padded_size(size) - size, stream);
}

void write_string_field(FILE *stream, const char *string)
{
    write_field(stream, string, strlen(string));
}

void write_integer_field(FILE *stream, int value) { write_field(stream, &value, sizeof value); }

void write_target_field(FILE *stream, struct gpu_target target)
{
    write_integer_field(stream, target.sm);
    write_integer_field(stream, target.is_arch_specific);
}

struct blob read_field(struct blob *message)
{
    size_t size = SIZE_MAX;
    if (message->size >= FIELD_ALIGNMENT)
        memcpy(&size, message->data, sizeof size);
    if (size >= message->size || FIELD_ALIGNMENT + get_padded_size(size) > message->size) {
        *message = (struct blob){0};
        return (struct blob){"", 0};
    }
    const struct blob field = {message->data + FIELD_ALIGNMENT, size};
    message->data = field.data + get_padded_size(size);
    message->size -= FIELD_ALIGNMENT + get_padded_size(size);
    return field;
}

int read_integer_field(struct blob *message)
{
    const struct blob field = read_field(message);
    int value = 0;
    if (field.size == sizeof value)
        memcpy(&value, field.data, sizeof value);
    return value;
}

struct gpu_target read_target_field(struct blob *message)
{
    const int sm = read_integer_field(message);
    return (struct gpu_target){sm, read_integer_field(message)};
}

void write_reply(FILE *stream, cublasStatus_t status, const char *log, const struct blob *code)
{
    write_integer_field(stream, status);
    write_string_field(stream, status ? get_last_error() : "");
    write_string_field(stream, log ? log : "");
    write_field(stream, code->data, status ? 0 : code->size);
}

/* `code` points into call->process.output. */
static cublasStatus_t read_reply(struct remote_call *call, struct blob *code, char **log)
{
    struct blob reply = {call->process.output, call->process.output_size};
    const cublasStatus_t status = read_integer_field(&reply);
    const char *message = read_field(&reply).data, *log_text = read_field(&reply).data;
    *code = read_field(&reply);
    call->has_crashed = !reply.data;
    if (call->has_crashed)
        return FAIL(CUBLAS_STATUS_INTERNAL_ERROR, "the %s subprocess crashed (%s)", call->operation,
                    call->process.signal ? strsignal(call->process.signal) : "no reply");
    if (log && !(*log = strdup(log_text)))
        return FAIL_NO_HOST_MEMORY();
    return status ? FAIL(status, "%s", message) : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t call_helper(struct remote_call *call, struct blob *code, char **log)
{
    /* The helper inherits no environment variables, such as LD_PRELOAD and LD_AUDIT. The two set
     * here keep NVRTC from initializing the GPUs for the driver's cache. */
    static char *const environment[] = {"CUDA_CACHE_DISABLE=1", "CUDA_VISIBLE_DEVICES=", NULL};
    char path[PATH_MAX];
    TRY(find_helper_executable("reblas-jit", path));
    char *const arguments[] = {path, (char *)call->operation, (char *)call->library_path, NULL};
    const struct subprocess subprocess = {.arguments = arguments,
                                          .environment = environment,
                                          .input = call->request.data,
                                          .input_size = call->request.size,
                                          .timeout_seconds = call->timeout_seconds};
    TRY(run_subprocess(&subprocess, &call->process));
    struct blob field;
    const cublasStatus_t status = read_reply(call, &field, log);
    if (status == CUBLAS_STATUS_SUCCESS)
        *code =
            (struct blob){memmove(call->process.output, field.data, field.size + 1), field.size};
    else
        free(call->process.output);
    call->process.output = NULL;
    return status;
}
