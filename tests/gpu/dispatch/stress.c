/* Runs many threads, streams and handles for long enough to detect leaks. */
#include "programs.h"
#include "runtime.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

enum {
    THREAD_COUNT = 16,
    MIN_CALL_COUNT = 1000000,
    N = 40000,
    ORDER = 40,
    TRIANGLE_ORDER = 300,
    SHORT_LIVED_THREAD_COUNT = 4000
};

/* Allows for the slow growth of the driver's internal tables. A leak of 3 bytes per call exceeds
 * this limit. */
enum { MAX_HOST_GROWTH_BYTES = 2 << 20 };

enum { MEASURED_QUARTERS = 3, MAX_INTERVALS = 3 };

static const double one = 1, zero = 0;
static const double *ones;
static reblas_program sum_of_squares;
static atomic_long call_count, error_count;

static struct worker {
    pthread_t thread;
    cublasHandle_t handle;
    cudaStream_t stream;
    double *x, *y, *sum, value;
    int iteration_count;
} workers[THREAD_COUNT];

static void count_call(int status)
{
    ++call_count;
    error_count += status != 0;
}

/* The partial sums of this trmv exceed the size of a small scratch buffer. */
static void run_trmv(const struct worker *worker)
{
    count_call(
        cublasDtrmv(worker->handle, 0, 0, 0, TRIANGLE_ORDER, ones, TRIANGLE_ORDER, worker->y, 1));
}

/* Uses every kind of scratch buffer. Each result depends on worker->value, which detects races
 * between workers. */
static void make_mixed_calls(const struct worker *worker, reblas_context context)
{
    cublasHandle_t handle = worker->handle;
    const double *x = worker->x, value = worker->value;
    double *y = worker->y, sum = 0, host[2] = {1, 2};
    count_call(cublasDasum(handle, N, x, 1, worker->sum));
    count_call(cublasDgemm(handle, 0, 0, ORDER, ORDER, ORDER, &one, x, ORDER, ones, ORDER, &zero, y,
                           ORDER));
    count_call(cublasDscal(handle, ORDER * ORDER, worker->sum, y, 1));
    count_call(cublasDdot(handle, ORDER * ORDER, y, 1, ones, 1, &sum));
    error_count += sum != value * value * N * ORDER * ORDER * ORDER;
    count_call(cublasDcopy(handle, TRIANGLE_ORDER, x, 1, y, 1));
    run_trmv(worker);
    count_call(cublasDtrsv(handle, 0, 0, 0, TRIANGLE_ORDER, ones, TRIANGLE_ORDER, y, 1));
    count_call(cublasDaxpy(handle, 2, &one, y + TRIANGLE_ORDER - 2, 1, host, 1));
    error_count += host[1] != 2 + value;
    count_call(reblas_gemv(context, REBLAS_R_64F, REBLAS_OP_T, 2000, 2, &one, x, 2000, ones, 1,
                           &zero, y, 1));
    count_call(RUN_VECTORS(context, sum_of_squares, 2, y, &sum));
    error_count += sum != 2 * 2000 * 2000 * value * value;
}

enum { CALLS_PER_ITERATION = 10 };

static void *run_worker(void *pointer)
{
    const struct worker *worker = pointer;
    error_count += reblas_context_set_stream(NULL, worker->stream) != 0;
    for (int iteration = 0; iteration < worker->iteration_count; ++iteration)
        make_mixed_calls(worker, NULL);
    return NULL;
}

static void *run_short_lived_worker(void *pointer)
{
    struct worker worker = *(struct worker *)pointer;
    reblas_context context = NULL;
    error_count += cudaStreamCreate(&worker.stream) || cublasCreate(&worker.handle) ||
                   cublasSetStream(worker.handle, worker.stream) ||
                   reblas_context_create(&context) ||
                   reblas_context_set_stream(context, worker.stream);
    if (error_count)
        return NULL;
    make_mixed_calls(&worker, context);
    /* The stream is destroyed with work pending. */
    count_call(cublasDasum(worker.handle, N, ones, 1, worker.sum + 1));
    error_count += reblas_context_destroy(context) || cudaStreamDestroy(worker.stream) ||
                   cublasDestroy(worker.handle);
    return NULL;
}

static void run_workers(void *(*run)(void *), int iteration_count)
{
    for (struct worker *worker = workers; worker < workers + THREAD_COUNT; ++worker) {
        worker->iteration_count = iteration_count;
        OK(pthread_create(&worker->thread, NULL, run, worker));
    }
    for (int i = 0; i < THREAD_COUNT; ++i)
        OK(pthread_join(workers[i].thread, NULL));
    ck_assert_int_eq(error_count, 0);
}

