/* Numerical properties of levels 2 and 3: backward stability, bitwise reproducibility and forward
 * progress. */
#include "programs.h"

#include "numbers.h"
#include "runtime.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define F64 REBLAS_R_64F

/* The condition number of a random triangular matrix grows exponentially with its order. Inverting
 * the diagonal blocks would give a residual far above the asserted bound. */
START_TEST(solve_has_the_backward_error_of_substitution)
{
    enum { N = 300 };
    static double a[N][N], exact_solution[N], b[N], x[N];
    const int upper = _i % 2, transposed = _i / 2 % 2;
    seed_random(_i);
    for (int j = 0; j < N; ++j) {
        exact_solution[j] = get_random_real();
        for (int i = 0; i < N; ++i)
            a[j][i] = i == j || (i < j) == upper ? get_random_real() : 0;
    }
    for (int i = 0; i < N; ++i) {
        b[i] = 0;
        for (int j = 0; j < N; ++j)
            b[i] += (transposed ? a[i][j] : a[j][i]) * exact_solution[j];
    }
    double *solution = allocate_copy(DEVICE, b, sizeof b), max_error = 0;
    const double *triangle = allocate_copy(DEVICE, a, sizeof a);
    /* With side == right, the right-hand side is a row. */
    const int side = _i / 8;
    ASSERT_SUCCESS(_i < 4 ? reblas_trsv(NULL, F64, upper, transposed, REBLAS_NON_UNIT, N, triangle,
                                        N, solution, 1)
                          : reblas_trsm(NULL, F64, side, upper, transposed ^ side, REBLAS_NON_UNIT,
                                        side ? 1 : N, side ? N : 1, &(double){1}, triangle, N,
                                        solution, side ? 1 : N));
    copy_to_host_memory(x, DEVICE, solution, sizeof x);
    for (int i = 0; i < N; ++i) {
        long double residual = b[i], magnitude = 0;
        for (int j = 0; j < N; ++j) {
            const long double term = (long double)(transposed ? a[i][j] : a[j][i]) * x[j];
            residual -= term;
            magnitude += fabsl(term);
        }
        ck_assert_ldouble_le(fabsl(residual), 8 * DBL_EPSILON * magnitude);
        max_error = fmax(max_error, fabs(x[i] - exact_solution[i]));
    }
    ck_assert_msg(max_error > 1, "the matrix is not ill-conditioned");
}
END_TEST

START_TEST(solve_accepts_diagonals_without_a_normal_reciprocal)
{
    float *x = FLOATS(DEVICE, 0x3p-140F, 0x1p127F + 0x1p126F);
    ASSERT_SUCCESS(reblas_tpsv(NULL, REBLAS_R_32F, REBLAS_LOWER, REBLAS_OP_N, REBLAS_NON_UNIT, 2,
                               FLOATS(DEVICE, 0x1p-140F, 0, 0x3p126F), x, 1));
    ck_assert(read_float(x) == 3 && read_float(x + 1) == 1);
}
END_TEST

/* The trsv and trsm kernels mark an unsolved element with the NaN that has all bits set, so that
 * NaN is tested as an input too. */
START_TEST(special_values_propagate_only_to_dependent_elements)
{
    enum { N = 700, SPECIAL_INDEX = 333 };
    static double values[N];
    for (int i = 0; i < N; ++i)
        values[i] = i == SPECIAL_INDEX ? INFINITY : 0;
    if (_i % 2)
        memset(&values[SPECIAL_INDEX], 0xff, sizeof *values);
    reset_arenas();
    double *a = allocate_doubles(DEVICE, (int64_t)N * N, 1),
           *x = allocate_copy(DEVICE, values, sizeof values);
    ASSERT_SUCCESS(
        _i / 2 == 0
            ? reblas_trsv(NULL, F64, REBLAS_LOWER, REBLAS_OP_N, REBLAS_NON_UNIT, N, a, N, x, 1)
        : _i / 2 == 1
            ? reblas_trmv(NULL, F64, REBLAS_LOWER, REBLAS_OP_N, REBLAS_NON_UNIT, N, a, N, x, 1)
        : _i / 2 == 2
            ? reblas_tbmv(NULL, F64, REBLAS_UPPER, REBLAS_OP_T, REBLAS_NON_UNIT, N, 2, a, 3, x, 1)
            : reblas_tbsv(NULL, F64, REBLAS_LOWER, REBLAS_OP_N, REBLAS_NON_UNIT, N, 0, a, 1, x, 1));
    copy_to_host_memory(values, DEVICE, x, sizeof values);
    const int last = _i / 2 < 2 ? N - 1 : _i / 2 == 2 ? SPECIAL_INDEX + 2 : SPECIAL_INDEX;
    for (int i = 0; i < N; ++i)
        ck_assert_int_eq(!isfinite(values[i]), i >= SPECIAL_INDEX && i <= last);
}
END_TEST

