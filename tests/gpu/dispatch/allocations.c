/* Makes each host and device allocation fail in turn. A call must then produce the correct result,
 * or return an error status with its outputs unmodified. */
#include "fault_injection.h"
#include "programs.h"
#include "reference.h"
#include "runtime.h"
#include "shim_functions.h"

#include <stdlib.h>

static const double one = 1;

/* The first pass fills the memory pools, so only the second pass is checked for leaks. */
static int fail_allocations_and_check_leaks(tested_operation *operation, void *context)
{
    const int failure_count = fail_each_allocation(operation, context),
              live_count = count_live_allocations();
    const int second_failure_count = fail_each_allocation(operation, context);
    ck_assert_int_le(count_live_allocations(), live_count);
    return failure_count + second_failure_count;
}

static void report_failure_count(int failure_count)
{
    ck_assert_int_gt(failure_count, 0);
    printf("%d allocations failed\n", failure_count);
}

struct checked_problem {
    struct test_problem problem;
    struct guarded_buffers expected;
    invoker *invoke;
};

static reblas_status try_problem(void *context)
{
    struct checked_problem *checked = context;
    struct test_problem *problem = &checked->problem;
    struct guarded_buffers actual;
    const cublasStatus_t status = problem_run(problem, checked->invoke, &actual);
    if (status == CUBLAS_STATUS_SUCCESS)
        problem_compare(problem, &checked->expected, &actual,
                        has_rounding_error(problem->call.routine) * 30 * get_epsilon(CUDA_R_64F));
    else
        problem_assert_unmodified(problem, &actual);
    ck_assert_msg(!status || status == CUBLAS_STATUS_ALLOC_FAILED, "%d in %s: %s", status,
                  problem_describe(problem), reblas_message());
    guarded_buffers_free(&actual);
    return status;
}

static const struct entry *find_double_entry(const struct routine *routine)
{
    for (const struct type_combination *combination = routine->type_combinations;
         combination < routine->type_combinations + routine->type_combination_count; ++combination)
        if (get_type_info(combination->types[routine->primary_operand])->real == CUDA_R_64F)
            return combination->entry;
    return NULL;
}

/* Returns whether cuBLAS and the reference agree on `problem`. If alpha or k is zero, cuBLAS
 * rejects some batches, and may or may not zero the imaginary part of a Hermitian diagonal. */
static bool has_unique_result(const struct test_problem *problem)
{
    const struct call *call = &problem->call;
    return call->routine->get_k(call) > 0 &&
           (call->routine->symmetry != SYMMETRY_HERMITIAN ||
            load_number(call->operands[0].type,
                        problem_get_element(problem, &problem->before, 0, 0, 0)) != 0);
}

START_TEST(every_routine_handles_allocation_failure)
{
    setenv("REBLAS_ROUTE", _i ? "gpu" : "auto", 1);
    problem_handle = get_shared_handle();
    seed_random(_i);
    int failure_count = 0;
    for (const struct routine *routine = routines; routine < routines + ROUTINE_COUNT; ++routine)
        for (int iteration = 0;
             has_reference(routine) && find_double_entry(routine) && iteration < 4; ++iteration) {
            struct checked_problem checked = {.invoke =
                                                  iteration % 2 ? invoke_native : invoke_reblas};
            problem_init(&checked.problem, find_double_entry(routine),
                         routine->level == 1   ? 30000
                         : routine->level == 2 ? 200
                                               : 40);
            checked.problem.has_finite_inputs = true;
            problem_fill(&checked.problem);
            iteration ? problem_randomize_memory(&checked.problem)
                      : problem_set_memory(&checked.problem, HOST);
            checked.expected = compute_reference(&checked.problem, NULL);
            if (has_unique_result(&checked.problem))
                failure_count += fail_each_allocation(try_problem, &checked);
            guarded_buffers_free(&checked.expected);
            problem_free(&checked.problem);
        }
    report_failure_count(failure_count);
}
END_TEST

/* Every element of A is 1. trmm and trsm use the lower triangle of A. */
enum { ORDER = 1500, ELEMENT_COUNT = ORDER * ORDER };
enum large_call { GEMM, TRSM, TRMM, BLAS_GEMM, LARGE_CALL_COUNT };

static double large_a[ELEMENT_COUNT], large_b[ELEMENT_COUNT];

static reblas_status run_large_call(enum large_call kind)
{
    const int n = ORDER;
    const double *a = large_a;
    double *b = large_b;
    if (kind == GEMM)
        return reblas_gemm(NULL, REBLAS_R_64F, 0, 0, n, n, n, &one, a, n, a, n, &one, b, n);
    if (kind == TRSM)
        return reblas_trsm(NULL, REBLAS_R_64F, 0, 0, 0, 0, n, n, &one, a, n, b, n);
    if (kind == TRMM)
        return reblas_trmm(NULL, REBLAS_R_64F, 0, 0, 0, 0, n, n, &one, a, n, b, n, b, n);
    fortran_dgemm *dgemm = get_shim_function("reblas/libreblas_blas.so", "dgemm_");
    dgemm("N", "N", &n, &n, &n, &one, a, &n, a, &n, &one, b, &n);
    return REBLAS_SUCCESS;
}

