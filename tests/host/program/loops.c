/* Validation of loops, and saving and loading of plans. */
#include "fragment_formats.h"

#include "commands.h"

#include <stdio.h>
#include <stdlib.h>

#define STORED_PLAN CLIENT("plan-version-1.json")

static reblas_program create_copy_loop(void)
{
    return set_test_expression(make_program(REBLAS_LOOP, NULL,
                                            ARGUMENTS(INDEX, ARRAY(REBLAS_IN, REBLAS_R_64F),
                                                      ARRAY(REBLAS_OUT, REBLAS_R_64F))),
                               REBLAS_BODY, "y[i] = x[i]");
}

START_TEST(check_and_run_report_why_a_loop_is_unsupported)
{
    static const struct {
        int64_t end, output_start, output_extent;
        reblas_obstacle obstacle;
        const char *message;
    } cases[] = {{4, 4, -1, REBLAS_UNKNOWN_EXTENT, "extent of tensor1 is unknown"},
                 {4, 3, 4, REBLAS_OVERLAPPING_OUTPUT, "tensor1 overlaps tensor0"},
                 {256L * INT32_MAX + 1, 4, 4, REBLAS_TOO_MANY_BLOCKS, "2^31 - 1 blocks"},
                 {256L * INT32_MAX, 4, 4, REBLAS_NO_OBSTACLE, ""}};
    double values[8] = {1, 1, 1, 1};
    const int64_t bounds[] = {0, cases[_i].end, 1}, extents[] = {4, cases[_i].output_extent};
    const void *data[] = {values, values + cases[_i].output_start};
    reblas_program loop = create_copy_loop();
    reblas_obstacle obstacle;
    ASSERT_FAILS(reblas_loop_check(loop, bounds, 2, data, extents, &obstacle), REBLAS_SUCCESS,
                 cases[_i].message);
    ck_assert_int_eq(obstacle, cases[_i].obstacle);
    if (obstacle == REBLAS_NO_OBSTACLE)
        return;
    ck_assert_int_ne(reblas_loop_run(NULL, build_for_test(loop), bounds, 2, data, extents, NULL),
                     0);
    ASSERT_CONTAINS(reblas_message(), cases[_i].message);
    ck_assert_double_eq(values[4], 0);
}
END_TEST

START_TEST(invalid_loops_are_rejected)
{
    double x = 0, y = 0;
    reblas_program loop = create_copy_loop();
    ASSERT_FAILS(reblas_loop_set_bounds(loop, 0, 1, 0), REBLAS_INVALID_VALUE,
                 "step = 0, expected a nonzero value");
    ASSERT_FAILS(reblas_loop_set_block_size(loop, 1025), REBLAS_INVALID_VALUE, "1 to 1024 threads");
    ASSERT_FAILS(reblas_program_add_argument(loop, REBLAS_INPUT, REBLAS_R_32F),
                 REBLAS_INVALID_VALUE, "a loop has arrays");
    OK(reblas_loop_add_array(loop, REBLAS_IN, REBLAS_R_64F, 5));
    build_for_test(loop);
    const void *data[] = {&x, &y, &x};
    ASSERT_FAILS(reblas_loop_run(NULL, loop, NULL, 3, data, NULL, NULL), REBLAS_INVALID_VALUE,
                 "no bounds");
    ASSERT_FAILS(
        reblas_loop_run(NULL, loop, (int64_t[]){0, 1, 1}, 3, data, (int64_t[]){1, 1, 1}, NULL),
        REBLAS_INVALID_VALUE, "declared with 5");
    reblas_program writer =
        make_program(REBLAS_LOOP, DEVICE_FUNCTION "void f(long i, double *x) { x[i] = 0; }",
                     ARGUMENTS(INDEX, ARRAY(REBLAS_IN, REBLAS_R_64F)));
    ASSERT_FAILS(reblas_program_build(writer, 90), REBLAS_INVALID_VALUE,
                 "void f(long long, const double *)");
}
END_TEST

START_TEST(expression_has_arithmetic_on_narrow_elements)
{
    static const reblas_type types[] = {REBLAS_R_16F, REBLAS_R_16BF, REBLAS_R_8F_E4M3,
                                        REBLAS_R_8F_E5M2};
    reblas_program loop =
        make_program(REBLAS_LOOP, NULL,
                     ARGUMENTS(INDEX, ARRAY(REBLAS_IN, types[_i]), ARRAY(REBLAS_IN_OUT, types[_i]),
                               ARRAY(REBLAS_OUT, REBLAS_R_16F), ARRAY(REBLAS_OUT, REBLAS_R_64F)));
    /* The conditional must be rejected, because it would otherwise truncate x[i] to int. */
    ASSERT_FAILS(reblas_program_build(
                     set_test_expression(loop, REBLAS_BODY, "y[i] = x[i] > 0 ? x[i] : 0"), 90),
                 REBLAS_INVALID_VALUE, "ambiguous");
    build_for_test(set_test_expression(loop, REBLAS_BODY,
                                       "y[i] += 2 * x[i], y[i] = x[i], "
                                       "y[i] *= exp(-x[i]) + 1, z[i] = y[i], x3[i] = x[i] > 0 ? "
                                       "x[i] : 0.0f, y[i] = 1"));
}
END_TEST

