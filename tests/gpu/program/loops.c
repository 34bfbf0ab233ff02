/* Runs offloaded loops. */
#include "fragment_formats.h"

#include "commands.h"
#include "runtime.h"

#include <stdlib.h>

static reblas_program build_scaling_loop(int block_size)
{
    reblas_program loop = make_program(
        REBLAS_LOOP,
        DEVICE_FUNCTION "void f(long i, double p, const double *x, double *y, double *visits)"
                        "{ y[i] = p * x[i] + i; visits[i] += 1; }",
        ARGUMENTS(INDEX, PARAMETER(REBLAS_R_64F), ARRAY(REBLAS_IN, REBLAS_R_64F),
                  ARRAY(REBLAS_OUT, REBLAS_R_64F), ARRAY(REBLAS_IN_OUT, REBLAS_R_64F)));
    OK(reblas_loop_set_block_size(loop, block_size));
    return build_for_test(loop);
}

static const struct {
    int64_t n, bounds[3];
    int block_size;
} loops[] = {{1000, {0, 1000, 1}, 256},     {1000, {998, 3, -7}, 33},
             {1000, {5, 5, 1}, 256},        {1000, {5, 9, -1}, 256},
             {9, {8, -1, INT64_MIN}, 1024}, {700001, {1, 700000, 1}, 256},
             {700001, {700000, -1, -3}, 64}};

START_TEST(loop_visits_each_index_once_and_transfers_only_required_arrays)
{
    const enum memory kind = _i % 2;
    const int64_t n = loops[_i / 2].n, *bounds = loops[_i / 2].bounds, bytes = 8 * n;
    reset_arenas();
    double *y = allocate_doubles(kind, n, -1), *visits = allocate_doubles(kind, n, 10);
    int64_t transferred[4][2] = {{-1}};
    ASSERT_SUCCESS(reblas_loop_run(
        NULL, build_scaling_loop(loops[_i / 2].block_size), bounds,
        LIST(const void *, DOUBLES(kind, 3), allocate_doubles(kind, n, 2), y, visits),
        (int64_t[]){1, n, n, n}, *transferred));
    double *expected = allocate_doubles(HOST, 2 * n, -1), *actual = malloc(2 * bytes);
    int64_t trip_count = 0, mismatch_count = 0;
    for (int64_t i = bounds[0]; bounds[2] > 0 ? i < bounds[1] : i > bounds[1];
         i += bounds[2], ++trip_count)
        expected[i] = 6.0 + (double)i;
    copy_to_host_memory(actual, kind, y, bytes);
    copy_to_host_memory(actual + n, kind, visits, bytes);
    for (int64_t i = 0; i < n; ++i)
        mismatch_count += actual[i] != expected[i] || actual[n + i] != 10 + (expected[i] > 0);
    free(actual);
    ck_assert_int_eq(mismatch_count, 0);
    const int64_t bytes_per_array = kind == HOST && trip_count > 0 ? bytes : 0;
    const int64_t expected_transferred[4][2] = {{0, 0},
                                                {bytes_per_array, 0},
                                                {bytes_per_array, bytes_per_array},
                                                {bytes_per_array, bytes_per_array}};
    ck_assert(memcmp(transferred, expected_transferred, sizeof transferred) == 0);
}
END_TEST

START_TEST(input_is_never_copied_back)
{
    double x[2] = {1, 2}, y[2] = {0};
    reblas_program loop = build_for_test(make_program(
        REBLAS_LOOP,
        DEVICE_FUNCTION
        "void f(long i, const double *x, double *y) { y[i] = x[i]; ((double *)x)[i] = 9; }",
        ARGUMENTS(INDEX, ARRAY(REBLAS_IN, REBLAS_R_64F), ARRAY(REBLAS_OUT, REBLAS_R_64F))));
    ASSERT_SUCCESS(reblas_loop_run(NULL, loop, (int64_t[]){0, 2, 1}, LIST(const void *, x, y),
                                   (int64_t[]){2, 2}, NULL));
    ck_assert(x[1] == 2 && y[1] == 2);
}
END_TEST

START_TEST(stencil_examples_agree_with_their_host_loops)
{
    ASSERT_CONTAINS(RUN_CHECKED("\"$BUILD/examples/%s\"", _i ? "stencil_fortran" : "stencil"),
                    "0 points differ");
}
END_TEST

START_TEST(plan_of_version_1_runs)
{
    ck_assert_str_eq(RUN_CHECKED(CLIENT("plan_runner") CLIENT("plan-version-1.json")),
                     "0 21 0 41 0 61 ");
}
END_TEST

START_TEST(saved_plan_runs_in_a_new_process)
{
    reblas_program loop =
        make_program(REBLAS_LOOP, NULL,
                     ARGUMENTS(INDEX, PARAMETER(REBLAS_R_64F), ARRAY(REBLAS_IN, REBLAS_R_64F),
                               ARRAY(REBLAS_OUT, REBLAS_R_64F)));
    if (_i == 0) {
        set_test_expression(loop, REBLAS_BODY, "y[i] = p * x[i]");
    } else {
        add_test_fragment(loop, make_fragment_in_format(NVRTC_LTO_IR,
                                                        DEVICE_FUNCTION
                                                        "void g(long i, double p, const double *x, "
                                                        "double *y) { y[i] = p * x[i]; }",
                                                        75));
        OK(reblas_program_set_function(loop, REBLAS_BODY, "g"));
    }
    OK(reblas_loop_set_bounds(loop, 1, 4, 1));
    ASSERT_SUCCESS(reblas_loop_save(loop, get_scratch_path("my plan.json")));
    ck_assert_str_eq(
        RUN_CHECKED("rm -rf cache 'user code'; " CLIENT("plan_runner") "'my plan.json'"),
        "0 20 30 40 0 0 ");
}
END_TEST

SUITE(ON_GPU_SHARED,
      REPEATED(loop_visits_each_index_once_and_transfers_only_required_arrays, 2 * COUNT_OF(loops)),
      TEST(input_is_never_copied_back), REPEATED(stencil_examples_agree_with_their_host_loops, 2),
      TEST(plan_of_version_1_runs), REPEATED(saved_plan_runs_in_a_new_process, 2))
