#include "blas/all_kernels.h"

#include "base/thread_pool.h"
#include "blas/kernel_source.h"
#include "jit/cache.h"

#include <stdlib.h>

struct build_job {
    int architecture, total_count;
    const char *bundle_directory;
    void (*report_progress)(int built_count, int total_count);
    _Atomic int next_index, built_count;
    _Atomic bool has_failed;
};

static cublasStatus_t build_kernel(const struct build_job *job,
                                   const struct prebuilt_kernel *kernel)
{
    struct kernel_source source;
    struct blob cubin = {0};
    cublasStatus_t status = make_prebuilt_source(kernel, &source);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = kernel_build(&source, job->architecture, &cubin);
    if (status == CUBLAS_STATUS_SUCCESS && job->bundle_directory &&
        !bundle_write(job->bundle_directory, get_kernel_key(&source, job->architecture), &cubin))
        status = FAIL(CUBLAS_STATUS_INTERNAL_ERROR, "cannot write to %s", job->bundle_directory);
    free(source.text);
    free(cubin.data);
    return status;
}

static void build_remaining_kernels(void *argument)
{
    struct build_job *job = argument;
    struct prebuilt_kernel kernel;
    while (!job->has_failed && get_prebuilt_kernel(job->architecture, job->next_index++, &kernel))
        if (build_kernel(job, &kernel) != CUBLAS_STATUS_SUCCESS) {
            print_last_error();
            job->has_failed = true;
        } else if (job->report_progress) {
            job->report_progress(++job->built_count, job->total_count);
        }
}

int count_prebuilt_kernels(int architecture)
{
    int count = 0;
    for (struct prebuilt_kernel kernel; get_prebuilt_kernel(architecture, count, &kernel);)
        ++count;
    return count;
}

bool build_prebuilt_kernels(int architecture, const char *bundle_directory,
                            void (*report_progress)(int built_count, int total_count))
{
    struct build_job job = {.architecture = architecture,
                            .total_count = count_prebuilt_kernels(architecture),
                            .bundle_directory = bundle_directory,
                            .report_progress = report_progress};
    run_on_thread_pool(get_pool_thread_count(), build_remaining_kernels, &job);
    return !job.has_failed;
}