START_TEST(version_1_plan_round_trips_with_crlf_or_bom)
{
    static const char *const conversion_commands[] = {"cat", "sed 's/$/\\r/'",
                                                      "sed '1s/^/\\xef\\xbb\\xbf/'"};
    reblas_program loop;
    RUN_CHECKED("%s " STORED_PLAN ">'a plan'", conversion_commands[_i]);
    ASSERT_SUCCESS(reblas_loop_load(&loop, get_scratch_path("a plan")));
    ASSERT_SUCCESS(reblas_loop_save(build_for_test(loop), get_scratch_path("resaved")));
    RUN_CHECKED("diff resaved " STORED_PLAN);
    OK(reblas_program_destroy(loop));
}
END_TEST

static const char *const corrupt_plans[][2] = {
    {"head -c 300", "is not JSON"},
    {"iconv -t UTF-16", "UTF-8"},
    {"sed 's/\"version\": 1/\"version\": 2/'", "needs a newer reblas"},
    {"sed s/reblas/other/", "not a reblas loop plan"},
    {"sed s/extent/extant/", "unknown key \"extant\" in arguments["},
    {"sed /block_size/d", "block_size is missing, expected an integer"},
    {"sed s/CUDA_R_64F/double/", "].type = \"double\", expected a type name"},
    {"sed 's/\"in\"/\"up\"/'", "].intent = \"up\", expected \"in\", \"out\" or \"in-out\""},
    {"sed 's/\"f\"/\"f(); g\"/'", "not a C name"},
    {"sed 's/: 64/: 4294967360/'", "1 to 1024 threads"},
    {"sed 's/: 64/: \"64\"/'", "block_size = \"64\", expected an integer"},
    {"sed 's/\"7374/\"zz74/'", "pairs of lowercase hex digits"},
    {"sed 's/\"7374/\"7300/'", "expected text without a NUL byte"},
    {"sed 's/: -2/: 0/'", "step = 0, expected a nonzero value"}};

START_TEST(corrupt_plan_is_rejected_with_its_cause)
{
    reblas_program loop;
    RUN_CHECKED("%s " STORED_PLAN ">corrupt", corrupt_plans[_i][0]);
    ck_assert_int_ne(reblas_loop_load(&loop, get_scratch_path("corrupt")), REBLAS_SUCCESS);
    ASSERT_CONTAINS(reblas_message(), corrupt_plans[_i][1]);
}
END_TEST

/* Replaces each scalar of the stored plan, which has one key per line, with each invalid value. */
START_TEST(value_of_wrong_type_is_reported_with_its_key)
{
    static const char *const invalid_values[] = {"null", "1.5", "[]"};
    const char *plan = RUN_CHECKED("cat " STORED_PLAN);
    int replaced_count = 0;
    for (const char *colon = plan; (colon = strstr(colon, "\": ")); ++colon) {
        const char *key = (char *)memrchr(plan, '"', colon - plan) + 1, *value = colon + 3;
        const char *end = strchr(value, '\n');
        if (*value == '[' || *value == '{')
            continue;
        char *text, expected[64];
        reblas_program loop;
        ck_assert_int_gt(asprintf(&text, "%.*s%s%s", (int)(value - plan), plan, invalid_values[_i],
                                  end - (end[-1] == ',')),
                         0);
        write_scratch_file("corrupt", text, strlen(text));
        free(text);
        snprintf(expected, sizeof expected,
                 starts_with(key, "hex") ? "{\"%.*s\": %s}, expected " : "%.*s = %s, expected ",
                 (int)(colon - key), key, invalid_values[_i]);
        ASSERT_FAILS(reblas_loop_load(&loop, get_scratch_path("corrupt")), REBLAS_INVALID_VALUE,
                     expected);
        ++replaced_count;
    }
    ck_assert_int_gt(replaced_count, 20);
}
END_TEST

START_TEST(unusable_plan_paths_are_reported)
{
    reblas_program loop = create_copy_loop();
    ASSERT_FAILS(reblas_loop_save(loop, get_scratch_path("no directory/plan")),
                 REBLAS_INVALID_VALUE, "no directory/plan");
    ASSERT_FAILS(reblas_loop_load(&loop, get_scratch_path("absent")), REBLAS_INVALID_VALUE,
                 "absent");
    RUN_CHECKED("truncate -s 1G huge && mkfifo pipe");
    ck_assert_int_eq(reblas_loop_load(&loop, get_scratch_path("huge")), REBLAS_NOT_SUPPORTED);
    ASSERT_FAILS(reblas_loop_save(loop, get_scratch_path("pipe")), REBLAS_INVALID_VALUE,
                 "not a regular file");
    RUN_CHECKED("test -p pipe");
}
END_TEST

START_TEST(saving_preserves_a_symbolic_link_and_the_file_mode)
{
    RUN_CHECKED("touch private && chmod 600 private && ln -s private link");
    ASSERT_SUCCESS(reblas_loop_save(create_copy_loop(), get_scratch_path("link")));
    ck_assert_str_eq(RUN_CHECKED("test -L link && test -s private && stat -c %%a private"),
                     "600\n");
}
END_TEST

SUITE(ON_HOST, REPEATED(check_and_run_report_why_a_loop_is_unsupported, 4),
      TEST(invalid_loops_are_rejected), REPEATED(expression_has_arithmetic_on_narrow_elements, 4),
      REPEATED(version_1_plan_round_trips_with_crlf_or_bom, 3),
      REPEATED(corrupt_plan_is_rejected_with_its_cause, COUNT_OF(corrupt_plans)),
      REPEATED(value_of_wrong_type_is_reported_with_its_key, 3),
      TEST(unusable_plan_paths_are_reported),
      TEST(saving_preserves_a_symbolic_link_and_the_file_mode))
