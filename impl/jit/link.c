#include "jit/link.h"

#include "base/thread_pool.h"
#include "jit/jit_libraries.h"

#include <stdio.h>
#include <stdlib.h>

struct link_task {
    struct link_request request;
    struct blob *output;
    struct saved_error error;
};

static char *get_error_log(nvJitLinkHandle linker)
{
    size_t size = 0;
    jit_libraries.nvJitLinkGetErrorLogSize(linker, &size);
    char *log = calloc(size + 1, 1);
    if (log && size > 0)
        jit_libraries.nvJitLinkGetErrorLog(linker, log);
    return log;
}

static const char *describe_input_error(nvJitLinkResult result, const struct link_input *input)
{
    switch (result) {
    case NVJITLINK_ERROR_ARCH_MISMATCH:
        return "the code is for a newer GPU";
    case NVJITLINK_ERROR_OUTDATED_LIBRARY:
        return "the code is from a newer toolkit than nvJitLink, or is corrupt";
    case NVJITLINK_ERROR_PTX_COMPILE:
        return "the PTX does not assemble";
    default:
        return input->format == FORMAT_FATBIN
                   ? "the fatbin has no relocatable code for that architecture, or is corrupt"
                   : "the code is truncated or corrupt";
    }
}

/* Returns the text after `prefix` in `log`, or null. */
static const char *find_after(const char *log, const char *prefix)
{
    const char *match = strstr(log, prefix);
    return match ? match + strlen(prefix) : NULL;
}

/* For common user errors, prefixes nvJitLink's log with the cause and the fix. */
static cublasStatus_t explain_link_error(const char *log, struct gpu_target target)
{
    const char *symbol = find_after(log, "Unresolved extern function '");
    if (!symbol)
        symbol = find_after(log, "Undefined reference to '");
    if (symbol)
        return FAIL(
            CUBLAS_STATUS_INVALID_VALUE,
            "cannot link: no fragment defines the symbol '%.*s'. Check the name, and define "
            "the function as extern \"C\" __device__, neither static nor inline; in Numba, "
            "set abi_name in abi_info. The linker reported: %s",
            (int)strcspn(symbol, "'\n"), symbol, log);
    if (strstr(log, "not supported on .target"))
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "cannot link for sm_%s: the code uses an instruction that this target does not "
                    "support. Architecture-specific instructions, such as wgmma, require their own "
                    "target, such as sm_90a. The linker reported: %s",
                    format_target(target).text, log);
    if (strstr(log, "linking module flags 'Debug Info Version'"))
        return FAIL(
            CUBLAS_STATUS_INVALID_VALUE,
            "cannot link: a fragment is LTO-IR with debug information that nvJitLink cannot "
            "merge with NVRTC's code, as Numba emits for lineinfo=True or debug=True. "
            "Compile it without those options, or with output=\"ptx\". The linker "
            "reported: %s",
            log);
    return FAIL(CUBLAS_STATUS_INVALID_VALUE, "cannot link: %s%s",
                strstr(log, ": parse ") ? "a fragment is truncated or corrupt: " : "", log);
}

/* Before 12.4, the error log also has an "Info:" line with the name of each unused variable. */
static bool has_error_line(const char *log)
{
    for (const char *line = log; *line; line += *line == '\n') {
        const size_t length = strcspn(line, "\n");
        if (!starts_with(line, "Info:") && memmem(line, length, "error", strlen("error")))
            return true;
        line += length;
    }
    return false;
}

/* `rejected_input` is the input that nvJitLinkAddData rejected, or null. The log is always checked:
 * a parameter mismatch in PTX or SASS logs an error although the link reports success. */
static cublasStatus_t check_link_result(nvJitLinkHandle linker, const struct link_task *task,
                                        nvJitLinkResult result,
                                        const struct link_input *rejected_input)
{
    char *log = get_error_log(linker);
    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
    if (!log)
        status = FAIL_NO_HOST_MEMORY();
    else if (rejected_input)
        status = FAIL(result == NVJITLINK_ERROR_ARCH_MISMATCH ? CUBLAS_STATUS_ARCH_MISMATCH
                                                              : CUBLAS_STATUS_INVALID_VALUE,
                      "cannot link %s for sm_%s: %s: %s", rejected_input->name,
                      format_target(task->request.target).text,
                      describe_input_error(result, rejected_input), log);
    else if (result != NVJITLINK_SUCCESS || has_error_line(log))
        status = explain_link_error(log, task->request.target);
    free(log);
    return status;
}

