/* Runs fragments of each format and calling convention. */
#include "fragment_formats.h"

#include "commands.h"
#include "runtime.h"

#define HALVE_SOURCE DEVICE_FUNCTION "double halve(double x) { return x / 2; }"

static void assert_map_halves_input(reblas_program map)
{
    double x[] = {3, 8}, y[2];
    ASSERT_SUCCESS(RUN_VECTORS(NULL, build_for_test(map), 2, x, y));
    ck_assert(y[0] == 1.5 && y[1] == 4);
}

static void assert_format_runs(enum fragment_format format)
{
    struct cudaDeviceProp gpu;
    OK(cudaGetDeviceProperties(&gpu, 0));
    assert_map_halves_input(make_double_map(
        make_fragment_in_format(format, HALVE_SOURCE, 10 * gpu.major + gpu.minor), "halve"));
}

START_TEST(nvrtc_lto_ir_runs) { assert_format_runs(NVRTC_LTO_IR); }
END_TEST

START_TEST(fragments_from_nvcc_run)
{
    for (enum fragment_format format = NVCC_LTO_IR; format < FORMAT_COUNT; ++format)
        assert_format_runs(format);
}
END_TEST

static reblas_program set_transform_convention(reblas_program program, reblas_convention convention)
{
    OK(reblas_program_set_convention(program, REBLAS_TRANSFORM, convention));
    return program;
}

START_TEST(fragments_from_numba_run)
{
    assert_map_halves_input(make_double_map(make_numba_fragment("ltoir", "c"), "halve"));
    assert_map_halves_input(make_double_map(make_numba_fragment("ptx", "c lineinfo"), "halve"));
    reblas_program map = set_transform_convention(
        make_double_map(make_numba_fragment("ptx", "numba"), "halve"), REBLAS_WITH_STATUS);
    assert_map_halves_input(map);
    double x = -1;
    ASSERT_FAILS(RUN_VECTORS(NULL, map, 1, &x, &x), REBLAS_EXECUTION_FAILED, "function returned");
}
END_TEST

START_TEST(each_convention_supports_two_outputs)
{
    static const char *const sources[] = {
        DEVICE_FUNCTION "double f(double x, short y, float *u) { *u = x - y; return x * y; }",
        DEVICE_FUNCTION
        "int f(float *u, double *v, double x, short y) { *u = x - y; *v = x * y; return 0; }",
        DEVICE_FUNCTION "void f(const void *x, short *y, void *u, double *v) {"
                        "*(float *)u = *(double *)x - *y; *v = *(double *)x * *y; }"};
    const reblas_convention convention = _i / 2;
    reblas_program map = make_program(
        REBLAS_MAP, NULL,
        ARGUMENTS(IN(REBLAS_R_64F), PARAMETER(REBLAS_R_16I), OUT(REBLAS_R_32F), OUT(REBLAS_R_64F)));
    add_test_fragment(
        map, make_fragment_in_format(_i % 2 ? NVRTC_LTO_IR : SOURCE, sources[convention], 75));
    OK(reblas_program_set_function(map, REBLAS_TRANSFORM, "f"));
    float u[2];
    double v[2];
    ASSERT_SUCCESS(RUN_VECTORS(NULL, build_for_test(set_transform_convention(map, convention)), 2,
                               DOUBLES(HOST, 1, 5), &(short){-3}, u, v));
    ck_assert(u[0] == 4 && u[1] == 8 && v[0] == -3 && v[1] == -15);
}
END_TEST

#define SQRT_SOURCE                                                                                \
    DEVICE_FUNCTION "int f(double *y, double x) { *y = sqrt(x); return x < 0 ? 33 : 0; }"

START_TEST(error_status_fails_the_call_or_the_next_synchronize)
{
    const struct argument_spec *arguments = ARGUMENTS(IN(REBLAS_R_64F), OUT(REBLAS_R_64F));
    reblas_program program = build_for_test(set_transform_convention(
        make_program(_i ? REBLAS_REDUCE : REBLAS_MAP, SQRT_SOURCE, arguments), REBLAS_WITH_STATUS));
    double on_host[2] = {7, 7}, *on_device = DOUBLES(DEVICE, 0, 0),
           *with_negative = DOUBLES(DEVICE, 4, -1);
    ASSERT_FAILS(RUN_VECTORS(NULL, program, 2, with_negative, on_host), REBLAS_EXECUTION_FAILED,
                 "returned 33");
    ck_assert_double_eq(on_host[0], 7);
    ASSERT_SUCCESS(reblas_context_synchronize(NULL));
    ASSERT_SUCCESS(RUN_VECTORS(NULL, program, 2, with_negative, on_device));
    ASSERT_FAILS(reblas_context_synchronize(NULL), REBLAS_EXECUTION_FAILED, "returned 33");
    ASSERT_SUCCESS(RUN_VECTORS(NULL, program, 1, with_negative, on_device));
    ASSERT_SUCCESS(reblas_context_synchronize(NULL));
    ck_assert_double_eq(read_double(on_device), 2);
}
END_TEST