START_TEST(beta_of_one_keeps_a_complex_infinity)
{
    double *y = DOUBLES(DEVICE, INFINITY, 5);
    ASSERT_SUCCESS(reblas_gemv(NULL, REBLAS_C_64F, REBLAS_OP_N, 1, 1, DOUBLES(HOST, _i, 0),
                               DOUBLES(DEVICE, 1, 0), 1, DOUBLES(DEVICE, 1, 1), 1,
                               DOUBLES(HOST, 1, 0), y, 1));
    ck_assert(read_double(y) == INFINITY && read_double(y + 1) == 5 + _i);
}
END_TEST

enum { ORDER = 2000 };

static double *matrix, *input_vector;

/* Runs each kernel whose thread blocks cooperate, on inputs that incur rounding error. */
static void run_call_sequence(cudaStream_t stream, double *x)
{
    const double one = 1, zero = 0;
    ASSERT_SUCCESS(
        reblas_context_set_stream(NULL, stream) ||
        reblas_symv(NULL, F64, REBLAS_LOWER, ORDER, &one, matrix, ORDER, input_vector, 1, &zero, x,
                    1) ||
        reblas_tpmv(NULL, F64, REBLAS_UPPER, REBLAS_OP_T, REBLAS_UNIT, ORDER, matrix, x, 1) ||
        reblas_tbmv(NULL, F64, REBLAS_LOWER, REBLAS_OP_N, REBLAS_UNIT, ORDER, 50, matrix, 51, x,
                    1) ||
        reblas_trsv(NULL, F64, REBLAS_UPPER, REBLAS_OP_N, REBLAS_UNIT, ORDER, matrix, ORDER, x,
                    1) ||
        reblas_trsm(NULL, F64, REBLAS_LEFT, REBLAS_UPPER, REBLAS_OP_N, REBLAS_UNIT, 100, 20, &one,
                    matrix, ORDER, x, 100) ||
        reblas_trmm(NULL, F64, REBLAS_RIGHT, REBLAS_LOWER, REBLAS_OP_N, REBLAS_UNIT, 40, 50, &one,
                    matrix, ORDER, x, 40, x, 40) ||
        reblas_gemm_strided_batched(NULL, F64, REBLAS_OP_N, REBLAS_OP_T, 5, 4, 7, &one, matrix, 5,
                                    35, matrix, 4, 28, &one, x, 5, 20, 100) ||
        reblas_syrk(NULL, F64, REBLAS_LOWER, REBLAS_OP_T, 9, 100000, &one, matrix, 100000, &one, x,
                    9) ||
        reblas_context_set_stream(NULL, NULL));
}

static void prepare_call_sequence(double *first_result)
{
    double *values = malloc(sizeof *values * ORDER * ORDER);
    reset_arenas();
    seed_random(1);
    for (int i = 0; i < ORDER * ORDER; ++i)
        values[i] = get_random_real() / 64;
    matrix = allocate_copy(DEVICE, values, sizeof *values * ORDER * ORDER);
    input_vector = allocate_copy(DEVICE, values, sizeof *values * ORDER);
    free(values);
    double *x = allocate_doubles(DEVICE, ORDER, 0);
    run_call_sequence(NULL, x);
    copy_to_host_memory(first_result, DEVICE, x, sizeof *x * ORDER);
    ck_assert(isnormal(first_result[0]));
}

