/* Compares calls that are large enough to be tiled with untiled cuBLAS calls. */
#include "runtime.h"
#include "suite.h"
#include "test_problem.h"

#include "backend/cublas.h"
#include "call/raw_arguments.h"

#include <cublasXt.h>
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>

static const enum routine_id tiled_routines[] = {
    ROUTINE_gemm,  ROUTINE_symm,  ROUTINE_hemm,  ROUTINE_syrk, ROUTINE_herk,
    ROUTINE_syr2k, ROUTINE_her2k, ROUTINE_syrkx, ROUTINE_trmm, ROUTINE_trsm};

static cublasXtHandle_t xt_handle;

static cublasStatus_t invoke_xt(const struct call *call)
{
    char name[64];
    raw_argument raw_arguments[MAX_ARGUMENTS] = {0};
    snprintf(name, sizeof name, "cublasXt%c%s", call->entry->name[strlen("cublas")],
             call->routine->name);
    for (int i = 0; i < call->entry->signature.count; ++i)
        raw_arguments[i] = get_raw_argument(call, &call->entry->signature.arguments[i]);
    return call_with_raw_arguments(dlsym(RTLD_DEFAULT, name), (cublasHandle_t)xt_handle,
                                   raw_arguments);
}

static cublasStatus_t invoke_in_place(const struct call *trmm)
{
    struct call call = *trmm;
    move_trmm_in_place(&call);
    return invoke_reblas(&call);
}

static void create_large_problem(struct test_problem *problem, const struct routine *routine)
{
    const struct type_combination *combination;
    do
        combination =
            &routine->type_combinations[get_random_between(0, routine->type_combination_count - 1)];
    while (get_type_size(combination->types[routine->primary_operand]) < 8);
    problem_init(problem, combination->entry, 1);
    struct call *call = &problem->call;
    const int64_t min_size = (int64_t)sqrt(13e6 / get_type_size(call_get_type(call)));
    for (enum parameter size = PARAMETER_M; size <= PARAMETER_K; ++size)
        call->parameters[size] = min_size + get_random_between(0, 99);
    for (int i = 0; i < routine->operand_count; ++i)
        call->operands[i].ld_or_inc = call_get_footprint(call, i).height + get_random_between(0, 1);
    problem->has_finite_inputs = true;
    problem_fill(problem);
    store_number(combination->types[0], problem_get_element(problem, &problem->before, 0, 0, 0),
                 2 - I);
}

START_TEST(tiled_call_agrees_with_cublas)
{
    const struct routine *routine = &routines[tiled_routines[_i]];
    struct test_problem problem;
    struct guarded_buffers expected, actual;
    setenv("REBLAS_ROUTE", "gpu", 1);
    problem_handle = get_shared_handle();
    if (!xt_handle)
        OK(cublasXtCreate(&xt_handle) || cublasXtDeviceSelect(xt_handle, 1, (int[]){0}));
    seed_random(_i);
    create_large_problem(&problem, routine);
    problem_set_memory(&problem, DEVICE);
    OK(problem_run(&problem, invoke_vendor, &expected));
    for (int iteration = 0; iteration < 4; ++iteration) {
        problem_set_memory(&problem, iteration == 1 ? PINNED : HOST);
        if (iteration >= 2)
            problem.memory[iteration == 2 ? routine->primary_operand : routine->output_operand] =
                DEVICE;
        OK(problem_run(&problem,
                       iteration % 2                 ? invoke_xt
                       : routine->id == ROUTINE_trmm ? invoke_in_place
                                                     : invoke_reblas,
                       &actual));
        problem_compare(&problem, &expected, &actual,
                        has_rounding_error(routine) ? 30 * get_epsilon(call_get_type(&problem.call))
                                                    : 0);
        guarded_buffers_free(&actual);
    }
    guarded_buffers_free(&expected);
    problem_free(&problem);
}
END_TEST

START_TEST(pinned_columns_may_be_over_2_gib_apart)
{
    enum { M = 1000, N = 4000, PITCH = (1 << 28) + 1 };
    const double one = 1;
    double *a, *b = allocate_doubles(HOST, 2L * N, 1), *c = calloc((size_t)M * N, sizeof *c);
    OK(cudaMallocHost((void **)&a, (PITCH + M) * sizeof *a));
    for (int i = 0; i < M; ++i)
        a[i] = a[PITCH + i] = i;
    OK(cublasDgemm(get_shared_handle(), 0, 0, M, N, 2, &one, a, PITCH, b, 2, &one, c, M));
    ck_assert_double_eq(c[M * N - 1], 2 * (M - 1));
    OK(cudaFreeHost(a));
    free(c);
}
END_TEST

/* The first call leaves NaN in the device memory that the second one reuses for C. */
START_TEST(host_output_is_not_read_with_a_negative_zero_beta)
{
    enum { K = 37 };
    const int n = _i ? 2000 : K;
    const size_t count = (size_t)n * n;
    cuComplex *a = calloc(count, sizeof *a), *c = calloc(count, sizeof *c);
    cuComplex *device_a = allocate_copy(DEVICE, a, count * sizeof *a);
    for (int is_checked = 0; is_checked < 2; ++is_checked)
        OK(cublasGemmEx(get_shared_handle(), 0, 0, n, n, K, &(cuComplex){is_checked ? 1 : NAN, 0},
                        device_a, CUDA_C_32F, n, device_a, CUDA_C_32F, n, &(cuComplex){0, -0.0F}, c,
                        CUDA_C_32F, n, CUBLAS_COMPUTE_32F_PEDANTIC, CUBLAS_GEMM_DEFAULT));
    for (size_t i = 0; i < count; ++i)
        if (c[i].x != 0 || c[i].y != 0)
            ck_abort_msg("element %zu is (%g, %g), expected 0", i, c[i].x, c[i].y);
    free(a);
    free(c);
}
END_TEST

START_TEST(xt_error_statuses_match_cublas)
{
    double a = 2, c = 0;
    cublasXtHandle_t handle;
    OK(cublasXtCreate(&handle));
#define CALL_GEMM(function, lda)                                                                   \
    function(handle, 0, 0, 1, 1, 1, &a, &a, lda, &a, 1, &(double){0}, &c, 1)
    ck_assert_int_eq(CALL_GEMM(cublasXtDgemm, 1), CALL_GEMM(VENDOR(cublasXtDgemm), 1));
    OK(cublasXtDeviceSelect(handle, 1, (int[]){0}));
    ck_assert_int_eq(CALL_GEMM(cublasXtDgemm, 0), CALL_GEMM(VENDOR(cublasXtDgemm), 0));
    OK(CALL_GEMM(cublasXtDgemm, 1));
    ck_assert_double_eq(c, 8);
    OK(cublasXtDestroy(handle));
}
END_TEST

SUITE(ON_GPU_SHARED, REPEATED(tiled_call_agrees_with_cublas, COUNT_OF(tiled_routines)),
      TEST(pinned_columns_may_be_over_2_gib_apart),
      REPEATED(host_output_is_not_read_with_a_negative_zero_beta, 2),
      TEST(xt_error_statuses_match_cublas))
