#include "jit/nvrtc_call.h"

#include "base/float_environment.h"
#include "base/text.h"
#include "jit/jit_libraries.h"
#include "jit/remote.h"

#include <argz.h>
#include <stdlib.h>

static cublasStatus_t report_failure(nvrtcResult result, const struct nvrtc_call *call,
                                     const char *log)
{
    const cublasStatus_t status = result == NVRTC_ERROR_COMPILATION ? CUBLAS_STATUS_INVALID_VALUE
                                  : result == NVRTC_ERROR_INVALID_OPTION
                                      ? CUBLAS_STATUS_ARCH_MISMATCH
                                      : CUBLAS_STATUS_INTERNAL_ERROR;
    return FAIL(status, "cannot compile %s for sm_%s: %s", call->name,
                format_target(call->target).text,
                log && *log ? log : jit_libraries.nvrtcGetErrorString(result));
}

static cublasStatus_t create_program(const struct nvrtc_call *call, nvrtcProgram *program)
{
    /* NVRTC puts the name on its front end's command line, where a leading dash starts an option.
     */
    char *name;
    if (asprintf(&name, "%s%s", *call->name == '-' ? "./" : "", call->name) < 0)
        return FAIL_NO_HOST_MEMORY();
    const nvrtcResult result = jit_libraries.nvrtcCreateProgram(
        program, call->source, name, call->header_count, call->header_texts, call->header_names);
    free(name);
    return result == NVRTC_SUCCESS ? CUBLAS_STATUS_SUCCESS : report_failure(result, call, NULL);
}

static cublasStatus_t run_compiler(nvrtcProgram program, const struct nvrtc_call *call, char **log)
{
    const int option_count = (int)argz_count(call->options.data, call->options.size);
    char *options[option_count + 1];
    argz_extract(call->options.data, call->options.size, options);
    const nvrtcResult result =
        jit_libraries.nvrtcCompileProgram(program, option_count, (const char *const *)options);
    size_t log_size = 0;
    jit_libraries.nvrtcGetProgramLogSize(program, &log_size);
    if (!(*log = calloc(log_size + 1, 1)))
        return FAIL_NO_HOST_MEMORY();
    jit_libraries.nvrtcGetProgramLog(program, *log);
    return result == NVRTC_SUCCESS ? CUBLAS_STATUS_SUCCESS : report_failure(result, call, *log);
}

static cublasStatus_t get_code(nvrtcProgram program, enum output_format format, struct blob *code)
{
    (format == OUTPUT_LTO_IR ? jit_libraries.nvrtcGetLTOIRSize
     : format == OUTPUT_PTX  ? jit_libraries.nvrtcGetPTXSize
                             : jit_libraries.nvrtcGetCUBINSize)(program, &code->size);
    if (code->size == 0)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "NVRTC produced no output in the requested format; check the compiler options");
    if (!(code->data = malloc(code->size)))
        return FAIL_NO_HOST_MEMORY();
    (format == OUTPUT_LTO_IR ? jit_libraries.nvrtcGetLTOIR
     : format == OUTPUT_PTX  ? jit_libraries.nvrtcGetPTX
                             : jit_libraries.nvrtcGetCUBIN)(program, code->data);
    code->size -= format == OUTPUT_PTX; /* the terminating NUL */
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t compile_in_process(const struct nvrtc_call *call, struct blob *code, char **log)
{
    SCOPED_DEFAULT_FLOAT_ENVIRONMENT(caller_environment);
    nvrtcProgram program;
    TRY(create_program(call, &program));
    cublasStatus_t status = run_compiler(program, call, log);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = get_code(program, call->format, code);
    jit_libraries.nvrtcDestroyProgram(&program);
    return status;
}

cublasStatus_t compile_in_subprocess(const struct nvrtc_call *call, struct blob *code, char **log)
{
    struct remote_call remote = {.operation = "compile", .library_path = get_compiler_path()};
    FILE *stream = open_text_stream(&remote.request.data, &remote.request.size);
    if (!stream)
        return FAIL_NO_HOST_MEMORY();
    write_string_field(stream, call->name);
    write_string_field(stream, call->source);
    write_target_field(stream, call->target);
    write_integer_field(stream, call->format);
    write_field(stream, call->options.data, call->options.size);
    write_integer_field(stream, call->header_count);
    for (int i = 0; i < call->header_count; ++i) {
        write_string_field(stream, call->header_names[i]);
        write_string_field(stream, call->header_texts[i]);
    }
    TRY(close_text_stream(stream));
    const cublasStatus_t status = call_helper(&remote, code, log);
    free(remote.request.data);
    return status;
}

cublasStatus_t execute_compile_request(struct blob message, struct blob *code, char **log)
{
    struct nvrtc_call call;
    call.name = read_field(&message).data;
    call.source = read_field(&message).data;
    call.target = read_target_field(&message);
    call.format = read_integer_field(&message);
    call.options = read_field(&message);
    call.header_count = read_integer_field(&message);
    const char *names[call.header_count + 1], *texts[call.header_count + 1];
    for (int i = 0; i < call.header_count; ++i) {
        names[i] = read_field(&message).data;
        texts[i] = read_field(&message).data;
    }
    call.header_names = names;
    call.header_texts = texts;
    return message.data ? compile_in_process(&call, code, log)
                        : FAIL(CUBLAS_STATUS_INTERNAL_ERROR, "the compile request is truncated");
}
