/* The native API on the CPU route, against the reference and Netlib's testers. */
#include "netlib.h"
#include "reference.h"
#include "suite.h"

#include <reblas.h>

#include <math.h>
#include <stdlib.h>

enum { PROBLEM_COUNT = 40 };

static void compare_with_reference(const struct entry *entry)
{
    const double epsilon = get_epsilon(entry->types->types[entry->routine->primary_operand]);
    const bool runs_on_cpu = epsilon < 1e-6 && entry->routine->level != LEVEL_LAPACK;
    for (int round = 0; round < PROBLEM_COUNT; ++round) {
        struct test_problem problem;
        struct guarded_buffers actual;
        problem_init(&problem, entry, 20);
        problem_fill(&problem);
        const cublasStatus_t status = problem_run(&problem, invoke_native, &actual);
        if (!runs_on_cpu && !has_gpu() && !entry->routine->is_empty(&problem.call)) {
            ck_assert_int_eq(status, REBLAS_NOT_INITIALIZED);
            ASSERT_CONTAINS(reblas_message(), "runs only on a GPU");
            problem_assert_unmodified(&problem, &actual);
        } else if (runs_on_cpu) {
            ck_assert_msg(!status, "%s in %s", reblas_message(), problem_describe(&problem));
        }
        if (runs_on_cpu && has_reference(entry->routine)) {
            struct guarded_buffers expected = compute_reference(&problem, NULL);
            problem_compare(&problem, &expected, &actual,
                            has_rounding_error(entry->routine) ? 20 * epsilon : 0);
            guarded_buffers_free(&expected);
        }
        guarded_buffers_free(&actual);
        problem_free(&problem);
    }
}

START_TEST(routine_agrees_with_the_reference)
{
    const struct routine *routine = &routines[_i];
    setenv("REBLAS_ROUTE", "cpu", 1);
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    seed_random(_i);
    for (const struct type_combination *combination = routine->type_combinations;
         combination < routine->type_combinations + routine->type_combination_count; ++combination)
        if (combination->types[routine->output_operand] != CUDA_R_32I || routine->level > 1)
            compare_with_reference(combination->entry);
}
END_TEST

START_TEST(special_values_match_cublas)
{
    const double zero = 0, with_nan[] = {NAN, 3, -9, 9, NAN}, huge[] = {3e200, 4e200};
    const float tiny[] = {3e-30F, 4e-30F};
    double scaled[] = {NAN, INFINITY, 1}, norm;
    float small_norm;
    int64_t index;
    OK(reblas_scal(NULL, REBLAS_R_64F, 3, &zero, scaled, 1));
    ck_assert(isnan(scaled[0]) && isnan(scaled[1]) && scaled[2] == 0);
    OK(reblas_iamax(NULL, REBLAS_R_64F, 5, with_nan, 1, &index));
    ck_assert_int_eq(index, 3);
    OK(reblas_iamin(NULL, REBLAS_R_64F, 5, with_nan, 1, &index));
    ck_assert_int_eq(index, 2);
    OK(reblas_iamin(NULL, REBLAS_R_64F, 2, with_nan, 4, &index));
    ck_assert_int_eq(index, 1);
    OK(reblas_nrm2(NULL, REBLAS_R_64F, 2, huge, 1, &norm));
    ck_assert_double_eq_tol(norm, 5e200, 1e186);
    OK(reblas_nrm2(NULL, REBLAS_R_32F, 2, tiny, 1, &small_norm));
    ck_assert_float_eq_tol(small_norm, 5e-30F, 1e-36F);
    OK(reblas_nrm2(NULL, REBLAS_R_64F, 2, (double[]){0, -INFINITY}, 1, &norm));
    ck_assert_double_infinite(norm);
    OK(reblas_nrm2(NULL, REBLAS_R_64F, 2, (double[]){NAN, INFINITY}, 1, &norm));
    ck_assert_double_nan(norm);
}
END_TEST

START_TEST(netlib_tester_passes) { run_netlib_tester(_i, "cpu"); }
END_TEST

SUITE(ON_HOST, REPEATED(routine_agrees_with_the_reference, ROUTINE_COUNT),
      TEST(special_values_match_cublas), REPEATED(netlib_tester_passes, NETLIB_TESTER_COUNT))
