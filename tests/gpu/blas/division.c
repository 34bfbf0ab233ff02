/* Division in the solvers is exact where the quotient is representable, at any scale. */
#include "reference.h"
#include "suite.h"

#include <math.h>
#include <stdlib.h>

static const cudaDataType_t types[] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};

static const struct {
    enum routine_id id;
    int max_order;
} solvers[] = {{ROUTINE_trsv, 400},
               {ROUTINE_tpsv, 100},
               {ROUTINE_tbsv, 400},
               {ROUTINE_trsm, 110},
               {ROUTINE_trsm_batched, 32}};

static number get_random_integer(int limit)
{
    return (double)get_random_between(-limit, limit) +
           (double)get_random_between(-limit, limit) * I;
}

/* The real part is odd, so most divisors have no exact reciprocal. Half of the divisors have a zero
 * imaginary part. */
static number get_random_divisor(void)
{
    return (double)(2 * get_random_between(-30, 30) + 1) +
           (double)(random_one_in(2) * get_random_between(-9, 9)) * I;
}

/* Returns the storage offset of element (i, j), or -1 outside the triangle or band. */
static int64_t get_triangle_offset(const struct call *call, int64_t order, int64_t i, int64_t j)
{
    const bool is_upper = call->parameters[PARAMETER_UPLO] == CUBLAS_FILL_MODE_UPPER;
    const int64_t ld = call->operands[call->routine->primary_operand].ld_or_inc,
                  k = call->parameters[PARAMETER_K];
    if (is_upper ? i > j : i < j)
        return -1;
    if (call->routine->id == ROUTINE_tpsv)
        return is_upper ? i + j * (j + 1) / 2 : i + j * (2 * order - j - 1) / 2;
    if (call->routine->id == ROUTINE_tbsv)
        return llabs(i - j) > k ? -1 : (is_upper ? k : 0) + i - j + j * ld;
    return i + j * ld;
}

/* Fills one batch entry with integer matrices A and X, multiplied by the scales. Stores B = op(A) X
 * in the right-hand-side operand, and X in `solution`. */
static void create_system(struct test_problem *problem, struct guarded_buffers *solution,
                          int64_t batch_index, long double matrix_scale, long double solution_scale)
{
    const struct call *call = &problem->call;
    const int a = call->routine->primary_operand, b = a + 1;
    const cudaDataType_t type = call_get_type(call);
    const bool is_level2 = call->routine->level == 2, is_right = call->parameters[PARAMETER_SIDE];
    const int64_t m = call->parameters[PARAMETER_M], n = call->parameters[PARAMETER_N],
                  rhs_stride = call->operands[b].ld_or_inc;
    const int64_t order = is_level2 || is_right ? n : m, nrhs = is_level2 ? 1 : is_right ? m : n;
    const int64_t transpose = call->parameters[PARAMETER_TRANSA];
    number *matrix = calloc(order * order, sizeof *matrix), *x = calloc(order, sizeof *x);
    for (int64_t j = 0; j < order; ++j)
        for (int64_t i = 0; i < order; ++i) {
            const int64_t offset = get_triangle_offset(call, order, i, j);
            if (offset < 0)
                continue;
            void *element = problem_get_element(problem, &problem->before, a, batch_index, offset);
            store_number(type, element,
                         matrix_scale * (i == j ? get_random_divisor() : get_random_integer(3)));
            const number value = load_number(type, element);
            matrix[!transpose != is_right ? i * order + j : j * order + i] =
                transpose == CUBLAS_OP_C ? conjl(value) : value;
        }
    for (int64_t column = 0; column < nrhs; ++column) {
        for (int64_t i = 0; i < order; ++i) {
            const number value = solution_scale * get_random_integer(9);
            x[i] = type_is_complex(type) ? value : creall(value);
        }
        for (int64_t i = 0; i < order; ++i) {
            number sum = 0;
            for (int64_t j = 0; j < order; ++j)
                sum += matrix[i * order + j] * x[j];
            const int64_t offset =
                is_level2  ? (rhs_stride < 0 ? (i + 1 - order) * rhs_stride : i * rhs_stride)
                : is_right ? column + i * rhs_stride
                           : i + column * rhs_stride;
            store_number(
                type, problem_get_element(problem, &problem->before, b, batch_index, offset), sum);
            store_number(type, problem_get_element(problem, solution, b, batch_index, offset),
                         x[i]);
        }
    }
    free(matrix);
    free(x);
}

static void assert_exact_solve(const struct routine *routine, cudaDataType_t type, int max_order,
                               long double matrix_scale, long double solution_scale,
                               invoker *invoke)
{
    struct test_problem problem;
    struct guarded_buffers actual;
    do
        problem_init(&problem, find_type_combination(routine, type)->entry, max_order);
    while (routine->is_empty(&problem.call));
    problem.call.parameters[PARAMETER_DIAG] = CUBLAS_DIAG_NON_UNIT;
    problem_fill(&problem);
    struct guarded_buffers expected = copy_initial_buffers(&problem);
    if (routine->level == 3)
        store_number(type, problem_get_element(&problem, &problem.before, 0, 0, 0), 1);
    for (int64_t batch_index = 0;
         batch_index < call_get_array_count(&problem.call, routine->primary_operand); ++batch_index)
        create_system(&problem, &expected, batch_index, matrix_scale, solution_scale);
    problem_set_memory(&problem, DEVICE);
    OK(problem_run(&problem, invoke, &actual));
    problem_compare(&problem, &expected, &actual, 0);
    guarded_buffers_free(&expected);
    guarded_buffers_free(&actual);
    problem_free(&problem);
}

