/* Builds fatbins, object files, libraries and executables with nvcc. nvcc runs its subcommands
 * through a shell, so nvcc is passed only generated file names. The user's paths and values reach
 * the host compiler in a response file. */
#include "build/job.h"

#include "base/command.h"
#include "base/common.h"
#include "base/files.h"
#include "base/text.h"
#include "jit/translation_unit.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define HOST_OPTIONS_FILE "host.options"
#define OUTPUT_FILE "output"

enum { MAX_OUTPUT_BYTES = INT_MAX - PAGE_BYTES };

static bool needs_linking(const struct build *build)
{
    return build->output >= REBLAS_SHARED_LIBRARY;
}

static cublasStatus_t write_response_file(const struct job *job, const struct strings *options)
{
    struct blob text = {0};
    FILE *stream = open_text_stream(&text.data, &text.size);
    if (!stream)
        return FAIL_NO_HOST_MEMORY();
    /* In a response file, a backslash escapes the next character. */
    for (const char *cursor = strchr(options->text, '\0') + 1;
         cursor < options->text + options->size; ++cursor)
        fprintf(stream,
                !*cursor                              ? "\n"
                : strchr(" \t\r\n\v\f'\"\\", *cursor) ? "\\%c"
                                                      : "%c",
                *cursor);
    TRY(close_text_stream(stream));
    const cublasStatus_t status = job_write_file(job, HOST_OPTIONS_FILE, text.data);
    free(text.data);
    return status;
}

/* Shared libraries are linked by their original paths, because the output records the path of a
 * library without a soname. --no-as-needed is required because the libraries precede the object
 * files. */
static void add_shared_libraries(const struct build *build, struct strings *options)
{
    for (const struct input *input = build->inputs; input; input = input->next)
        if (input->kind == INPUT_SHARED) {
            strings_add(options, "-Wl,--push-state,--no-as-needed");
            strings_add(options, "--for-linker=%s", input->path);
            strings_add(options, "-Wl,--pop-state");
        }
}

static cublasStatus_t write_host_options(const struct job *job)
{
    const struct strings *values = job->build->options;
    struct strings options = {0};
    strings_add(&options, "@" HOST_OPTIONS_FILE ":");
    strings_add(&options, "-fPIC");
    strings_add_all(&options, "-D", &values[REBLAS_DEFINE]);
    strings_add_all(&options, "-iquote", &job->source_directories);
    strings_add_all(&options, "-I", &values[REBLAS_INCLUDE_FOLDER]);
    strings_add_all(&options, "-isystem", &values[REBLAS_SYSTEM_INCLUDE_FOLDER]);
    if (!values[REBLAS_SYSTEM_INCLUDE_FOLDER].text)
        strings_add(&options, "-isystem%s", job->directory);
    strings_add_all(&options, "", &values[REBLAS_HOST_OPTION]);
    if (needs_linking(job->build)) {
        strings_add_all(&options, "-L", &values[REBLAS_LIBRARY_FOLDER]);
        strings_add_all(&options, "--for-linker=", &values[REBLAS_LINKER_OPTION]);
        add_shared_libraries(job->build, &options);
    }
    cublasStatus_t status = job_report_command(job, &options);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = write_response_file(job, &options);
    free(options.text);
    for (int i = 0; i < bundled_headers.count && status == CUBLAS_STATUS_SUCCESS; ++i)
        if (!values[REBLAS_SYSTEM_INCLUDE_FOLDER].text &&
            strcmp(bundled_headers.headers[i].name, "reblas_device.cuh") == 0)
            status = job_write_file(job, bundled_headers.headers[i].name,
                                    bundled_headers.headers[i].text);
    return status;
}

