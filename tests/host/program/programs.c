/* Compiling, linking and caching of user functions. */
#include "programs.h"

#include "commands.h"

#include <library_types.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define DOUBLE_TO_DOUBLE ARGUMENTS(IN(REBLAS_R_64F), OUT(REBLAS_R_64F))
#define TWICE DEVICE_FUNCTION "double f(double x) { return 2 * x; }"

static reblas_status build_map(const char *source)
{
    reblas_program program = make_program(REBLAS_MAP, source, DOUBLE_TO_DOUBLE);
    const reblas_status status = reblas_program_build(program, 90);
    OK(reblas_program_destroy(program));
    return status;
}

START_TEST(map_and_reduction_link_for_old_and_new_gpus)
{
    reblas_program map =
        make_program(REBLAS_MAP,
                     DEVICE_FUNCTION "float2 f(char c, long i, double p, unsigned short u) noexcept"
                                     "{ return make_float2(c + i, sqrt(p) * u); }",
                     ARGUMENTS(IN(REBLAS_R_8I), INDEX, PARAMETER(REBLAS_R_64F), IN(REBLAS_R_16U),
                               OUT(REBLAS_C_32F)));
    reblas_program reduction = make_program(
        REBLAS_REDUCE,
        DEVICE_FUNCTION "double combine(double a, double b) { return a * b; }" DEVICE_FUNCTION
                        "double identity() { return 1; }",
        DOUBLE_TO_DOUBLE);
    ck_assert_msg(!reblas_program_build(map, _i ? 90 : 75), "%s", reblas_message());
    ck_assert_msg(!reblas_program_build(reduction, _i ? 90 : 75), "%s", reblas_message());
    ck_assert_int_eq(reblas_program_set_function(map, REBLAS_TRANSFORM, "g"), REBLAS_INVALID_VALUE);
}
END_TEST

START_TEST(source_is_checked_by_type)
{
    static const char *const cases[][2] = {
        {DEVICE_FUNCTION "float f(float x) { return x; }", "f to be: double f(double)"},
        {DEVICE_FUNCTION "double f(double *x) { return *x; }", "f to be: double f(double)"},
        {DEVICE_FUNCTION "double f(double x, double y) { return x + y; }", "f to be"},
        {"__device__ double f(double x) { return x; }", "'f'"},
        {"namespace n {" DEVICE_FUNCTION "int f(int x) { return x; } }", "n::f"},
        {DEVICE_FUNCTION "double f(long x) { return x; }", "f to be: double f(double)"},
    };
    ck_assert_int_eq(build_map(cases[_i][0]), REBLAS_INVALID_VALUE);
    ASSERT_CONTAINS(reblas_message(), cases[_i][1]);
    OK(build_map(TWICE));
}
END_TEST

START_TEST(fragments_call_each_other_and_may_use_any_name)
{
    reblas_fragment helper;
    reblas_program program = make_program(REBLAS_MAP,
                                          DEVICE_FUNCTION "double widen(double);" DEVICE_FUNCTION
                                                          "double f(double x) { return widen(x); }",
                                          DOUBLE_TO_DOUBLE);
    ck_assert_int_eq(reblas_program_build(program, 90), REBLAS_INVALID_VALUE);
    OK(reblas_fragment_create(&helper, "helper.cu",
                              DEVICE_FUNCTION "double widen(double x) { return x + 1; }"));
    OK(reblas_program_add_fragment(program, helper));
    OK(reblas_program_set_function(program, REBLAS_TRANSFORM, "widen"));
    ck_assert_msg(!reblas_program_build(program, 90), "%s", reblas_message());
}
END_TEST

START_TEST(architectures_are_checked)
{
    reblas_fragment fragment;
    reblas_program program = make_program(REBLAS_MAP, TWICE, DOUBLE_TO_DOUBLE);
    ck_assert_int_eq(reblas_program_build(program, 70), REBLAS_ARCH_MISMATCH);
    ck_assert_int_eq(reblas_program_build(program, 999), REBLAS_ARCH_MISMATCH);
    OK(reblas_fragment_create(&fragment, "new.cu", DEVICE_FUNCTION "int g() { return 1; }"));
    OK(reblas_fragment_compile(fragment, 90));
    OK(reblas_program_add_fragment(program, fragment));
    ck_assert_int_eq(reblas_program_build(program, 80), REBLAS_ARCH_MISMATCH);
    ASSERT_CONTAINS(reblas_message(), "new.cu was compiled for sm_90");
}
END_TEST