START_TEST(fragments_of_two_formats_call_each_other)
{
    reblas_program map = make_double_map(
        make_fragment_in_format(SOURCE,
                                DEVICE_FUNCTION "double halve(double);" DEVICE_FUNCTION
                                                "double one() { return 1; }" DEVICE_FUNCTION
                                                "double outer(double x) { return halve(x); }",
                                0),
        "outer");
    assert_map_halves_input(add_test_fragment(
        map, make_fragment_in_format(NVRTC_LTO_IR,
                                     DEVICE_FUNCTION
                                     "double one();" DEVICE_FUNCTION
                                     "double halve(double x) { return x / (1 + one()); }",
                                     75)));
}
END_TEST

START_TEST(edited_header_changes_the_result)
{
    for (int divisor = 2; divisor < 4; ++divisor) {
        double x = 12;
        RUN_CHECKED("echo '#define BY %d' >by.h", divisor);
        reblas_fragment fragment = make_fragment_in_format(
            SOURCE, "#include \"by.h\"\n" DEVICE_FUNCTION "double f(double x) { return x / BY; }",
            0);
        ASSERT_SUCCESS(
            RUN_VECTORS(NULL, build_for_test(make_double_map(fragment, "f")), 1, &x, &x));
        ck_assert_double_eq(x, 12.0 / divisor);
    }
}
END_TEST

START_TEST(header_with_bom_and_cr_line_ends_takes_effect)
{
    static const char header[] = BYTE_ORDER_MARK "// comment\r#define DIVISOR 2\r";
    write_scratch_file("divisor.h", header, strlen(header));
    assert_map_halves_input(make_double_map(
        make_fragment_in_format(
            SOURCE,
            "#include \"divisor.h\"\n#ifndef DIVISOR\n#define DIVISOR 1\n#endif\n" DEVICE_FUNCTION
            "double f(double x) { return x / DIVISOR; }",
            0),
        "f"));
}
END_TEST

START_TEST(loop_expression_computes_with_16_bit_elements)
{
    /* 1.5 and -2 in half precision; 1 and 3 in bfloat16. */
    uint16_t x[] = {0x3e00, 0xc000}, y[] = {0x3f80, 0x4040};
    reblas_program loop =
        set_test_expression(make_program(REBLAS_LOOP, NULL,
                                         ARGUMENTS(INDEX, ARRAY(REBLAS_IN, REBLAS_R_16F),
                                                   ARRAY(REBLAS_IN_OUT, REBLAS_R_16BF))),
                            REBLAS_BODY, "y[i] += 2 * x[i]");
    ASSERT_SUCCESS(reblas_loop_run(NULL, build_for_test(loop), (int64_t[]){0, 2, 1}, 2,
                                   (const void *[]){x, y}, (int64_t[]){2, 2}, NULL));
    ck_assert(y[0] == 0x4080 && y[1] == 0xbf80); /* 4 and -1 */
}
END_TEST

static bool has_disassembler(void)
{
    return run_shell("cuobjdump --version && nvdisasm --version").status == 0;
}

START_TEST(lto_function_is_inlined_between_vector_loads)
{
    RUN_CHECKED("rm -rf cache");
    build_for_test(make_double_map(
        make_fragment_in_format(NVRTC_LTO_IR,
                                DEVICE_FUNCTION "double f(double x) { return x * 1234.5; }", 75),
        "f"));
    const char *code = RUN_CHECKED(
        "for entry in cache/*; do ! grep -qs '^.ELF' $entry || cuobjdump -sass $entry; done");
    ASSERT_CONTAINS(code, ", 1234.5 ;");
    ASSERT_CONTAINS(code, "LDG.E.128");
    ck_assert_ptr_null(strstr(code, "CALL"));
}
END_TEST

SUITE(ON_GPU_SHARED, TEST(nvrtc_lto_ir_runs), TEST_IF(fragments_from_nvcc_run, has_nvcc),
      TEST_IF(fragments_from_numba_run, has_numba_cuda),
      REPEATED(each_convention_supports_two_outputs, 6),
      REPEATED(error_status_fails_the_call_or_the_next_synchronize, 2),
      TEST(fragments_of_two_formats_call_each_other), TEST(edited_header_changes_the_result),
      TEST(header_with_bom_and_cr_line_ends_takes_effect),
      TEST(loop_expression_computes_with_16_bit_elements),
      TEST_IF(lto_function_is_inlined_between_vector_loads, has_disassembler))
