/* One run of a build, with the functions that the NVRTC and nvcc back ends share. */
#ifndef REBLAS_BUILD_JOB_H
#define REBLAS_BUILD_JOB_H

#include "base/common.h"
#include "build/build.h"
#include "jit/blob.h"

struct job {
    struct build *build;
    struct strings architectures;
    struct strings source_directories;
    char toolkit[PATH_MAX];   /* empty if no toolkit was found */
    char directory[PATH_MAX]; /* for intermediate files; not created in a dry run */
    struct blob output_file;
};

/* Returns the length of the directory part of an absolute `path`, without the trailing slash unless
 * it is the root. */
static inline int get_directory_length(const char *path)
{
    return (int)max_i64(strrchr(path, '/') - path, 1);
}

/* Generates the text to compile for `input` or, if that is null, for all inputs. #line directives
 * preserve the file names and line numbers. */
cublasStatus_t job_generate_source(const struct job *job, const struct input *input,
                                   struct blob *source);

/* Writes the file `name` in job->directory. */
cublasStatus_t job_write_file(const struct job *job, const char *name, const char *text);

/* Passes `command` to the on_command callback. Fails if an allocation for `command` failed. */
cublasStatus_t job_report_command(const struct job *job, const struct strings *command);

/* Stores `output` as the build's log, taking ownership, and passes it to the on_output callback. */
void job_record_log(const struct job *job, char *output);

/* Appends the default options or their replacements, and then the user's compiler options. */
void job_add_options(const struct job *job, struct strings *command);

cublasStatus_t build_with_nvrtc(struct job *job);
cublasStatus_t build_with_nvcc(struct job *job);

#endif
