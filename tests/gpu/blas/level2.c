/* Compares the built-in level-2 kernels with the long double reference, at sizes that span many
 * tiles. */
#include "reference.h"
#include "suite.h"

#include <stdlib.h>

enum {
    FIRST_ROUTINE = ROUTINE_gemv,
    LEVEL2_ROUTINE_COUNT = ROUTINE_hpr2 - ROUTINE_gemv + 1,
    CASE_COUNT = 5
};

static bool is_banded(const struct routine *routine) { return routine->name[1] == 'b'; }

static void choose_sizes(struct call *call, int iteration)
{
    const bool is_long = is_banded(call->routine) && iteration % 2;
    const int64_t n = is_long          ? get_random_between(1500, 2500)
                      : iteration == 0 ? get_random_between(1030, 1100)
                                       : get_random_between(1, 400);
    call->parameters[PARAMETER_N] = n;
    call->parameters[PARAMETER_M] = random_one_in(2) ? n : get_random_between(1, n + 100);
    for (enum parameter bandwidth = PARAMETER_K; bandwidth <= PARAMETER_KU; ++bandwidth)
        call->parameters[bandwidth] = get_random_between(0, is_long            ? 5
                                                            : random_one_in(2) ? 40
                                                                               : 300);
    const int matrix = call->routine->family == FAMILY_GER_SYR ? call->routine->output_operand
                                                               : call->routine->primary_operand;
    if (!call_get_spec(call, matrix)->is_vector)
        call->operands[matrix].ld_or_inc =
            call_get_footprint(call, matrix).height + get_random_between(0, 2);
}

static void compare_with_reference(struct test_problem *problem)
{
    problem_fill(problem);
    problem_set_memory(problem, DEVICE);
    check_against_reference(problem, invoke_native, 20);
}

START_TEST(routine_agrees_with_the_reference)
{
    const struct routine *routine = &routines[FIRST_ROUTINE + _i];
    setenv("REBLAS_ROUTE", "gpu", 1);
    seed_random(_i);
    for (int iteration = 0; iteration < CASE_COUNT * routine->type_combination_count; ++iteration) {
        const struct entry *entry = routine->type_combinations[iteration / CASE_COUNT].entry;
        struct test_problem problem;
        problem_init(&problem, entry, 1);
        choose_sizes(&problem.call,
                     iteration % CASE_COUNT +
                         (iteration / CASE_COUNT != _i % routine->type_combination_count));
        compare_with_reference(&problem);
    }
}
END_TEST

START_TEST(gbmv_scales_outputs_outside_a_rectangular_band)
{
    const struct routine *routine = &routines[ROUTINE_gbmv];
    setenv("REBLAS_ROUTE", "gpu", 1);
    seed_random(1);
    for (int iteration = 0; iteration < 8 * routine->type_combination_count; ++iteration) {
        struct test_problem problem;
        struct call *call = &problem.call;
        problem_init(&problem, routine->type_combinations[iteration / 8].entry, 1);
        const bool is_tall = call->parameters[PARAMETER_TRANSA] == CUBLAS_OP_N;
        call->parameters[is_tall ? PARAMETER_M : PARAMETER_N] = get_random_between(300, 1500);
        call->parameters[is_tall ? PARAMETER_N : PARAMETER_M] = get_random_between(1, 90);
        call->parameters[PARAMETER_KL] = get_random_between(0, iteration % 2 ? 200 : 9);
        call->parameters[PARAMETER_KU] = get_random_between(0, iteration % 2 ? 200 : 9);
        call->operands[routine->primary_operand].ld_or_inc =
            call_get_footprint(call, routine->primary_operand).height;
        compare_with_reference(&problem);
    }
}
END_TEST

/* The inner dimensions range below and above the threshold up to which one thread computes a whole
 * output element. */
START_TEST(long_output_with_small_inner_dimension_agrees_with_the_reference)
{
    const struct routine *routine = &routines[_i ? ROUTINE_gbmv : ROUTINE_gemv];
    setenv("REBLAS_ROUTE", "gpu", 1);
    seed_random(_i);
    for (int iteration = 0; iteration < 6 * routine->type_combination_count; ++iteration) {
        struct test_problem problem;
        struct call *call = &problem.call;
        problem_init(&problem, routine->type_combinations[iteration / 6].entry, 1);
        const bool is_tall = call->parameters[PARAMETER_TRANSA] == CUBLAS_OP_N;
        const int64_t output_count = !_i || is_tall ? get_random_between(4000, 7000) : 1000;
        call->parameters[is_tall ? PARAMETER_M : PARAMETER_N] = output_count;
        call->parameters[is_tall ? PARAMETER_N : PARAMETER_M] =
            get_random_between(1, iteration % 2 ? 120 : 20);
        call->parameters[is_tall ? PARAMETER_KL : PARAMETER_KU] =
            get_random_between(output_count * 3 / 4, output_count);
        call->parameters[is_tall ? PARAMETER_KU : PARAMETER_KL] = get_random_between(0, 40);
        call->operands[routine->primary_operand].ld_or_inc =
            call_get_footprint(call, routine->primary_operand).height;
        compare_with_reference(&problem);
    }
}
END_TEST

SUITE(ON_GPU_SHARED, REPEATED(routine_agrees_with_the_reference, LEVEL2_ROUTINE_COUNT),
      TEST(gbmv_scales_outputs_outside_a_rectangular_band),
      REPEATED(long_output_with_small_inner_dimension_agrees_with_the_reference, 2))
