/* Tests when a call synchronizes, and that the call does not block other streams. If `uses_cublas`,
 * a test calls NVIDIA's cuBLAS. Each test runs in a separate process. */
#include "runtime.h"
#include "shim_functions.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static const double one = 1;

START_TEST(stream_is_idle_after_a_host_result)
{
    enum { N = 1000000, ITERATION_COUNT = 300 };
    const bool uses_cublas = _i % 2;
    handle_stream = _i / 2 ? create_test_stream() : NULL;
    cublasHandle_t handle = get_shared_handle();
    const double *x = allocate_doubles(DEVICE, N, 1);
    for (int iteration = 0; iteration < ITERATION_COUNT; ++iteration) {
        const int n = iteration % 2 ? N : 100;
        double result = 0;
        int index = 0;
        OK(LIBRARY_FUNCTION(uses_cublas, cublasDdot_v2)(handle, n, x, 1, x, 1, &result));
        OK(cudaStreamQuery(handle_stream));
        ck_assert_double_eq(result, n);
        OK(LIBRARY_FUNCTION(uses_cublas, cublasDnrm2_v2)(handle, n, x, 1, &result));
        OK(cudaStreamQuery(handle_stream));
        OK(LIBRARY_FUNCTION(uses_cublas, cublasIdamax_v2)(handle, n, x, 1, &index));
        OK(cudaStreamQuery(handle_stream));
    }
}
END_TEST

struct spin_state {
    int is_released, has_timed_out, has_started;
};

/* Spins until `is_released` is set, for at most 3 s. */
#define SPIN_KERNEL(target, prologue)                                                              \
    ".version 7.8\n.target " target "\n.address_size 64\n"                                         \
    ".entry kernel(.param .u64 pointer) {\n"                                                       \
    "  .reg .u64 state, now, deadline; .reg .u32 flag; .reg .pred done;\n" prologue                \
    "  ld.param.u64 state, [pointer]; st.volatile.u32 [state + 8], 1;\n"                           \
    "  mov.u64 deadline, %globaltimer; add.u64 deadline, deadline, 3000000000;\n"                  \
    "poll: ld.volatile.u32 flag, [state]; setp.ne.u32 done, flag, 0; @done ret;\n"                 \
    "  mov.u64 now, %globaltimer; setp.gt.u64 done, now, deadline; @!done bra poll;\n"             \
    "  st.volatile.u32 [state + 4], 1; ret; }"

static bool has_spin_started(const void *state)
{
    return ((const volatile struct spin_state *)state)->has_started;
}

static volatile struct spin_state *start_spinning(const char *ptx, cudaStream_t stream)
{
    struct spin_state *state = allocate_copy(PINNED, &(struct spin_state){0}, sizeof *state);
    launch_one_thread(load_ptx_kernel(ptx), stream, state);
    ck_assert(wait_until(has_spin_started, state));
    return state;
}

START_TEST(first_calls_do_not_wait_for_running_kernels_with_eager_loading)
{
    enum { ORDER = 1700, N = 100000 };
    const bool uses_cublas = _i % 2;
    setenv("CUDA_MODULE_LOADING", "EAGER", 1);
    handle_stream = create_test_stream();
    cublasHandle_t handle = get_shared_handle();
    double *a = allocate_doubles(DEVICE, ORDER * ORDER, 0), *x = allocate_doubles(DEVICE, N, 1),
           *y = allocate_doubles(DEVICE, N, 1), *c = allocate_doubles(DEVICE, N, 1), sum = 0;
    volatile struct spin_state *spin =
        start_spinning(SPIN_KERNEL("sm_75", ""), create_test_stream());
#define CALL(name, ...) OK(LIBRARY_FUNCTION(uses_cublas, name)(handle, __VA_ARGS__))
    CALL(cublasDaxpy_v2, N, &one, x, 1, y, 1);
    OK(cudaStreamSynchronize(handle_stream));
    /* cuBLAS itself synchronizes in some of these calls. */
    if (!uses_cublas) {
        CALL(cublasDsymv_v2, CUBLAS_FILL_MODE_LOWER, ORDER, &one, a, ORDER, x, 1, &one, y, 1);
        CALL(cublasDtrsv_v2, CUBLAS_FILL_MODE_LOWER, 0, CUBLAS_DIAG_UNIT, ORDER, a, ORDER, y, 1);
        CALL(cublasDgemm_v2, 0, 0, 20, 20, 20, &one, x, 20, x, 20, &one, c, 20);
        CALL(cublasDdot_v2, N, x, 1, y, 1, &sum);
        ck_assert_double_eq(sum, 2 * N);
    }
    ck_assert(!spin->has_timed_out);
    spin->is_released = 1;
    ck_assert_double_eq(read_double(y + N - 1), 2);
}
END_TEST

static bool has_dependent_launch(void)
{
    int major = 0;
    OK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    return major >= 9;
}

