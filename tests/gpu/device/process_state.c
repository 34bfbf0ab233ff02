/* Device faults, resets, forks, application-created contexts and device memory exhaustion. Each
 * test runs in a separate process. */
#include "commands.h"
#include "loader/search.h"
#include "programs.h"
#include "runtime.h"
#include "suite.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 100000 };

static const double one = 1, zero = 0;

START_TEST(fault_during_synchronization_returns_an_error)
{
    cublasHandle_t handle = get_shared_handle();
    double *x = allocate_doubles(DEVICE, N, 1), result = 7, host[2] = {1, 2};
    reblas_program trap = make_program(
        REBLAS_MAP,
        DEVICE_FUNCTION "double f(double x) { __nanosleep(100000); __trap(); return x; }",
        ARGUMENTS(IN(REBLAS_R_64F), OUT(REBLAS_R_64F)));
    reblas_tensor vector = make_vector_tensor(REBLAS_R_64F, x, 1, 1);
    OK(reblas_program_build(trap, 0));
    OK(cublasDdot(handle, N, x, 1, x, 1, &result));
    OK(cublasDnrm2(handle, 1, x, 1, &result));
    OK(RUN(NULL, trap, vector, vector));
    ck_assert_int_eq(_i == 0   ? cublasDdot(handle, N, x, 1, x, 1, &result)
                     : _i == 1 ? cublasDnrm2(handle, N, x, 1, &result)
                               : cublasDaxpy(handle, 2, &one, x, 1, host, 1),
                     CUBLAS_STATUS_EXECUTION_FAILED);
    ck_assert(result == 1 && host[0] == 1 && host[1] == 2);
}
END_TEST

START_TEST(trap_returns_an_error_and_preserves_host_outputs)
{
    double *x = allocate_doubles(HOST, N, 1), *y = allocate_doubles(HOST, N, 7);
    const struct argument_spec *arguments = ARGUMENTS(IN(REBLAS_R_64F), OUT(REBLAS_R_64F));
    reblas_program trap = build_for_test(make_program(
        _i ? REBLAS_REDUCE : REBLAS_MAP,
        DEVICE_FUNCTION "double f(double x) { if (x < 0) __trap(); return x; }", arguments));
    x[N - 1] = -1;
    ASSERT_FAILS(RUN_VECTORS(NULL, trap, N, x, y), REBLAS_EXECUTION_FAILED, "CUDA error");
    ck_assert(y[0] == 7 && y[N - 1] == 7);
}
END_TEST

/* The driver reports the fault while the call waits for its tiles. */
START_TEST(fault_during_a_tiled_call_returns_an_error)
{
    enum { ORDER = 2000 };
    double *a = allocate_doubles(HOST, ORDER * ORDER, 1), *c = malloc(sizeof *c * ORDER * ORDER),
           *out_of_bounds = allocate_doubles(DEVICE, ORDER, 0);
    ck_assert_int_eq(reblas_gemm(NULL, REBLAS_R_64F, 0, 0, ORDER, ORDER, ORDER, &one, a, ORDER,
                                 out_of_bounds, 1L << 32, &zero, c, ORDER),
                     REBLAS_EXECUTION_FAILED);
    ck_assert_str_ne(reblas_message(), "");
    free(c);
}
END_TEST

static void run_gpu_calls(void)
{
    static double host[N];
    double *x, sum = 0;
    for (int i = 0; i < N; ++i)
        host[i] = 1;
    OK(reblas_asum(NULL, REBLAS_R_64F, N, host, 1, &sum));
    ck_assert_double_eq(sum, N);
    OK(CU(cuMemAlloc)((CUdeviceptr *)&x, sizeof host));
    OK(reblas_copy(NULL, REBLAS_R_64F, N, host, 1, x, 1));
    OK(reblas_nrm2(NULL, REBLAS_R_64F, 40000, x, 1, x + N - 1));
    OK(reblas_gemv(NULL, REBLAS_R_64F, 0, 1, 1, &one, x, 1, x + N - 1, 1, &zero, &sum, 1));
    ck_assert_double_eq(sum, 200);
}

START_TEST(calls_succeed_after_device_reset)
{
    setenv("REBLAS_ROUTE", "gpu", 1);
    double region = 1;
    OK(cudaSetDevice(0));
    OK(reblas_resident_declare(NULL, &region, sizeof region, REBLAS_IN_OUT));
    for (int iteration = 0; iteration < 2; ++iteration) {
        run_gpu_calls();
        OK(cudaDeviceReset());
    }
    run_gpu_calls();
    ck_assert_int_eq(reblas_scal(NULL, REBLAS_R_64F, 1, &one, &region, 1), REBLAS_INVALID_VALUE);
    OK(reblas_resident_discard(NULL, &region));
    OK(reblas_scal(NULL, REBLAS_R_64F, 1, &one, &region, 1));
}
END_TEST

START_TEST(driver_api_context_is_used_and_stays_current)
{
    setenv("REBLAS_ROUTE", "gpu", 1);
    OK(CU(cuInit)(0));
    for (int iteration = 0; iteration < 2; ++iteration) {
        CUcontext context, current;
        unsigned flags;
        int primary_active;
        OK(CU(cuCtxCreate_v4)(&context, NULL, iteration ? CU_CTX_SCHED_BLOCKING_SYNC : 0, 0));
        run_gpu_calls();
        OK(CU(cuCtxGetCurrent)(&current));
        OK(CU(cuDevicePrimaryCtxGetState)(0, &flags, &primary_active));
        ck_assert(current == context && !primary_active);
        OK(CU(cuCtxDestroy)(context));
    }
}
END_TEST

