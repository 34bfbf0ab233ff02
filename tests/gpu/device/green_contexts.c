/* Green contexts: SM partitions within the primary context. Each test runs in a separate
 * process. */
#include "differential.h"
#include "runtime.h"
#include "suite.h"

#include <reblas.h>
#include <stdlib.h>
#include <unistd.h>

enum { SM_COUNT = 8, ORDER = 1500 };

/* A program either sets a green context's stream on its handle, or makes the green context
 * current. */
enum context_usage { BY_STREAM, AS_CURRENT, USAGE_COUNT };

static const double one = 1, zero = 0;

struct partition {
    CUgreenCtx green;
    CUstream stream;
};

static struct partition create_partition(enum context_usage usage)
{
    struct partition partition = {0};
    CUdevResource all_sms, partition_sms;
    CUdevResourceDesc description;
    CUcontext context;
    OK(cudaSetDevice(0));
    OK(CU(cuDeviceGetDevResource)(0, &all_sms, CU_DEV_RESOURCE_TYPE_SM));
    OK(CU(cuDevSmResourceSplitByCount)(&partition_sms, &(unsigned){1}, &all_sms, NULL, 0,
                                       SM_COUNT));
    OK(CU(cuDevResourceGenerateDesc)(&description, &partition_sms, 1));
    OK(CU(cuGreenCtxCreate)(&partition.green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    if (usage == BY_STREAM) {
        OK(CU(cuGreenCtxStreamCreate)(&partition.stream, partition.green, CU_STREAM_NON_BLOCKING,
                                      0));
    } else {
        OK(CU(cuCtxFromGreenCtx)(&context, partition.green));
        OK(CU(cuCtxSetCurrent)(context));
    }
    OK(reblas_context_set_stream(NULL, partition.stream));
    return partition;
}

static void destroy_partition(struct partition partition)
{
    OK(reblas_context_synchronize(NULL));
    OK(reblas_context_set_stream(NULL, NULL));
    if (partition.stream)
        OK(cudaStreamDestroy(partition.stream));
    OK(cudaSetDevice(0));
    OK(CU(cuGreenCtxDestroy)(partition.green));
}

static double compute_asum(const double *x, int64_t count)
{
    double sum = 0;
    OK(reblas_asum(NULL, REBLAS_R_64F, count, x, 1, &sum));
    return sum;
}

START_TEST(routines_agree_with_cublas)
{
    setenv("REBLAS_ROUTE", "gpu", 1);
    handle_stream = create_partition(_i).stream;
    for (const struct routine *routine = routines; routine < routines + ROUTINE_COUNT; ++routine)
        compare_with_cublas(routine, 2, 31, false);
}
END_TEST

/* The solves launch far more interdependent thread blocks than can be resident in the partition.
 * Every element of the triangle and the right-hand sides is 1, so each solution is (1, 0, ...,
 * 0). */
START_TEST(solves_do_not_deadlock_on_few_sms)
{
    enum { LARGE_ORDER = 12000 };
    create_partition(_i);
    double *a, *b = allocate_doubles(DEVICE, ORDER * ORDER, 1),
               *x = allocate_doubles(DEVICE, LARGE_ORDER, 1);
    OK(cudaMalloc((void **)&a, sizeof *a * LARGE_ORDER * LARGE_ORDER));
    OK(reblas_gemm(NULL, REBLAS_R_64F, 0, 0, LARGE_ORDER, LARGE_ORDER, 1, &one, x, LARGE_ORDER, x,
                   1, &zero, a, LARGE_ORDER));
    OK(reblas_trsv(NULL, REBLAS_R_64F, REBLAS_LOWER, 0, 0, LARGE_ORDER, a, LARGE_ORDER, x, 1));
    OK(reblas_trsm(NULL, REBLAS_R_64F, REBLAS_LEFT, REBLAS_LOWER, 0, 0, ORDER, ORDER, &one, a,
                   LARGE_ORDER, b, ORDER));
    ck_assert_double_eq(compute_asum(x, LARGE_ORDER), 1);
    ck_assert_double_eq(compute_asum(b, (int64_t)ORDER * ORDER), ORDER);
}
END_TEST

/* Uses the copy workers, their streams, scratch buffers and a private handle. */
static void multiply_host_arrays(const double *ones, double *c)
{
    memset(c, 0, sizeof *c * ORDER * ORDER);
    OK(reblas_gemm(NULL, REBLAS_R_64F, 0, 0, ORDER, ORDER, ORDER, &one, ones, ORDER, ones, ORDER,
                   &zero, c, ORDER));
    ck_assert_double_eq(compute_asum(c, (int64_t)ORDER * ORDER), (double)ORDER * ORDER * ORDER);
}

/* Each green context leaks some memory even with cuBLAS alone, so the leak with cuBLAS is the
 * baseline. */
START_TEST(repeated_green_contexts_leak_no_more_than_with_cublas)
{
    enum { ITERATION_COUNT = 20 };
    enum { WARM_UP, CUBLAS, REBLAS, PHASE_COUNT };
    setenv("REBLAS_ROUTE", "gpu", 1);
    double *ones = allocate_doubles(HOST, ORDER * ORDER, 1),
           *c = allocate_doubles(HOST, ORDER * ORDER, 0);
    double *x = DOUBLES(DEVICE, 1), two = 2;
    cublasHandle_t handle = get_shared_handle();
    int64_t growth[PHASE_COUNT];
    for (int phase = WARM_UP; phase < PHASE_COUNT; ++phase) {
        const size_t free_before = get_free_device_bytes();
        for (int iteration = 0; iteration < ITERATION_COUNT; ++iteration) {
            const struct partition partition = create_partition(_i);
            OK(cublasSetStream(handle, partition.stream));
            OK(VENDOR(cublasDscal_v2)(handle, 1, &two, x, 1));
            if (phase != CUBLAS)
                multiply_host_arrays(ones, c);
            destroy_partition(partition);
            if (phase != CUBLAS)
                multiply_host_arrays(ones, c);
        }
        growth[phase] = (int64_t)(free_before - get_free_device_bytes());
    }
    ck_assert_int_le(growth[REBLAS], growth[CUBLAS]);
}
END_TEST

static void sleep_50_ms(void *unused)
{
    (void)unused;
    usleep(50000);
}

START_TEST(tiled_call_preserves_green_stream_order)
{
    setenv("REBLAS_ROUTE", "gpu", 1);
    const struct partition partition = create_partition(_i);
    double *a = allocate_doubles(HOST, ORDER * ORDER, 1),
           *b = allocate_doubles(DEVICE, ORDER * ORDER, 1);
    double *c = allocate_doubles(HOST, ORDER * ORDER, 0);
    multiply_host_arrays(a, c);
    OK(cudaLaunchHostFunc(partition.stream, sleep_50_ms, NULL));
    OK(reblas_scal(NULL, REBLAS_R_64F, (int64_t)ORDER * ORDER, &(double){2}, b, 1));
    OK(reblas_gemm(NULL, REBLAS_R_64F, 0, 0, ORDER, ORDER, ORDER, &one, a, ORDER, b, ORDER, &zero,
                   c, ORDER));
    ck_assert_double_eq(compute_asum(c, (int64_t)ORDER * ORDER), 2.0 * ORDER * ORDER * ORDER);
}
END_TEST

START_TEST(resident_region_is_valid_in_every_green_context)
{
    double region[] = {1, 2}, two = 2;
    struct partition partition = create_partition(_i);
    OK(reblas_resident_declare(NULL, region, sizeof region, REBLAS_IN_OUT));
    destroy_partition(partition);
    OK(reblas_scal(NULL, REBLAS_R_64F, 2, &two, region, 1));
    OK(reblas_context_synchronize(NULL));
    partition = create_partition(_i);
    OK(cudaLaunchHostFunc(partition.stream, sleep_50_ms, NULL));
    OK(reblas_scal(NULL, REBLAS_R_64F, 2, &two, region, 1));
    OK(cudaSetDevice(0));
    OK(reblas_resident_release(NULL, region));
    ck_assert(region[0] == 4 && region[1] == 8);
    destroy_partition(partition);
}
END_TEST

/* Uses a blocking stream, so any use of the default stream would invalidate the capture. */
START_TEST(first_call_can_be_captured)
{
    struct partition partition = create_partition(_i);
    if (!partition.stream)
        OK(cudaStreamCreate(&partition.stream));
    OK(reblas_context_set_stream(NULL, partition.stream));
    double *x = allocate_doubles(DEVICE, ORDER * ORDER, 2), *sum = DOUBLES(DEVICE, 0);
    OK(cudaStreamBeginCapture(partition.stream, cudaStreamCaptureModeGlobal));
    OK(reblas_asum(NULL, REBLAS_R_64F, (int64_t)ORDER * ORDER, x, 1, sum));
    OK(cudaGraphLaunch(end_capture(partition.stream), partition.stream));
    ck_assert_double_eq(read_double(sum), 2 * ORDER * ORDER);
}
END_TEST

SUITE(ON_GPU, REPEATED(routines_agree_with_cublas, USAGE_COUNT),
      REPEATED(solves_do_not_deadlock_on_few_sms, USAGE_COUNT),
      REPEATED(repeated_green_contexts_leak_no_more_than_with_cublas, USAGE_COUNT),
      REPEATED(tiled_call_preserves_green_stream_order, USAGE_COUNT),
      REPEATED(resident_region_is_valid_in_every_green_context, USAGE_COUNT),
      REPEATED(first_call_can_be_captured, USAGE_COUNT))