START_TEST(invalid_program_descriptions_are_rejected)
{
    reblas_program program;
    ck_assert_int_eq(reblas_program_create(&program, 9), REBLAS_INVALID_VALUE);
    OK(reblas_program_create(&program, REBLAS_MAP));
    ck_assert_int_eq(reblas_program_set_function(program, REBLAS_TRANSFORM, "f(0); extra"),
                     REBLAS_INVALID_VALUE);
    ck_assert_int_eq(reblas_program_set_function(program, REBLAS_COMBINE, "f"),
                     REBLAS_INVALID_VALUE);
    ck_assert_int_eq(reblas_program_add_argument(program, REBLAS_INPUT, 99), REBLAS_INVALID_VALUE);
    ck_assert_int_eq(reblas_program_add_argument(program, REBLAS_INPUT, CUDA_C_8I),
                     REBLAS_NOT_SUPPORTED);
    for (int i = 0; i <= 16; ++i)
        ck_assert_int_eq(reblas_program_add_argument(program, REBLAS_INPUT, REBLAS_R_32F),
                         i < 16 ? REBLAS_SUCCESS : REBLAS_NOT_SUPPORTED);
    ck_assert_int_eq(reblas_program_build(program, 90), REBLAS_INVALID_VALUE);
    ASSERT_CONTAINS(reblas_message(), "needs an output");
}
END_TEST

START_TEST(invalid_tensors_are_rejected_without_a_gpu)
{
    double x[4] = {0};
    reblas_program program = make_program(REBLAS_MAP, TWICE, DOUBLE_TO_DOUBLE);
    reblas_tensor length_4_vector = make_vector_tensor(REBLAS_R_64F, x, 4, 1);
    ck_assert_int_eq(RUN(NULL, program, length_4_vector, length_4_vector), REBLAS_INVALID_VALUE);
    OK(reblas_program_build(program, 90));
    ck_assert_int_eq(RUN(NULL, program, length_4_vector), REBLAS_INVALID_VALUE);
    ck_assert_int_eq(RUN(NULL, program, make_vector_tensor(REBLAS_R_32F, x, 4, 1), length_4_vector),
                     REBLAS_INVALID_VALUE);
    ck_assert_int_eq(RUN(NULL, program, make_vector_tensor(REBLAS_R_64F, x, 3, 1), length_4_vector),
                     REBLAS_INVALID_VALUE);
    ck_assert_int_eq(RUN(NULL, program, length_4_vector, make_vector_tensor(REBLAS_R_64F, x, 4, 0)),
                     REBLAS_INVALID_VALUE);
    ck_assert_int_eq(
        RUN(NULL, program, make_vector_tensor(REBLAS_R_64F, NULL, 4, 1), length_4_vector),
        REBLAS_INVALID_VALUE);
    OK(RUN(NULL, program, make_vector_tensor(REBLAS_R_64F, NULL, 0, 1),
           make_vector_tensor(REBLAS_R_64F, NULL, 0, 1)));
}
END_TEST