START_TEST(last_cuda_error_is_preserved)
{
    setenv("REBLAS_ROUTE", "gpu", 1);
    OK(cudaSetDevice(0));
    ck_assert_int_eq(cudaSetDevice(999), cudaErrorInvalidDevice);
    run_gpu_calls();
    ck_assert_int_eq(cudaGetLastError(), cudaErrorInvalidDevice);
    run_gpu_calls();
    OK(cudaGetLastError());
}
END_TEST

static bool is_host_gemm_correct(int n)
{
    double *a = malloc(sizeof *a * n * n), *c = malloc(sizeof *c * n * n);
    for (int i = 0; i < n * n; ++i)
        a[i] = c[i] = 1;
    const bool is_correct =
        !reblas_gemm(NULL, REBLAS_R_64F, 0, 0, n, n, n, &one, a, n, a, n, &one, c, n) &&
        c[0] == n + 1 && c[n * n - 1] == n + 1;
    free(a);
    free(c);
    return is_correct;
}

START_TEST(forked_children_fall_back_to_the_cpu)
{
    enum { CHILD_COUNT = 4 };
    int status;
    get_shared_handle();
    ck_assert(is_host_gemm_correct(2) && is_host_gemm_correct(2000));
    for (int i = 0; i < CHILD_COUNT; ++i)
        if (fork() == 0)
            exit(!(is_host_gemm_correct(2) && is_host_gemm_correct(2000)));
    for (int i = 0; i < CHILD_COUNT; ++i)
        ck_assert(wait(&status) > 0 && status == 0);
}
END_TEST

START_TEST(out_of_device_memory_falls_back_to_cpu_or_returns_alloc_failed)
{
    enum { ORDER = 2000 };
    double *beta = DOUBLES(DEVICE, 2), *c = allocate_doubles(HOST, (int64_t)ORDER * ORDER, 1);
    void *allocation;
    for (size_t bytes = (size_t)1 << 36U; bytes >= 1 << 20; bytes /= 2)
        while (cudaMalloc(&allocation, bytes) == cudaSuccess)
            ;
    ck_assert(is_host_gemm_correct(ORDER));
    ck_assert_int_eq(reblas_gemm(NULL, REBLAS_R_64F, 0, 0, ORDER, ORDER, 1, &one, c, ORDER, c, 1,
                                 beta, c, ORDER),
                     REBLAS_ALLOC_FAILED);
    ck_assert(c[0] == 1 && c[ORDER * ORDER - 1] == 1);
}
END_TEST

/* The client needs about 800 MB for its context and cuBLAS, and about 800 MB for its matrices. */
START_TEST(host_program_is_correct_with_little_free_device_memory)
{
    static const size_t remaining_bytes[] = {1200 << 20, 780 << 20, 100 << 20};
    void *allocation;
    OK(cudaMalloc(&allocation, get_free_device_bytes() - remaining_bytes[_i]));
    const char *text =
        RUN_CHECKED("REBLAS_ROUTE=gpu REBLAS_REPORT=1 " REBLAS_RUN CLIENT("blas_program") "%s",
                    _i ? "3000" : "6000 solve6000");
    ck_assert_msg(count_occurrences(text, " right\n") == (_i ? 1 : 2) && !strstr(text, "reblas:"),
                  "%s", text);
    if (_i != 1)
        ck_assert_msg(count_occurrences(text, _i ? "cpu     out of device memory" : "in tiles") ==
                          (_i ? 1 : 2),
                      "%s", text);
}
END_TEST

START_TEST(prebuilt_kernels_do_not_load_the_compiler)
{
    double sum;
    OK(cublasDasum(get_shared_handle(), 1, DOUBLES(DEVICE, -3), 1, &sum));
    ck_assert_double_eq(sum, 3);
    ck_assert_str_eq(run_shell("grep -e libnvrtc -e libnvJitLink /proc/%d/maps", getpid()).text,
                     "");
}
END_TEST

/* Without the prebuilt kernels, the kernel is compiled at run time. If NVRTC is also unusable, the
 * call falls back to cuBLAS. */
START_TEST(missing_prebuilt_kernels_fall_back_to_jit_or_cublas)
{
    RUN_CHECKED("rm -rf copy && mkdir copy && cp -a \"$BUILD/bin\" \"$BUILD/lib\" copy && rm -r "
                "copy/lib/reblas/kernels");
    const char *text = RUN_CHECKED("%s REBLAS_REPORT=1 copy/bin/reblas run " CLIENT("linked-12"),
                                   _i ? "LD_PRELOAD=" CLIENT(CUDA_SONAME("old/libnvrtc")) : "");
    ASSERT_CONTAINS(text, "products 6 6 6\n");
    ASSERT_CONTAINS(text, _i ? "the kernel cannot be built" : "gpu     own kernel");
}
END_TEST

SUITE(ON_GPU, REPEATED(fault_during_synchronization_returns_an_error, 3),
      REPEATED(trap_returns_an_error_and_preserves_host_outputs, 2),
      TEST(fault_during_a_tiled_call_returns_an_error), TEST(calls_succeed_after_device_reset),
      TEST(driver_api_context_is_used_and_stays_current), TEST(last_cuda_error_is_preserved),
      TEST(forked_children_fall_back_to_the_cpu),
      TEST(out_of_device_memory_falls_back_to_cpu_or_returns_alloc_failed),
      REPEATED(host_program_is_correct_with_little_free_device_memory, 3),
      TEST(prebuilt_kernels_do_not_load_the_compiler),
      REPEATED(missing_prebuilt_kernels_fall_back_to_jit_or_cublas, 2))
