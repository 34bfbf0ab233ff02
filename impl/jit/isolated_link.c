#include "jit/isolated_link.h"

#include "base/settings.h"
#include "base/text.h"
#include "jit/cache.h"
#include "jit/jit_libraries.h"
#include "jit/remote.h"

#include <stdlib.h>

/* A typical link takes 0.05 to 0.5 s and has less than 100 KiB of input. */
enum { BASE_TIMEOUT_SECONDS = 20, INPUT_BYTES_PER_SECOND = 16 << 10 };

#define TIMEOUT_VARIABLE "REBLAS_LINK_TIMEOUT"

static cublasStatus_t encode_request(const struct link_request *request, struct blob *message)
{
    FILE *stream = open_text_stream(&message->data, &message->size);
    if (!stream)
        return FAIL_NO_HOST_MEMORY();
    write_target_field(stream, request->target);
    write_integer_field(stream, request->emits_ptx);
    write_integer_field(stream, request->input_count);
    for (int i = 0; i < request->input_count; ++i) {
        const struct link_input *input = &request->inputs[i];
        write_string_field(stream, input->name);
        write_integer_field(stream, input->format);
        write_field(stream, input->code.data, input->code.size);
    }
    return close_text_stream(stream);
}

cublasStatus_t execute_link_request(struct blob message, struct blob *output)
{
    struct link_input inputs[1 + MAX_FRAGMENTS];
    struct link_request request = {.inputs = inputs};
    request.target = read_target_field(&message);
    request.emits_ptx = read_integer_field(&message);
    request.input_count = (int)min_i64(read_integer_field(&message), COUNT_OF(inputs));
    for (int i = 0; i < request.input_count; ++i) {
        inputs[i].name = read_field(&message).data;
        inputs[i].format = read_integer_field(&message);
        inputs[i].code = read_field(&message);
    }
    return message.data ? link_in_process(&request, output)
                        : FAIL(CUBLAS_STATUS_INTERNAL_ERROR, "the link request is truncated");
}

/* Prefixes the last error message with the names of the user's inputs. */
static cublasStatus_t reject_inputs(const struct link_request *request)
{
    char names[MESSAGE_BYTES / 2] = "";
    for (int i = 1; i < request->input_count; ++i) {
        const size_t length = strlen(names);
        snprintf(names + length, sizeof names - length, "%s%s", i > 1 ? ", " : "",
                 request->inputs[i].name);
    }
    return FAIL(CUBLAS_STATUS_INVALID_VALUE, "cannot link %s for sm_%s: %s", names,
                format_target(request->target).text, get_last_error());
}

static cublasStatus_t report_timeout(const struct link_request *request, int timeout_seconds)
{
    set_last_error("nvJitLink did not finish within the timeout of %d s. The compiled code is "
                   "probably corrupt; otherwise, increase " TIMEOUT_VARIABLE,
                   timeout_seconds);
    return reject_inputs(request);
}

/* The cache records a link that exceeded its CPU time limit, so that the same request fails
 * immediately the next time. A crash is not recorded: it is fast, and its cause may be a temporary
 * lack of memory. */
static cublasStatus_t run_link(const struct link_request *request, struct remote_call *call,
                               struct blob *output)
{
    cache_key timeout_key = extend_key_with_text((cache_key){0}, "link timeout");
    timeout_key = extend_key(timeout_key, &call->timeout_seconds, sizeof call->timeout_seconds);
    timeout_key = extend_key(timeout_key, call->request.data, call->request.size);
    TRY(extend_key_with_jit_libraries(&timeout_key));
    if (cache_has_marker(timeout_key))
        return report_timeout(request, call->timeout_seconds);
    const cublasStatus_t status = call_helper(call, output, NULL);
    if (!call->has_crashed)
        return status;
    if (call->process.reached_cpu_time_limit)
        cache_write_marker(timeout_key);
    if (call->process.timed_out)
        return report_timeout(request, call->timeout_seconds);
    set_last_error("%s. The compiled code is probably corrupt; recompile it", get_last_error());
    return reject_inputs(request);
}

cublasStatus_t link_in_subprocess(const struct link_request *request, struct blob *output)
{
    TRY(load_jit_libraries());
    struct remote_call call = {.operation = "link", .library_path = get_linker_path()};
    TRY(encode_request(request, &call.request));
    call.timeout_seconds = get_environment_integer(
        (const char *const[]){TIMEOUT_VARIABLE, NULL}, 1,
        BASE_TIMEOUT_SECONDS + (int)(call.request.size / INPUT_BYTES_PER_SECOND));
    const cublasStatus_t status = run_link(request, &call, output);
    free(call.request.data);
    return status;
}
