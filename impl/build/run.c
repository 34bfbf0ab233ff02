/* Runs a build: validates it, finds the toolkit and the directories, and writes the output file. */
#include "build/job.h"

#include "base/files.h"
#include "base/settings.h"
#include "device/gpu.h"
#include "jit/translation_unit.h"

#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_INTERMEDIATE_BYTES = 1 << 30 };

static const struct {
    const char *prefix, *suffix;
} default_names[] = {{"", ".ltoir"}, {"", ".ptx"},   {"", ".cubin"}, {"", ".fatbin"},
                     {"", ".o"},     {"lib", ".so"}, {"", ""}};

static cublasStatus_t check_inputs(const struct build *build)
{
    if (!build->inputs)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "the build has no source");
    for (const struct input *input = build->inputs; input && build->output < REBLAS_SHARED_LIBRARY;
         input = input->next)
        if (!input->text ||
            (input->kind == INPUT_C && (build->output != REBLAS_OBJECT || build->inputs->next)))
            return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                        "%s is a valid input only for a shared library or an executable%s",
                        input->name,
                        input->kind == INPUT_C ? ", or as the only input for an object file" : "");
    if (build->output <= REBLAS_CUBIN &&
        strings_get_count(&build->options[REBLAS_ARCHITECTURE]) > 1)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "%d architectures are set, but LTO-IR, PTX and a cubin hold one architecture; "
                    "a fatbin holds several",
                    (int)strings_get_count(&build->options[REBLAS_ARCHITECTURE]));
    return CUBLAS_STATUS_SUCCESS;
}

/* Without a GPU, the default is the oldest architecture, whose code runs on all later architectures
 * unless the output is a cubin. */
static cublasStatus_t select_architectures(struct job *job)
{
    strings_add_all(&job->architectures, "", &job->build->options[REBLAS_ARCHITECTURE]);
    if (!job->architectures.text) {
        const int local_architecture = get_local_architecture();
        if (!local_architecture && job->build->output == REBLAS_CUBIN)
            return FAIL(CUBLAS_STATUS_NOT_INITIALIZED,
                        "no GPU was found, so a cubin needs an architecture to be set");
        strings_add(&job->architectures, "%d",
                    local_architecture ? local_architecture : MIN_JIT_ARCHITECTURE);
    }
    return job->architectures.allocation_failed ? FAIL_NO_HOST_MEMORY() : CUBLAS_STATUS_SUCCESS;
}

static bool try_toolkit(struct job *job, const char *root, const char *subdirectory)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s/bin/nvcc", root ? root : "", subdirectory);
    if (!root || access(path, X_OK) != 0 || !realpath(path, job->toolkit))
        return false;
    dirname(dirname(job->toolkit));
    return true;
}

static void find_toolkit(struct job *job)
{
    const char *configured = job->build->options[REBLAS_TOOLKIT].text;
    char nvcc[PATH_MAX];
    if (configured)
        snprintf(job->toolkit, sizeof job->toolkit, "%s", configured);
    else if (!try_toolkit(job, get_environment_value("CUDA_HOME"), "") &&
             !try_toolkit(job, get_environment_value("CUDA_PATH"), "") &&
             !(find_executable("nvcc", nvcc) && try_toolkit(job, dirname(nvcc), "/..")) &&
             !try_toolkit(job, "/usr/local/cuda", ""))
        *job->toolkit = '\0';
}

static cublasStatus_t resolve_output_path(struct build *build)
{
    const char *configured = build->options[REBLAS_TARGET_FOLDER].text,
               *target = configured ? configured : ".",
               *name = build->options[REBLAS_OUTPUT_NAME].text;
    const char *slash = strrchr(build->inputs->name, '/'),
               *stem = slash ? slash + 1 : build->inputs->name, *dot = strrchr(stem, '.');
    char directory[PATH_MAX];
    if (!build->flags[REBLAS_DRY_RUN])
        create_directories(target, DEFAULT_DIRECTORY_MODE);
    if (!realpath(target, directory) &&
        !(configured && build->flags[REBLAS_DRY_RUN] &&
          strcpy(directory, configured))) /* NOLINT: `configured` is shorter than PATH_MAX */
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "cannot use the output directory %s: %s", target,
                    strerror(errno));
    const int length = name ? snprintf(build->path, PATH_MAX, "%s/%s", directory, name)
                            : snprintf(build->path, PATH_MAX, "%s/%s%.*s%s", directory,
                                       default_names[build->output].prefix,
                                       (int)(dot ? (size_t)(dot - stem) : strlen(stem)), stem,
                                       default_names[build->output].suffix);
    if (length >= PATH_MAX)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "the output path in %.500s is too long, expected fewer than %d bytes",
                    directory, PATH_MAX);
    struct stat output, file;
    if (stat(build->path, &output) != 0)
        return CUBLAS_STATUS_SUCCESS;
    if (!S_ISREG(output.st_mode))
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "the output %s is not a regular file",
                    build->path);
    for (const struct input *input = build->inputs; input; input = input->next)
        if (input->path && stat(input->path, &file) == 0 && file.st_dev == output.st_dev &&
            file.st_ino == output.st_ino)
            return FAIL(CUBLAS_STATUS_INVALID_VALUE, "the output would replace the input %s",
                        input->name);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t create_job_directory(const char *parent, char *directory, bool is_dry_run)
{
    if (snprintf(directory, PATH_MAX, "%s/reblas-build-XXXXXX", parent) >= PATH_MAX)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "the path of the working directory %.500s is too long", parent);
    if (is_dry_run)
        return CUBLAS_STATUS_SUCCESS;
    create_directories(parent, DEFAULT_DIRECTORY_MODE);
    return mkdtemp(directory) ? CUBLAS_STATUS_SUCCESS
                              : FAIL(CUBLAS_STATUS_INVALID_VALUE,
                                     "cannot create a directory in the working directory %s: %s",
                                     parent, strerror(errno));
}

