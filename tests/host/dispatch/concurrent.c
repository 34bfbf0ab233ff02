/* Concurrent use of the shared state that needs no GPU. These tests are most effective under
 * ThreadSanitizer. */
#include "fragment_formats.h"

#include "base/thread_pool.h"
#include "commands.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREAD_COUNT = 4, ROUND_COUNT = 200, N = 16 };

/* Runs `work` on THREAD_COUNT threads. `work` receives the thread's index, and returns null on
 * success or else an error message. */
static void run_threads(void *(*work)(void *))
{
    pthread_t threads[THREAD_COUNT];
    for (intptr_t i = 0; i < THREAD_COUNT; ++i)
        OK(pthread_create(&threads[i], NULL, work, (void *)i));
    for (int i = 0; i < THREAD_COUNT; ++i) {
        void *failure;
        OK(pthread_join(threads[i], &failure));
        ck_assert_msg(!failure, "%s", (char *)failure);
    }
}

static void *run_gemms(void *thread_index)
{
    const double one = 1, zero = 0, value = (double)(intptr_t)thread_index;
    double a[N * N], c[N * N], sum;
    for (int i = 0; i < N * N; ++i)
        a[i] = value;
    for (int round = 0; round < ROUND_COUNT; ++round) {
        if (reblas_resident_declare(NULL, a, sizeof a, REBLAS_IN) ||
            reblas_gemm(NULL, REBLAS_R_64F, 0, 0, N, N, N, &one, a, N, a, N, &zero, c, N) ||
            reblas_resident_release(NULL, a) || reblas_asum(NULL, REBLAS_R_64F, N * N, c, 1, &sum))
            return strdup(reblas_message());
        if (sum != value * value * N * N * N)
            return "reblas_asum returned an incorrect result";
    }
    return NULL;
}

START_TEST(concurrent_first_calls_are_all_logged)
{
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    setenv("REBLAS_LOG", get_scratch_path("log"), 1);
    setenv("REBLAS_REPORT", get_scratch_path("report"), 1);
    run_threads(run_gemms);
    ck_assert_int_eq(count_occurrences(RUN_CHECKED("cat log"), "gemm("),
                     THREAD_COUNT * ROUND_COUNT);
}
END_TEST

static reblas_fragment shared_fragment;

static void *build_save_and_load(void *thread_index)
{
    char path[256];
    reblas_program loop, loaded;
    snprintf(path, sizeof path, "%s/plan", getenv("SCRATCH"));
    if (reblas_program_create(&loop, REBLAS_LOOP) ||
        reblas_program_add_argument(loop, REBLAS_INDEX, REBLAS_R_64I) ||
        reblas_program_add_fragment(loop, shared_fragment) ||
        reblas_program_set_function(loop, REBLAS_BODY, "f") ||
        reblas_program_build(loop, (intptr_t)thread_index % 2 ? 80 : 90) ||
        reblas_loop_save(loop, path) || reblas_loop_load(&loaded, path) ||
        reblas_program_destroy(loop) || reblas_program_destroy(loaded))
        return strdup(reblas_message());
    return NULL;
}

START_TEST(programs_share_a_fragment_a_cache_and_a_plan)
{
    shared_fragment = make_fragment_in_format(
        SOURCE, "#include <stdint.h>\n" DEVICE_FUNCTION "void f(int64_t) {}", 0);
    run_threads(build_save_and_load);
    OK(reblas_fragment_release(shared_fragment));
}
END_TEST

struct job {
    atomic_int next_chunk;
    int process_counts[N * N];
};

static void process_chunks(void *pointer)
{
    struct job *job = pointer;
    for (int chunk; (chunk = job->next_chunk++) < COUNT_OF(job->process_counts); sched_yield())
        ++job->process_counts[chunk];
}

static void *run_parallel_jobs(void *thread_index)
{
    (void)thread_index;
    for (int round = 0; round < N; ++round) {
        struct job job = {0};
        run_on_thread_pool(THREAD_COUNT, process_chunks, &job);
        for (int chunk = 0; chunk < COUNT_OF(job.process_counts); ++chunk)
            if (job.process_counts[chunk] != 1)
                return "a chunk was not processed exactly once";
    }
    return NULL;
}

START_TEST(callers_share_the_workers) { run_threads(run_parallel_jobs); }
END_TEST

SUITE(ON_HOST, TEST(concurrent_first_calls_are_all_logged),
      TEST(programs_share_a_fragment_a_cache_and_a_plan), TEST(callers_share_the_workers))
