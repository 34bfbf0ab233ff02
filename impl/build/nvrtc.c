/* Builds LTO-IR, PTX and cubins with NVRTC. All sources form one translation unit. */
#include "build/job.h"

#include "jit/compile.h"

#include <stdlib.h>

static void add_include_options(struct strings *command, const struct strings *directories)
{
    FOR_EACH_STRING (directory, directories)
        if (*directory)
            add_include_option(command, directory);
}

static void make_command(const struct job *job, struct strings *command)
{
    const struct build *build = job->build;
    strings_add(command, "nvrtc");
    strings_add(command, "-arch=%s_%s", build->output == REBLAS_CUBIN ? "sm" : "compute",
                job->architectures.text);
    /* Without -rdc, a device function that no kernel calls would be removed. */
    if (build->output != REBLAS_CUBIN)
        strings_add(command, "-rdc=true");
    if (build->output == REBLAS_LTO_IR)
        strings_add(command, "-dlto");
    strings_add_all(command, "--define-macro=", &build->options[REBLAS_DEFINE]);
    add_include_options(command, &job->source_directories);
    add_include_options(command, &build->options[REBLAS_INCLUDE_FOLDER]);
    add_include_options(command, &build->options[REBLAS_SYSTEM_INCLUDE_FOLDER]);
    if (!build->options[REBLAS_SYSTEM_INCLUDE_FOLDER].text && *job->toolkit) {
        strings_add(command, "--include-path=%s/include", job->toolkit);
        strings_add(command, "--include-path=%s/include/cccl", job->toolkit);
    }
    job_add_options(job, command);
}

static cublasStatus_t compile_source(struct job *job, const char *source,
                                     const struct strings *command)
{
    static const struct embedded_headers no_headers = {0};
    static const enum output_format formats[] = {
        [REBLAS_LTO_IR] = OUTPUT_LTO_IR, [REBLAS_PTX] = OUTPUT_PTX, [REBLAS_CUBIN] = OUTPUT_CUBIN};
    const struct build *build = job->build;
    /* List the user's include directories in the unit, so that they override the embedded headers.
     */
    const struct strings *lists[] = {&job->source_directories,
                                     &build->options[REBLAS_INCLUDE_FOLDER]};
    struct option *directories =
                      calloc(strings_get_count(lists[0]) + strings_get_count(lists[1]) + 1,
                             sizeof *directories),
                  *first = NULL, *next = directories;
    if (!directories)
        return FAIL_NO_HOST_MEMORY();
    for (int i = 0; i < COUNT_OF(lists); ++i)
        FOR_EACH_STRING (directory, lists[i]) {
            *next = (struct option){OPTION_INCLUDE_PATH, (char *)directory, "", first};
            first = next++;
        }
    const struct translation_unit unit = {
        .name = build->inputs->name,
        .source = source,
        .target = {(int)strtol(job->architectures.text, NULL, 10),
                   strchr(job->architectures.text, 'a') != NULL},
        .embedded =
            build->options[REBLAS_SYSTEM_INCLUDE_FOLDER].text ? &no_headers : &bundled_headers,
        .options = first,
        .normalizes_files = true};
    const size_t name_size = strlen(command->text) + 1;
    char *log = NULL;
    struct saved_error error;
    saved_error_store(
        &error, compile_with_options(
                    &unit, &(struct blob){command->text + name_size, command->size - name_size},
                    formats[build->output], &job->output_file, &log));
    job_record_log(job, log);
    free(directories);
    return saved_error_restore(&error);
}

cublasStatus_t build_with_nvrtc(struct job *job)
{
    struct strings command = {0};
    struct blob source = {0};
    make_command(job, &command);
    cublasStatus_t status = job_report_command(job, &command);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = job_generate_source(job, NULL, &source);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = job_write_file(job, "source.cu", source.data);
    if (status == CUBLAS_STATUS_SUCCESS && !job->build->flags[REBLAS_DRY_RUN])
        status = compile_source(job, source.data, &command);
    free(command.text);
    free(source.data);
    return status;
}