START_TEST(streams_and_graphs_give_bitwise_equal_results)
{
    enum { STREAM_COUNT = 4 };
    double first[ORDER], repeated[ORDER], *results[STREAM_COUNT];
    cudaStream_t streams[STREAM_COUNT];
    prepare_call_sequence(first);
    for (int s = 0; s < STREAM_COUNT; ++s) {
        streams[s] = create_test_stream();
        results[s] = allocate_doubles(DEVICE, ORDER, 0);
    }
    OK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
    run_call_sequence(streams[0], results[0]);
    cudaGraphExec_t executable = end_capture(streams[0]);
    for (int iteration = 0; iteration < 20; ++iteration) {
        OK(cudaGraphLaunch(executable, streams[0]));
        for (int s = 1; s < STREAM_COUNT; ++s)
            run_call_sequence(streams[s], results[s]);
        for (int s = 0; s < STREAM_COUNT; ++s) {
            copy_to_host_memory(repeated, DEVICE, results[s], sizeof repeated);
            ck_assert_mem_eq(repeated, first, sizeof first);
        }
    }
}
END_TEST

/* Spinning thread blocks occupy all but two SMs until the call sequence completes. */
START_TEST(calls_complete_while_another_stream_occupies_most_sms)
{
    double first[ORDER], repeated[ORDER];
    struct cudaDeviceProp gpu;
    OK(cudaGetDeviceProperties(&gpu, 0));
    prepare_call_sequence(first);
    reblas_program spin_program = build_for_test(make_program(
        REBLAS_LOOP,
        "#include <reblas_device.cuh>\n" DEVICE_FUNCTION "void f(long i, unsigned long address) {"
        "  volatile int *flags = (int *)address;"
        "  const auto start = reblas::ptx::global_timer();"
        "  if (threadIdx.x == 0 && reblas::ptx::sm_id() >= 2) while (!flags[0] && !flags[1]) {"
        "    __nanosleep(10000); if (reblas::ptx::global_timer() - start > 4e9) flags[1] = 1; }"
        "  __syncthreads(); }",
        ARGUMENTS(INDEX, PARAMETER(REBLAS_R_64U))));
    const int64_t threads =
        (int64_t)gpu.multiProcessorCount * gpu.maxThreadsPerMultiProcessor * 3 / 2;
    int *flags = allocate_copy(DEVICE, (int[]){0, 0}, 2 * sizeof *flags), final_flags[2];
    double *x = allocate_doubles(DEVICE, ORDER, 0);
    cudaStream_t stream = create_test_stream();
    run_call_sequence(stream, x);
    OK(cudaDeviceSynchronize());
    ASSERT_SUCCESS(reblas_context_set_stream(NULL, create_test_stream()) ||
                   reblas_loop_run(NULL, spin_program, (int64_t[]){0, threads, 1},
                                   LIST(const void *, &flags), NULL, NULL));
    run_call_sequence(stream, x);
    OK(cudaMemcpyAsync(flags, &(int){1}, sizeof *flags, cudaMemcpyDefault, stream));
    copy_to_host_memory(final_flags, DEVICE, flags, sizeof final_flags);
    copy_to_host_memory(repeated, DEVICE, x, sizeof repeated);
    ck_assert_msg(!final_flags[1], "the calls did not complete before the spin kernel timed out");
    ck_assert_mem_eq(repeated, first, sizeof first);
}
END_TEST

SUITE(ON_GPU_SHARED, REPEATED(solve_has_the_backward_error_of_substitution, 12),
      TEST(solve_accepts_diagonals_without_a_normal_reciprocal),
      REPEATED(special_values_propagate_only_to_dependent_elements, 8),
      REPEATED(beta_of_one_keeps_a_complex_infinity, 2),
      TEST(streams_and_graphs_give_bitwise_equal_results),
      TEST(calls_complete_while_another_stream_occupies_most_sms))