START_TEST(invalid_shapes_and_gemm_arguments_are_rejected)
{
    double x[8] = {0};
    reblas_tensor tensor;
    const int64_t ones[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
    ASSERT_FAILS(reblas_tensor_create(&tensor, REBLAS_R_64F, 9, ones, NULL, x),
                 REBLAS_NOT_SUPPORTED, "at most 8");
    ck_assert_int_ne(
        reblas_tensor_create(&tensor, REBLAS_R_64F, 2, (int64_t[]){INT64_MAX, 3}, NULL, x), 0);
    ck_assert_int_ne(reblas_tensor_create(&tensor, REBLAS_R_64F, 1, (int64_t[]){-1}, NULL, x), 0);
    ck_assert_int_ne(reblas_type_struct(257, 1, &(reblas_type){0}), 0);
    OK(reblas_tensor_create(&tensor, REBLAS_R_64F, 2, (int64_t[]){2, 3}, ones, x));
    ASSERT_FAILS(RUN(NULL, build_for_test(make_program(REBLAS_MAP, TWICE, DOUBLE_TO_DOUBLE)),
                     tensor, tensor),
                 REBLAS_INVALID_VALUE, "strides overlap");
    ASSERT_FAILS(RUN(NULL, build_for_test(make_program(REBLAS_REDUCE, NULL, DOUBLE_TO_DOUBLE)),
                     tensor, make_vector_tensor(REBLAS_R_64F, x, 2, 1)),
                 REBLAS_INVALID_VALUE, "shape (2), which does not broadcast to (2, 3)");
    reblas_program gemm = build_for_test(make_program(
        REBLAS_PRODUCT, NULL, ARGUMENTS(IN(REBLAS_R_64F), IN(REBLAS_R_64F), OUT(REBLAS_R_64F))));
    ASSERT_FAILS(RUN(NULL, gemm, tensor), REBLAS_INVALID_VALUE,
                 "program kind = REBLAS_PRODUCT, expected REBLAS_MAP or REBLAS_REDUCE");
    ASSERT_FAILS(reblas_program_gemm(NULL, gemm, 0, 0, 2, 2, 2, NULL, x, 1, 0, x, 2, 0, NULL, x, 2,
                                     0, 1, 0, NULL),
                 REBLAS_INVALID_VALUE, "lda = 1, expected >= 2");
    ASSERT_FAILS(reblas_program_gemm(NULL, gemm, 0, 0, 2, 2, 2, NULL, x, 2, 0, x, 2, 0, NULL, x, 2,
                                     0, 2, 0, NULL),
                 REBLAS_INVALID_VALUE, "C is an output, but its strides overlap");
}
END_TEST

START_TEST(text_that_is_not_one_expression_is_rejected)
{
    static const char *const texts[] = {
        "x); } int g() { return (1", "x\n#define y", "x // note", "(x", "", "[] <% %>", "\"x\""};
    reblas_program map = make_program(REBLAS_MAP, NULL, DOUBLE_TO_DOUBLE);
    for (int i = 0; i < COUNT_OF(texts); ++i)
        ASSERT_FAILS(reblas_program_set_expression(map, REBLAS_TRANSFORM, texts[i], NULL),
                     REBLAS_INVALID_VALUE, "is not an expression");
    ASSERT_FAILS(reblas_program_set_expression(map, REBLAS_TRANSFORM, "v", "v = 1;"),
                 REBLAS_INVALID_VALUE, "list of C names");
    ASSERT_FAILS(reblas_program_build(set_test_expression(map, REBLAS_TRANSFORM, "x + y"), 90),
                 REBLAS_INVALID_VALUE, "the transform expression(1): error: identifier \"y\"");
    ASSERT_FAILS(reblas_program_build(set_test_expression(map, REBLAS_TRANSFORM, "x, x"), 90),
                 REBLAS_INVALID_VALUE, "a value for each output");
    build_for_test(set_test_expression(map, REBLAS_TRANSFORM,
                                       " abs(make_complex(x, M_PI) / make_complex(0, 1))\r\n"));
}
END_TEST

static bool is_compiler_loaded(void)
{
    return run_shell("grep -q -e libnvrtc -e libnvJitLink /proc/%d/maps", getpid()).status == 0;
}

/* Builds a map in `count` new processes concurrently. Returns how many of them loaded the
 * compiler. */
static int count_compiling_processes(int count)
{
    enum { FROM_CACHE, COMPILED, FAILED };
    int compiled_count = 0, status;
    for (int i = 0; i < count; ++i)
        if (fork() == 0)
            _exit(build_map(TWICE) ? FAILED : is_compiler_loaded() ? COMPILED : FROM_CACHE);
    for (int i = 0; i < count; ++i) {
        ck_assert(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) != FAILED);
        compiled_count += WEXITSTATUS(status);
    }
    return compiled_count;
}

START_TEST(cache_is_shared_by_processes_and_recovers_from_corruption)
{
    RUN_CHECKED("rm -rf cache");
    ck_assert_int_ge(count_compiling_processes(64), 1);
    ck_assert_str_eq(RUN_CHECKED("stat -c %%a cache cache/* | uniq"), "700\n600\n");
    ck_assert_int_eq(count_compiling_processes(2), 0);
    RUN_CHECKED("truncate -s -1 cache/*");
    ck_assert_int_eq(count_compiling_processes(1), 1);
    RUN_CHECKED(
        "for entry in cache/*; do printf junk | dd of=$entry bs=1 seek=99 conv=notrunc; done");
    ck_assert_int_eq(count_compiling_processes(1), 1);
    RUN_CHECKED("set cache/*; mv $1 temporary; mv $2 $1; mv temporary $2");
    ck_assert_int_eq(count_compiling_processes(1), 1);
    ck_assert_int_eq(count_compiling_processes(1), 0);
}
END_TEST

START_TEST(build_succeeds_with_an_unwritable_cache)
{
    setenv("REBLAS_CACHE_DIR", "/proc/no/such/directory", 1);
    OK(build_map(TWICE));
}
END_TEST

SUITE(ON_HOST, REPEATED(map_and_reduction_link_for_old_and_new_gpus, 2),
      REPEATED(source_is_checked_by_type, 6), TEST(fragments_call_each_other_and_may_use_any_name),
      TEST(text_that_is_not_one_expression_is_rejected),
      TEST(invalid_shapes_and_gemm_arguments_are_rejected), TEST(architectures_are_checked),
      TEST(invalid_program_descriptions_are_rejected),
      TEST(invalid_tensors_are_rejected_without_a_gpu),
      TEST(cache_is_shared_by_processes_and_recovers_from_corruption),
      TEST(build_succeeds_with_an_unwritable_cache))
