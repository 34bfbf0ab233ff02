/* Compares every routine on the GPU with cuBLAS, with each operand in any memory kind. */
#include "differential.h"

#include "call/check.h"
#include "reference.h"
#include "suite.h"

#include <stdlib.h>
#include <unistd.h>

START_TEST(routine_agrees_with_cublas)
{
    setenv("REBLAS_ROUTE", "gpu", 1);
    compare_with_cublas(&routines[_i], 12, 31, false);
    compare_with_cublas(&routines[_i], 4, 31, true);
    if (routines[_i].level > 1 && routines[_i].family != FAMILY_OTHER)
        compare_with_cublas(&routines[_i], 1, routines[_i].level == 2 ? 400 : 70, false);
}
END_TEST

/* Compares with the reference, because every unreferenced element is NaN, which cuBLAS often
 * propagates. */
START_TEST(zero_alpha_does_not_read_host_arrays)
{
    const struct routine *routine = &routines[_i];
    problem_handle = get_shared_handle();
    seed_random(_i);
    for (int iteration = 0, compared_count = 0;
         has_reference(routine) && iteration < 60 && compared_count < 6; ++iteration) {
        struct test_problem problem;
        problem_init(&problem,
                     routine->type_combinations[iteration % routine->type_combination_count].entry,
                     20);
        problem_fill(&problem);
        if (call_is_scalar(&problem.call, 0) &&
            load_number(problem.call.operands[0].type,
                        problem_get_element(&problem, &problem.before, 0, 0, 0)) == 0) {
            struct guarded_buffers expected = compute_reference(&problem, NULL), actual;
            ck_assert_msg(!problem_run(&problem, invoke_reblas, &actual), "%s",
                          problem_describe(&problem));
            problem_compare(&problem, &expected, &actual, 0);
            guarded_buffers_free(&expected);
            guarded_buffers_free(&actual);
            ++compared_count;
        }
        problem_free(&problem);
    }
}
END_TEST

static bool invalidate_argument(struct call *call, const struct argument *argument)
{
    if (argument->kind == ARGUMENT_VALUE && argument->index <= PARAMETER_DIAG)
        call->parameters[argument->index] = argument->index <= PARAMETER_BATCH ? -1 : 7;
    else if (argument->kind == ARGUMENT_INCREMENT)
        call->operands[argument->index].ld_or_inc = 0;
    else if (argument->kind == ARGUMENT_LEADING)
        call->operands[argument->index].ld_or_inc =
            call_get_footprint(call, argument->index).height - 1;
    else
        return false;
    return true;
}

static void compare_statuses(const struct entry *entry, const struct argument *argument)
{
    struct test_problem problem;
    bool is_empty;
    do {
        problem_init(&problem, entry, 9);
        is_empty = entry->routine->is_empty(&problem.call);
        for (int i = 0; i < entry->routine->operand_count; ++i)
            is_empty |= call_get_footprint(&problem.call, i).height < 1 ||
                        call_get_footprint(&problem.call, i).columns < 1;
    } while (is_empty);
    problem_fill(&problem);
    cublasStatus_t statuses[3];
    for (int run = 0; run < COUNT_OF(statuses) && invalidate_argument(&problem.call, argument);
         ++run) {
        struct guarded_buffers after;
        problem_set_memory(&problem, run < 2 ? DEVICE : HOST);
        statuses[run] = problem_run(&problem, run == 0 ? invoke_vendor : invoke_reblas, &after);
        /* cuBLAS accepts a few invalid arguments. A call on host arrays cannot be forwarded to
         * cuBLAS, so reblas rejects those arguments. */
        const bool is_rejected_by_reblas = run == 2 && get_first_invalid_argument(&problem.call);
        ck_assert_msg(statuses[run] ==
                          (is_rejected_by_reblas ? CUBLAS_STATUS_INVALID_VALUE : statuses[0]),
                      "status = %d, expected %d, for %s in %s", statuses[run], statuses[0],
                      argument->name, problem_describe(&problem));
        if (statuses[run] != CUBLAS_STATUS_SUCCESS)
            problem_assert_unmodified(&problem, &after);
        guarded_buffers_free(&after);
    }
    problem_free(&problem);
}

static int saved_descriptors[2];

/* Both libraries print a line for each invalid argument. */
static void discard_stdout_and_stderr(void)
{
    FILE *null_device = fopen("/dev/null", "we");
    for (int i = 0; i < 2; ++i) {
        saved_descriptors[i] = saved_descriptors[i] ? saved_descriptors[i] : dup(1 + i);
        dup2(fileno(null_device), 1 + i);
    }
    fclose(null_device);
}

START_TEST(invalid_argument_status_matches_cublas)
{
    problem_handle = get_shared_handle();
    seed_random(_i);
    discard_stdout_and_stderr();
    for (const struct entry *entry = entries; entry < entries + ENTRY_COUNT; ++entry)
        for (int i = 0; entry->routine == &routines[_i] && i < entry->signature.count; ++i)
            compare_statuses(entry, &entry->signature.arguments[i]);
}
END_TEST

START_TEST(null_handle_and_null_scalar_are_rejected)
{
    fflush(stdout);
    for (int i = 0; i < 2 && saved_descriptors[i]; ++i)
        dup2(saved_descriptors[i], 1 + i);
    double *x = DOUBLES(DEVICE, 1), one = 1;
    ck_assert_int_eq(cublasDaxpy(NULL, 1, &one, x, 1, x, 1), CUBLAS_STATUS_NOT_INITIALIZED);
    ck_assert_int_eq(cublasDgemm(get_shared_handle(), 0, 0, 1, 1, 1, NULL, x, 1, x, 1, &one, x, 1),
                     CUBLAS_STATUS_INVALID_VALUE);
    ck_assert_int_eq(cublasDasum(get_shared_handle(), 1, x, 1, NULL), CUBLAS_STATUS_INVALID_VALUE);
    OK(cublasDaxpy(get_shared_handle(), 0, NULL, NULL, 1, NULL, 1));
    ck_assert_int_eq(cublasDgemm(get_shared_handle(), 0, 0, 1, 1, 1, NULL, x, 0, x, 1, x, x, 1),
                     CUBLAS_STATUS_INVALID_VALUE);
}
END_TEST

START_TEST(geam_treats_a_null_scalar_as_zero)
{
    const double two = 2, *a = DOUBLES(_i, 1, 2), *b = DOUBLES(_i, 10, 20);
    double *c = DOUBLES(_i, 0, 0);
    OK(cublasDgeam(get_shared_handle(), CUBLAS_OP_T, CUBLAS_OP_T, 2, 1, &two, a, 1, NULL, b, 1, c,
                   2));
    ck_assert_double_eq(read_double(c + 1), 4);
    OK(cublasDgeam(get_shared_handle(), CUBLAS_OP_N, CUBLAS_OP_N, 2, 1, NULL, a, 2, &two, b, 2, c,
                   2));
    ck_assert_double_eq(read_double(c + 1), 40);
}
END_TEST

SUITE(ON_GPU_SHARED, REPEATED(geam_treats_a_null_scalar_as_zero, DEVICE + 1),
      REPEATED(routine_agrees_with_cublas, ROUTINE_COUNT),
      REPEATED(zero_alpha_does_not_read_host_arrays, ROUTINE_COUNT),
      REPEATED(invalid_argument_status_matches_cublas, ROUTINE_COUNT),
      TEST(null_handle_and_null_scalar_are_rejected))