static reblas_status try_large_call(void *context)
{
    const enum large_call kind = *(int *)context;
    for (int i = 0; i < ELEMENT_COUNT; ++i)
        large_a[i] = large_b[i] = 1;
    const reblas_status status = run_large_call(kind);
    int mismatch_count = 0;
    for (int i = 0; i < ELEMENT_COUNT; ++i)
        mismatch_count += large_b[i] != (status         ? 1
                                         : kind == TRSM ? i % ORDER == 0
                                         : kind == TRMM ? i % ORDER + 1
                                                        : ORDER + 1);
    ck_assert_msg(mismatch_count == 0, "%d incorrect elements, with status %d: %s", mismatch_count,
                  status, reblas_message());
    return status;
}

START_TEST(tiled_calls_handle_allocation_failure)
{
    setenv("REBLAS_ROUTE", "gpu", 1);
    setenv("OPENBLAS_NUM_THREADS", "4", 1);
    report_failure_count(fail_each_allocation(try_large_call, &_i));
}
END_TEST

enum { N = 1 << 20 };

static reblas_status try_reduction(void *program)
{
    static double x[N];
    double sum = -1;
    for (int i = 0; i < N; ++i)
        x[i] = 2;
    const reblas_status status = RUN_VECTORS(NULL, program, N - 1, x + 1, &sum);
    ck_assert_double_eq(sum, status ? -1 : 4 * (N - 1));
    return status;
}

static reblas_status try_gemm_program(void *program)
{
    enum { DIMENSION = 200 };
    static double a[DIMENSION * DIMENSION], c[DIMENSION * DIMENSION];
    for (int i = 0; i < DIMENSION * DIMENSION; ++i)
        a[i] = c[i] = 1;
    const reblas_status status =
        reblas_program_gemm(NULL, program, 0, 0, DIMENSION, DIMENSION, DIMENSION, &one, a,
                            DIMENSION, 0, a, DIMENSION, 0, &one, c, DIMENSION, 0, 1, 0, NULL);
    for (int i = 0; i < DIMENSION * DIMENSION; i += DIMENSION - 1)
        ck_assert_double_eq(c[i], status ? 1 : -(DIMENSION + 1));
    return status;
}

START_TEST(user_programs_handle_allocation_failure)
{
    reblas_program reduction = build_for_test(set_test_expression(
        make_program(REBLAS_REDUCE, NULL, ARGUMENTS(IN(REBLAS_R_64F), OUT(REBLAS_R_64F))),
        REBLAS_TRANSFORM, "x * x"));
    reblas_program gemm = build_for_test(set_test_expression(
        make_program(REBLAS_PRODUCT, NULL,
                     ARGUMENTS(IN(REBLAS_R_64F), IN(REBLAS_R_64F), OUT(REBLAS_R_64F))),
        REBLAS_EPILOGUE, "-value"));
    report_failure_count(fail_each_allocation(try_reduction, reduction) +
                         fail_allocations_and_check_leaks(try_gemm_program, gemm));
}
END_TEST

/* If its release fails, a region stays resident and keeps its data. */
static reblas_status try_region(void *unused)
{
    (void)unused;
    double x[2] = {1, 2}, three = 3;
    reblas_status status = reblas_resident_declare(NULL, x, sizeof x, REBLAS_IN_OUT);
    if (status)
        return status;
    status = reblas_scal(NULL, REBLAS_R_64F, 2, &three, x, 1);
    for (int retry_count = 0; reblas_resident_release(NULL, x); ++retry_count)
        ck_assert_int_lt(retry_count, 10);
    ck_assert_double_eq(x[1], status ? 2 : 6);
    return status;
}

START_TEST(resident_region_handles_allocation_failure)
{
    report_failure_count(fail_allocations_and_check_leaks(try_region, NULL));
}
END_TEST

static reblas_status try_graph(void *x)
{
    cudaStream_t stream = create_test_stream();
    double *sum = DOUBLES(DEVICE, -1);
    OK(reblas_context_set_stream(NULL, stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    const reblas_status status = reblas_dot(NULL, REBLAS_R_64F, N, x, 1, x, 1, sum);
    cudaGraphExec_t executable = end_capture(stream);
    OK(cudaGraphLaunch(executable, stream));
    ck_assert_double_eq(read_double(sum), status ? -1 : N);
    OK(cudaGraphExecDestroy(executable) || cudaStreamDestroy(stream));
    return status;
}

START_TEST(captured_call_handles_allocation_failure)
{
    report_failure_count(fail_each_allocation(try_graph, allocate_doubles(DEVICE, N, 1)));
}
END_TEST

static reblas_status try_copies(void *device)
{
    static double uploaded[N], downloaded[N], value;
    value += 1;
    for (int i = 0; i < N; ++i)
        uploaded[i] = value;
    OK(cublasSetVector(N, sizeof value, uploaded, 1, device, 1));
    OK(cublasGetVector(N, sizeof value, device, 1, downloaded, 1));
    ck_assert(memcmp((char *)uploaded, (char *)downloaded, sizeof downloaded) == 0);
    return REBLAS_SUCCESS;
}

START_TEST(copies_succeed_despite_allocation_failure)
{
    get_shared_handle();
    report_failure_count(fail_each_allocation(try_copies, allocate_doubles(DEVICE, N, 0)));
}
END_TEST

SUITE(ON_GPU, REPEATED(every_routine_handles_allocation_failure, 2),
      REPEATED(tiled_calls_handle_allocation_failure, LARGE_CALL_COUNT),
      TEST(user_programs_handle_allocation_failure),
      TEST(resident_region_handles_allocation_failure),
      TEST(captured_call_handles_allocation_failure),
      TEST(copies_succeed_despite_allocation_failure))