/* The spinning kernel allows its dependents to launch, and waits for a kernel in another stream. */
START_TEST(queued_call_does_not_starve_other_streams)
{
    enum { N = 5000000 };
    const bool uses_cublas = _i % 2;
    handle_stream = create_test_stream();
    cudaStream_t other_stream = create_test_stream();
    cublasHandle_t handle = get_shared_handle();
    float *x = allocate_floats(DEVICE, N, 1), *y = allocate_floats(DEVICE, N, 0);
    cudaKernel_t set_flag = load_ptx_kernel(
        ".version 7.0\n.target sm_75\n.address_size 64\n.entry kernel(.param .u64 pointer) {"
        "  .reg .u64 flag; ld.param.u64 flag, [pointer]; st.volatile.u32 [flag], 1; ret; }");
    CALL(cublasSaxpy_v2, N, &(float){1}, x, 1, y, 1);
    OK(cudaDeviceSynchronize());
    volatile struct spin_state *spin = start_spinning(
        has_dependent_launch() ? SPIN_KERNEL("sm_90", "griddepcontrol.launch_dependents;\n")
                               : SPIN_KERNEL("sm_75", ""),
        handle_stream);
    CALL(cublasSaxpy_v2, N, &(float){1}, x, 1, y, 1);
    usleep(20000);
    OK(cudaLaunchKernel(set_flag, (dim3){1, 1, 1}, (dim3){1024, 1, 1}, (void *[]){(void *)&spin}, 0,
                        other_stream));
    ck_assert_float_eq(read_float(y + N - 1), 2);
    ck_assert(!spin->has_timed_out);
}
END_TEST

static void *multiply_on_host_arrays(void *unused)
{
    static const int orders[] = {1500, 500, 100};
    fortran_dgemm *dgemm = get_shim_function("reblas/libreblas_blas.so", "dgemm_");
    for (const int *n = orders; n < orders + COUNT_OF(orders); ++n) {
        const int count = *n * *n;
        double *a = malloc(sizeof *a * count), *c = malloc(sizeof *c * count);
        for (int i = 0; i < count; ++i)
            a[i] = c[i] = 1;
        dgemm("N", "N", n, n, n, &one, a, n, a, n, &one, c, n);
        ck_assert(c[0] == *n + 1 && c[count - 1] == *n + 1);
        free(a);
        free(c);
    }
    return unused;
}

START_TEST(host_blas_does_not_wait_for_the_programs_kernel)
{
    setenv("REBLAS_ROUTE", "gpu", 1);
    if (_i)
        multiply_on_host_arrays(NULL);
    volatile struct spin_state *spin = start_spinning(SPIN_KERNEL("sm_75", ""), NULL);
    multiply_on_host_arrays(NULL);
    ck_assert(!spin->has_timed_out);
    spin->is_released = 1;
}
END_TEST

static _Atomic bool is_multiplying = true;

static void *multiply_until_stopped(void *unused)
{
    while (is_multiplying)
        multiply_on_host_arrays(NULL);
    return unused;
}

START_TEST(host_blas_survives_the_programs_traps_and_resets)
{
    pthread_t thread;
    setenv("REBLAS_ROUTE", "gpu", 1);
    multiply_on_host_arrays(NULL);
    OK(pthread_create(&thread, NULL, multiply_until_stopped, NULL));
    OK(cudaFree(NULL) || cudaDeviceReset());
    launch_one_thread(load_ptx_kernel(".version 7.8\n.target sm_75\n.address_size 64\n"
                                      ".entry kernel(.param .u64 pointer) { trap; }"),
                      NULL, NULL);
    ck_assert_int_ne(cudaDeviceSynchronize(), cudaSuccess);
    is_multiplying = false;
    OK(pthread_join(thread, NULL));
    multiply_on_host_arrays(NULL);
}
END_TEST

START_TEST(host_blas_leaves_a_capture_valid)
{
    const bool is_warm = _i & 1, uses_other_thread = _i & 2, is_blocking_stream = _i & 4;
    setenv("REBLAS_ROUTE", "gpu", 1);
    double *x = DOUBLES(DEVICE, 1);
    cudaStream_t stream;
    pthread_t thread;
    OK(cudaStreamCreateWithFlags(&stream, is_blocking_stream ? 0 : cudaStreamNonBlocking));
    if (is_warm)
        multiply_on_host_arrays(NULL);
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    if (uses_other_thread)
        OK(pthread_create(&thread, NULL, multiply_on_host_arrays, NULL) ||
           pthread_join(thread, NULL));
    else
        multiply_on_host_arrays(NULL);
    OK(cudaMemsetAsync(x, 0, sizeof *x, stream));
    OK(cudaGraphLaunch(end_capture(stream), stream));
    ck_assert_double_eq(read_double(x), 0);
}
END_TEST

SUITE(ON_GPU, REPEATED(stream_is_idle_after_a_host_result, 4),
      REPEATED(first_calls_do_not_wait_for_running_kernels_with_eager_loading, 2),
      REPEATED(queued_call_does_not_starve_other_streams, 2),
      REPEATED(host_blas_does_not_wait_for_the_programs_kernel, 2),
      TEST(host_blas_survives_the_programs_traps_and_resets),
      REPEATED(host_blas_leaves_a_capture_valid, 8))