/* Half of the workers share one handle, on per-thread streams. */
static void prepare_workers(void)
{
    cublasHandle_t shared = get_shared_handle();
    OK(cublasSetStream(shared, cudaStreamPerThread));
    ones = allocate_doubles(DEVICE, (int64_t)TRIANGLE_ORDER * TRIANGLE_ORDER, 1);
    ASSERT_SUCCESS(reblas_reduction_create(&sum_of_squares, 1, REBLAS_R_64F, REBLAS_R_64F, "x * x",
                                           NULL, NULL));
    for (int i = 0; i < THREAD_COUNT; ++i) {
        struct worker *worker = &workers[i];
        *worker = (struct worker){.handle = shared,
                                  .stream = cudaStreamPerThread,
                                  .x = allocate_doubles(DEVICE, N, i + 1),
                                  .y = allocate_doubles(DEVICE, N, 0),
                                  .sum = DOUBLES(DEVICE, 0, 0),
                                  .value = i + 1};
        if (i % 2)
            OK(cublasCreate(&worker->handle) ||
               cublasSetStream(worker->handle, worker->stream = create_test_stream()));
    }
}

struct memory_usage {
    int64_t host, device;
};

static struct memory_usage get_memory_usage(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return (struct memory_usage){(int64_t)(heap.uordblks + heap.hblkhd),
                                 -(int64_t)get_free_device_bytes()};
}

static bool is_device_usage_stable(void (*run_workload)(int))
{
    const struct memory_usage before = get_memory_usage();
    run_workload(MEASURED_QUARTERS);
    const struct memory_usage after = get_memory_usage();
    printf("%ld calls; host memory grew by %ld bytes, device memory by %ld\n", (long)call_count,
           after.host - before.host, after.device - before.device);
    ck_assert_int_le(after.host - before.host, MAX_HOST_GROWTH_BYTES);
    return after.device <= before.device;
}

/* The scratch pool grows at each new peak of concurrent calls, which can occur late. That growth is
 * bounded, whereas a leak consumes device memory in every measurement interval. */
static void assert_no_leak(void (*run_workload)(int quarters))
{
    prepare_workers();
    run_workload(1);
    for (int interval = 1; !is_device_usage_stable(run_workload); ++interval)
        ck_assert_int_lt(interval, MAX_INTERVALS);
}

static void make_many_calls(int quarters)
{
    run_workers(
        run_worker,
        (int)ceil_div(MIN_CALL_COUNT / THREAD_COUNT / CALLS_PER_ITERATION * (int64_t)quarters, 4));
}

static void start_many_threads(int quarters)
{
    for (int thread_group = 0;
         thread_group < ceil_div(SHORT_LIVED_THREAD_COUNT / THREAD_COUNT * (int64_t)quarters, 4);
         ++thread_group)
        run_workers(run_short_lived_worker, 1);
}

START_TEST(million_calls_on_sixteen_threads_do_not_leak)
{
    assert_no_leak(make_many_calls);
    ck_assert_int_ge(call_count, MIN_CALL_COUNT);
}
END_TEST

START_TEST(short_lived_threads_streams_and_handles_do_not_leak)
{
    assert_no_leak(start_many_threads);
}
END_TEST

static void run_on_blocked_and_running_streams(int iteration_count)
{
    const struct worker *blocked = &workers[1], *running = &workers[3];
    block_stream(blocked->stream);
    for (int iteration = 0; iteration < iteration_count; ++iteration) {
        run_trmv(blocked);
        run_trmv(running);
        OK(cudaStreamSynchronize(running->stream));
    }
    ck_assert(unblock_stream() && !error_count);
}

START_TEST(blocked_stream_does_not_accumulate_scratch_buffers)
{
    prepare_workers();
    /* Load the kernel first: loading would wait for the blocked stream. */
    run_trmv(workers);
    OK(cudaDeviceSynchronize());
    run_on_blocked_and_running_streams(1);
    const size_t free_bytes = get_free_device_bytes();
    run_on_blocked_and_running_streams(100);
    ck_assert_uint_eq(get_free_device_bytes(), free_bytes);
}
END_TEST

SUITE(ON_GPU, TEST(blocked_stream_does_not_accumulate_scratch_buffers),
      TEST(million_calls_on_sixteen_threads_do_not_leak),
      TEST(short_lived_threads_streams_and_handles_do_not_leak))