static cublasStatus_t run_linker(nvJitLinkHandle linker, const struct link_task *task)
{
    static const nvJitLinkInputType input_types[] = {[FORMAT_LTO_IR] = NVJITLINK_INPUT_LTOIR,
                                                     [FORMAT_FATBIN] = NVJITLINK_INPUT_FATBIN,
                                                     [FORMAT_PTX] = NVJITLINK_INPUT_PTX};
    for (const struct link_input *input = task->request.inputs;
         input < task->request.inputs + task->request.input_count; ++input) {
        const nvJitLinkResult add_result = jit_libraries.nvJitLinkAddData(
            linker, input_types[input->format], input->code.data, input->code.size, input->name);
        if (add_result != NVJITLINK_SUCCESS)
            return check_link_result(linker, task, add_result, input);
    }
    struct blob *output = task->output;
    nvJitLinkResult result = jit_libraries.nvJitLinkComplete(linker);
    if (result == NVJITLINK_SUCCESS)
        result = task->request.emits_ptx
                     ? jit_libraries.nvJitLinkGetLinkedPtxSize(linker, &output->size)
                     : jit_libraries.nvJitLinkGetLinkedCubinSize(linker, &output->size);
    TRY(check_link_result(linker, task, result, NULL));
    if (!(output->data = calloc(output->size + 1, 1)))
        return FAIL_NO_HOST_MEMORY();
    if (task->request.emits_ptx)
        jit_libraries.nvJitLinkGetLinkedPtx(linker, output->data);
    else
        jit_libraries.nvJitLinkGetLinkedCubin(linker, output->data);
    return CUBLAS_STATUS_SUCCESS;
}

/* A function that is not inlined must fit the lowest register limit of any kernel template. */
#define REGISTER_LIMIT_OPTION "-maxrregcount=64"

static bool is_all_lto(const struct link_task *task)
{
    bool is_lto = true;
    for (int i = 0; i < task->request.input_count; ++i)
        is_lto &= task->request.inputs[i].format == FORMAT_LTO_IR;
    return is_lto;
}

static void *link_on_thread(void *pointer)
{
    struct link_task *task = pointer;
    const struct target_name target = format_target(task->request.target);
    char arch_option[sizeof "-arch=sm_" + sizeof target.text];
    snprintf(arch_option, sizeof arch_option, "-arch=sm_%s", target.text);
    const char *options[5] = {"-lto", "-optimize-unused-variables", arch_option};
    int option_count = 3;
    /* nvJitLink's own cache would initialize the GPU driver. Before 12.5, -no-cache crashes
     * nvJitLink. */
    if (jit_libraries.linker_version >= JIT_VERSION(12, 5))
        options[option_count++] = "-no-cache";
    if (task->request.emits_ptx || !is_all_lto(task))
        options[option_count++] = task->request.emits_ptx ? "-ptx" : REGISTER_LIMIT_OPTION;
    nvJitLinkHandle linker = NULL;
    const nvJitLinkResult result = jit_libraries.nvJitLinkCreate(&linker, option_count, options);
    saved_error_store(&task->error, result == NVJITLINK_SUCCESS
                                        ? run_linker(linker, task)
                                        : FAIL(CUBLAS_STATUS_ARCH_MISMATCH,
                                               "nvJitLink cannot link for sm_%s (error %d)",
                                               target.text, result));
    if (linker)
        jit_libraries.nvJitLinkDestroy(&linker);
    return NULL;
}

/* Each link runs on a new thread: on a thread that has linked before, nvJitLink 13.0 crashes if two
 * inputs define the same symbol. */
cublasStatus_t link_in_process(const struct link_request *request, struct blob *output)
{
    struct link_task task = {.request = *request, .output = output};
    pthread_t thread;
    if (!start_thread(&thread, link_on_thread, &task))
        return FAIL(CUBLAS_STATUS_ALLOC_FAILED, "cannot create the linker thread");
    pthread_join(thread, NULL);
    return saved_error_restore(&task.error);
}