/* If `input` is null, adds all inputs as one source. */
static cublasStatus_t add_input(const struct job *job, const struct input *input, int index,
                                struct strings *command)
{
    const enum input_kind kind = (input ? input : job->build->inputs)->kind;
    char name[sizeof "input2147483647.cu"], path[2 * PATH_MAX];
    snprintf(name, sizeof name, "input%d%s", index,
             kind == INPUT_C                ? ".c"
             : kind == INPUT_CUDA || !input ? ".cu"
                                            : strrchr(input->path, '.'));
    snprintf(path, sizeof path, "%s/%s", job->directory, name);
    strings_add(command, "%s", path);
    if (input && kind == INPUT_OBJECT_OR_ARCHIVE) {
        return job->build->flags[REBLAS_DRY_RUN] || symlink(input->path, path) == 0
                   ? CUBLAS_STATUS_SUCCESS
                   : FAIL(CUBLAS_STATUS_INVALID_VALUE, "cannot create a symbolic link to %s: %s",
                          input->name, strerror(errno));
    }
    struct blob source = {0};
    cublasStatus_t status = job_generate_source(job, input, &source);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = job_write_file(job, name, source.data);
    free(source.data);
    return status;
}

static cublasStatus_t make_command(const struct job *job, struct strings *command)
{
    static const char *const modes[] = {[REBLAS_FATBIN] = "-fatbin",
                                        [REBLAS_OBJECT] = "-c",
                                        [REBLAS_SHARED_LIBRARY] = "-shared",
                                        [REBLAS_EXECUTABLE] = "-link"};
    const struct build *build = job->build;
    const struct strings *values = build->options;
    const bool is_fatbin = build->output == REBLAS_FATBIN;
    strings_add(command, "%s/bin/nvcc", job->toolkit);
    strings_add(command, "%s", modes[build->output]);
    FOR_EACH_STRING (architecture, &job->architectures)
        strings_add(command, "-gencode=arch=compute_%s,code=[sm_%s,%s_%s]", architecture,
                    architecture, is_fatbin ? "lto" : "compute", architecture);
    if (is_fatbin || (needs_linking(build) && build->inputs->next))
        strings_add(command, "-rdc=true");
    if (build->flags[REBLAS_KEEP_INTERMEDIATES]) {
        strings_add(command, "-keep");
        strings_add(command, "-keep-dir=%s", job->directory);
    }
    strings_add_all(command, "-ccbin=", &values[REBLAS_HOST_COMPILER]);
    strings_add(command, "-Xcompiler=\"@%s/" HOST_OPTIONS_FILE "\"", job->directory);
    if (!values[REBLAS_DEFAULT_OPTION].text)
        strings_add(command, "-O2");
    job_add_options(job, command);
    strings_add(command, "-o=%s/" OUTPUT_FILE, job->directory);
    if (!needs_linking(build))
        return add_input(job, NULL, 0, command);
    int index = 0;
    for (const struct input *input = build->inputs; input; input = input->next)
        if (input->kind != INPUT_SHARED)
            TRY(add_input(job, input, index++, command));
    strings_add_all(command, "-l", &values[REBLAS_LIBRARY]);
    if (values[REBLAS_SYSTEM_LIBRARY].text)
        strings_add(command, "-cudart=none");
    strings_add_all(command, "-l", &values[REBLAS_SYSTEM_LIBRARY]);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t run_nvcc(struct job *job, const struct strings *command)
{
    char *output = NULL, path[2 * PATH_MAX];
    bool has_succeeded = false;
    const cublasStatus_t status = run_command(command, job->directory, &output, &has_succeeded);
    job_record_log(job, output);
    TRY(status);
    snprintf(path, sizeof path, "%s/" OUTPUT_FILE, job->directory);
    if (!has_succeeded || access(path, F_OK) != 0)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "cannot build %s: %s", job->build->inputs->name,
                    output);
    struct blob output_file;
    TRY(file_read(path, MAX_OUTPUT_BYTES, &output_file.data, &output_file.size));
    job->output_file = output_file;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t build_with_nvcc(struct job *job)
{
    struct strings command = {0};
    if (!*job->toolkit)
        return FAIL(CUBLAS_STATUS_NOT_INITIALIZED,
                    "this output needs nvcc; install the CUDA toolkit, or set its directory with "
                    "REBLAS_TOOLKIT, --toolkit or CUDA_HOME");
    TRY(write_host_options(job));
    cublasStatus_t status = make_command(job, &command);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = job_report_command(job, &command);
    if (status == CUBLAS_STATUS_SUCCESS && !job->build->flags[REBLAS_DRY_RUN])
        status = run_nvcc(job, &command);
    free(command.text);
    return status;
}