START_TEST(integer_solution_is_exact_at_any_scale)
{
    const cudaDataType_t type = types[_i % COUNT_OF(types)];
    const int solver = _i / COUNT_OF(types);
    const long double subnormal = get_subnormal_scale(type);
    const long double large = get_type_info(type)->real == CUDA_R_64F ? 0x1p1010L : 0x1p114L;
    const long double scales[][2] = {
        {1, 1},         {subnormal, 1},     {large, 1},        {1, large},
        {1, subnormal}, {large, 1 / large}, {1 / large, large}};
    setenv("REBLAS_ROUTE", "gpu", 1);
    problem_handle = get_shared_handle();
    seed_random(_i);
    for (int iteration = 0; iteration < 4 * COUNT_OF(scales); ++iteration) {
        const long double *scale = scales[iteration % COUNT_OF(scales)];
        assert_exact_solve(&routines[solvers[solver].id], type, solvers[solver].max_order, scale[0],
                           scale[1], invoke_reblas);
    }
}
END_TEST

START_TEST(integer_solution_is_exact_in_cublas_too)
{
    problem_handle = get_shared_handle();
    seed_random(_i);
    assert_exact_solve(&routines[ROUTINE_trsm], CUDA_R_64F, 100, 1, 1, invoke_vendor);
}
END_TEST

/* Runs getrf or matinv on one matrix with random elements and two equal rows. */
static int get_info_for_equal_rows(const struct routine *routine, cudaDataType_t type, int order)
{
    struct test_problem problem;
    struct guarded_buffers actual;
    struct call *call = &problem.call;
    const int infos = routine->output_operand;
    problem_init(&problem, find_type_combination(routine, type)->entry, 1);
    call->parameters[PARAMETER_N] = order;
    call->parameters[PARAMETER_BATCH] = 1;
    for (int i = 0; i < routine->operand_count; ++i)
        call->operands[i].ld_or_inc = call_get_spec(call, i)->is_vector ? 1 : order;
    problem_fill(&problem);
    const int64_t source = get_random_between(0, order - 1);
    const int64_t target = (source + get_random_between(1, order - 1)) % order;
    for (int64_t j = 0; j < order; ++j) {
        for (int64_t i = 0; i < order; ++i)
            store_number(type, problem_get_element(&problem, &problem.before, 0, 0, i + j * order),
                         100 * (get_random_real() + get_random_real() * I));
        memcpy(problem_get_element(&problem, &problem.before, 0, 0, target + j * order),
               problem_get_element(&problem, &problem.before, 0, 0, source + j * order),
               get_type_size(type));
    }
    problem_set_memory(&problem, DEVICE);
    OK(problem_run(&problem, invoke_reblas, &actual));
    const int info = *(int *)problem_get_element(&problem, &actual, infos, 0, 0);
    guarded_buffers_free(&actual);
    problem_free(&problem);
    return info;
}

/* The duplicate of the pivot row becomes zero and is the last pivot, so info equals the order. */
START_TEST(matrix_with_two_equal_rows_is_singular)
{
    problem_handle = get_shared_handle();
    seed_random(_i);
    for (int iteration = 0; iteration < 10; ++iteration)
        for (int order = 2; order <= 32; ++order)
            ck_assert_int_eq(get_info_for_equal_rows(
                                 &routines[_i / 4 ? ROUTINE_matinv_batched : ROUTINE_getrf_batched],
                                 types[_i % 4], order),
                             order);
}
END_TEST

START_TEST(constant_complex_matrix_is_singular)
{
    void *a = DOUBLES(DEVICE, 31, 0, 31, 0, 31, 0, 31, 0);
    int results[3] = {0}, *pivots = allocate_copy(DEVICE, results, sizeof results);
    cublasHandle_t handle = get_shared_handle();
    OK(LIBRARY_FUNCTION(_i, cublasZgetrfBatched)(
        handle, 2, allocate_copy(DEVICE, (void *)&a, sizeof a), 2, pivots, pivots + 2, 1));
    copy_to_host_memory(results, DEVICE, pivots, sizeof results);
    ck_assert_int_eq(results[2], 2);
}
END_TEST

SUITE(ON_GPU_SHARED,
      REPEATED(integer_solution_is_exact_at_any_scale, COUNT_OF(solvers) * COUNT_OF(types)),
      REPEATED(integer_solution_is_exact_in_cublas_too, 4),
      REPEATED(matrix_with_two_equal_rows_is_singular, 2 * COUNT_OF(types)),
      REPEATED(constant_complex_matrix_is_singular, 2))