static void copy_intermediates(const char *from, const char *parent)
{
    char pattern[2 * PATH_MAX], directory[PATH_MAX];
    glob_t files;
    snprintf(pattern, sizeof pattern, "%s/*", from);
    if (create_job_directory(parent, directory, false) != CUBLAS_STATUS_SUCCESS ||
        glob(pattern, 0, NULL, &files) != 0)
        return;
    for (size_t i = 0; i < files.gl_pathc; ++i) {
        struct blob file;
        snprintf(pattern, sizeof pattern, "%s%s", directory, strrchr(files.gl_pathv[i], '/'));
        if (file_read(files.gl_pathv[i], MAX_INTERMEDIATE_BYTES, &file.data, &file.size) ==
            CUBLAS_STATUS_SUCCESS) {
            file_replace(pattern, DEFAULT_FILE_MODE, file.data, file.size, "", 0);
            free(file.data);
        }
    }
    globfree(&files);
}

/* If the working directory's path is unsafe for nvcc, builds in P_tmpdir and then copies the
 * intermediate files that are to be kept. */
static cublasStatus_t run_job(struct job *job)
{
    const struct build *build = job->build;
    const bool keeps_intermediates = build->flags[REBLAS_KEEP_INTERMEDIATES],
               is_dry_run = build->flags[REBLAS_DRY_RUN];
    const char *parent = build->options[REBLAS_WORKING_FOLDER].text,
               *temporary = get_environment_value("TMPDIR");
    char output_directory[PATH_MAX];
    if (!parent)
        parent = keeps_intermediates ? dirname(memcpy(output_directory, build->path, PATH_MAX))
                 : temporary && *temporary == '/' ? temporary
                                                  : P_tmpdir;
    /* nvcc also joins its intermediate files' paths into comma-separated lists. */
    const bool is_safe =
        build->output <= REBLAS_CUBIN || (is_safe_for_nvcc(parent) && !strchr(parent, ','));
    TRY(create_job_directory(is_safe ? parent : P_tmpdir, job->directory, is_dry_run));
    cublasStatus_t status =
        build->output <= REBLAS_CUBIN ? build_with_nvrtc(job) : build_with_nvcc(job);
    if (is_dry_run)
        return status;
    if (status == CUBLAS_STATUS_SUCCESS)
        status = file_replace(build->path,
                              build->output >= REBLAS_SHARED_LIBRARY ? DEFAULT_EXECUTABLE_MODE
                                                                     : DEFAULT_FILE_MODE,
                              job->output_file.data, job->output_file.size, "", 0);
    struct saved_error error;
    saved_error_store(&error, status);
    if (keeps_intermediates && !is_safe)
        copy_intermediates(job->directory, parent);
    if (!keeps_intermediates || !is_safe)
        remove_directory_tree(job->directory);
    return saved_error_restore(&error);
}

cublasStatus_t build_run(struct build *build)
{
    struct job job = {.build = build};
    free(build->log);
    build->log = NULL;
    TRY(check_inputs(build));
    TRY(resolve_output_path(build));
    find_toolkit(&job);
    for (const struct input *input = build->inputs; input; input = input->next)
        if (input->path && input->text)
            strings_add(&job.source_directories, "%.*s", get_directory_length(input->path),
                        input->path);
    cublasStatus_t status = job.source_directories.allocation_failed ? FAIL_NO_HOST_MEMORY()
                                                                     : select_architectures(&job);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = run_job(&job);
    free(job.architectures.text);
    free(job.source_directories.text);
    free(job.output_file.data);
    return status;
}
