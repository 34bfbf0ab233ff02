#include "build/job.h"

#include "base/command.h"
#include "base/files.h"
#include "base/text.h"

#include <stdlib.h>

cublasStatus_t job_write_file(const struct job *job, const char *name, const char *text)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", job->directory, name);
    return job->build->flags[REBLAS_DRY_RUN]
               ? CUBLAS_STATUS_SUCCESS
               : file_replace(path, DEFAULT_FILE_MODE, text, strlen(text), "", 0);
}

cublasStatus_t job_report_command(const struct job *job, const struct strings *command)
{
    struct blob line = {0};
    FILE *stream = command->allocation_failed ? NULL : open_text_stream(&line.data, &line.size);
    if (!stream)
        return FAIL_NO_HOST_MEMORY();
    FOR_EACH_STRING (argument, command) {
        fputs(argument == command->text ? "" : " ", stream);
        write_shell_quoted(stream, argument);
    }
    TRY(close_text_stream(stream));
    if (job->build->on_command)
        job->build->on_command(line.data, job->build->user);
    free(line.data);
    return CUBLAS_STATUS_SUCCESS;
}

void job_record_log(const struct job *job, char *output)
{
    struct build *build = job->build;
    build->log = output;
    if (output && *output && build->on_output)
        build->on_output(output, build->user);
}

void job_add_options(const struct job *job, struct strings *command)
{
    const struct strings *options = job->build->options;
    if (!options[REBLAS_DEFAULT_OPTION].text)
        strings_add(command, "-std=c++17");
    strings_add_all(command, "", &options[REBLAS_DEFAULT_OPTION]);
    strings_add_all(command, "", &options[REBLAS_COMPILER_OPTION]);
}
