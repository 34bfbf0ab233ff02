/* Fragments: formats, headers and compiler options. */
#include "fragment_formats.h"

#include "commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TWICE DEVICE_FUNCTION "double twice(double x) { return 2 * x; }"

static reblas_status build_map(reblas_fragment fragment, const char *function)
{
    reblas_program map = make_double_map(fragment, function);
    const reblas_status status = reblas_program_build(map, 90);
    OK(reblas_program_destroy(map));
    return status;
}

static void assert_signatures_are_checked(enum fragment_format format)
{
    static const char source[] =
        TWICE DEVICE_FUNCTION "float single(float x) { return x; }" DEVICE_FUNCTION
                              "double pair(double x, double y) { return x * y; }" DEVICE_FUNCTION
                              "void silent(double x) {}";
    static const char *const invalid_names[] = {"single", "pair", "silent", "absent"};
    reblas_fragment fragment = make_fragment_in_format(format, source, 90);
    for (int i = 0; i < COUNT_OF(invalid_names); ++i) {
        OK(reblas_fragment_retain(fragment));
        ASSERT_FAILS(build_map(fragment, invalid_names[i]), REBLAS_INVALID_VALUE, invalid_names[i]);
    }
    ASSERT_SUCCESS(build_map(fragment, "twice"));
}

START_TEST(mismatched_or_missing_function_is_reported) { assert_signatures_are_checked(_i); }
END_TEST

START_TEST(mismatched_or_missing_function_from_nvcc_is_reported)
{
    for (enum fragment_format format = NVCC_LTO_IR; format < FORMAT_COUNT; ++format)
        assert_signatures_are_checked(format);
}
END_TEST

static reblas_status build_edited(const char *command)
{
    reblas_fragment fragment;
    RUN_CHECKED("cp 'user code' edited && %s", command);
    const reblas_status status = reblas_fragment_read(&fragment, get_scratch_path("edited"));
    return status ? status : build_map(fragment, "twice");
}

START_TEST(invalid_lto_ir_is_reported_and_the_next_link_succeeds)
{
    ASSERT_FAILS(build_map(make_fragment_in_format(NVRTC_LTO_IR, TWICE, 100), "twice"),
                 REBLAS_ARCH_MISMATCH, "newer GPU");
    make_fragment_in_format(NVRTC_LTO_IR, TWICE, 75);
    ASSERT_FAILS(build_edited("truncate -s 500 edited"), REBLAS_INVALID_VALUE, "truncated");
    ASSERT_FAILS(build_edited("truncate -s 9 edited"), REBLAS_INVALID_VALUE, "truncated");
    ASSERT_FAILS(build_edited("printf '\\40' | dd of=edited bs=1 seek=19 conv=notrunc"),
                 REBLAS_INVALID_VALUE, "corrupt");
    /* Byte 4 is the container's major version. */
    ASSERT_FAILS(build_edited("printf '\\11' | dd of=edited bs=1 seek=4 conv=notrunc"),
                 REBLAS_INVALID_VALUE, "newer toolkit");
    ASSERT_SUCCESS(build_edited("true"));
}
END_TEST

START_TEST(ptx_with_high_register_usage_links_into_a_reduction)
{
    reblas_program reduction =
        make_program(REBLAS_REDUCE, NULL, ARGUMENTS(IN(REBLAS_R_64F), OUT(REBLAS_R_64F)));
    OK(reblas_program_set_function(reduction, REBLAS_TRANSFORM, "f"));
    build_for_test(add_test_fragment(
        reduction,
        make_fragment_in_format(
            NVCC_PTX,
            DEVICE_FUNCTION
            "double f(double x) { double v[48] = {x}; for (int n = x; n > 0; --n)\n#pragma unroll\n"
            "for (int i = 0; i < 48; ++i) v[i] += x * v[(i + 7) % 48]; return v[1]; }",
            75)));
}
END_TEST

START_TEST(invalid_files_from_nvcc_are_reported)
{
    make_fragment_in_format(LTO_FATBIN, TWICE, 90);
    ASSERT_FAILS(build_edited("truncate -s -9 edited"), REBLAS_INVALID_VALUE, "truncated");
    /* The offsets of the most significant bytes of the size and offset fields in the fatbin's
     * entry. */
    for (const int *offset = (const int[]){23, 31, 35, 39, 51, 55, 83, 87, 0}; *offset; ++offset) {
        char command[80];
        snprintf(command, sizeof command, "printf @ | dd of=edited bs=1 seek=%d conv=notrunc",
                 *offset);
        ASSERT_FAILS(build_edited(command), REBLAS_INVALID_VALUE, "edited is truncated or corrupt");
    }
    ASSERT_FAILS(build_edited("nvcc -cubin -rdc=true user.cu -o edited"), REBLAS_NOT_SUPPORTED,
                 "is a cubin");
    ASSERT_FAILS(build_edited("iconv -t UTF-16 user.cu >edited"), REBLAS_INVALID_VALUE, "UTF-16");
}
END_TEST

START_TEST(ptx_needs_no_nul_terminator_and_is_copied)
{
    static const char ptx[] =
        "// .func twice()\r\n.version 7.0\r\n.target sm_75\r\n.address_size 64\r\n"
        ".visible .func (.param .b64 y) twice(.param .b64 x) { .reg .f64 v;"
        "ld.param.f64 v, [x]; add.f64 v, v, v; st.param.f64 [y], v; ret; }!";
    reblas_fragment fragment;
    char *bytes = strdup(ptx);
    ASSERT_SUCCESS(reblas_fragment_load(&fragment, "twice.ptx", bytes, strlen(ptx) - 1));
    memset(bytes, '!', strlen(ptx));
    free(bytes);
    ASSERT_SUCCESS(build_map(fragment, "twice"));
}
END_TEST

static reblas_fragment create_source_fragment(const char *text)
{
    reblas_fragment fragment;
    ASSERT_SUCCESS(reblas_fragment_create(&fragment, "user.cu", text));
    return fragment;
}

/* NVRTC receives no include directory of the toolkit. */
START_TEST(bundled_headers_compile)
{
    reblas_fragment fragment = create_source_fragment(
        "#include <cuComplex.h>\n#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n#include "
        "<cuda_fp8.h>\n"
        "#include <math.h>\n#include <reblas_device.cuh>\n#include <stdint.h>\n"
        "static_assert(sizeof(reblas::vector<int16_t, 4>) == 8 && alignof(reblas::vector<double, "
        "2>) == 16 &&"
        "  sizeof(reblas::vector<uint8_t, 3>::z) == 1 && sizeof(reblas::vector<int64_t, 4>) == "
        "32);" DEVICE_FUNCTION "double f(double x) { return cuCabs(make_cuDoubleComplex(x, M_PI)) "
        "+ INT32_MAX + (double)__half(x) +"
        "  (double)__nv_bfloat16(x) + (double)__nv_fp8_e4m3(x) + isinf(HUGE_VAL); }");
    const char *log;
    RUN_CHECKED("rm -rf cache");
    OK(reblas_fragment_set_precompiled_headers(fragment, _i));
    ASSERT_SUCCESS(reblas_fragment_compile(fragment, 0));
    OK(reblas_fragment_log(fragment, &log));
    ck_assert_str_eq(log, "");
    ck_assert_int_eq(run_shell("find cache -name '*.pch' | grep -q .").status, !_i);
    ASSERT_SUCCESS(build_map(fragment, "f"));
}
END_TEST

/* Returns the compiler's log, whose unused-variable warning shows which header defined ORIGIN.
 * `first` and `second` are include directories; `has_header` adds an in-memory header. */
static const char *compile_and_get_log(bool has_header, const char *first, const char *second)
{
    reblas_fragment fragment = create_source_fragment(
        "#include <stdint.h>\n#ifdef ORIGIN\n__device__ void f() { int ORIGIN; }\n#endif");
    const char *log;
    if (has_header)
        OK(reblas_fragment_add_header(fragment, "stdint.h", "#define ORIGIN PREFERRED"));
    OK(reblas_fragment_define(fragment, "PREFERRED", "in_memory"));
    OK(reblas_fragment_add_include_path(fragment, get_scratch_path(first)));
    OK(reblas_fragment_add_include_path(fragment, get_scratch_path(second)));
    ASSERT_SUCCESS(reblas_fragment_compile(fragment, 0));
    OK(reblas_fragment_log(fragment, &log));
    return log;
}

START_TEST(headers_are_searched_in_order_and_never_stale)
{
    RUN_CHECKED("mkdir -p 'a b' c");
    ck_assert_str_eq(compile_and_get_log(false, "a b", "c"), "");
    RUN_CHECKED("echo '#define ORIGIN second' >c/stdint.h");
    ASSERT_CONTAINS(compile_and_get_log(false, "a b", "c"), "\"second\"");
    RUN_CHECKED(
        "echo '#include \"inner.h\"' >'a b/stdint.h'; echo '#define ORIGIN early' >'a b/inner.h'");
    ASSERT_CONTAINS(compile_and_get_log(false, "a b", "c"), "\"early\"");
    ASSERT_CONTAINS(compile_and_get_log(false, "c", "a b"), "\"second\"");
    ASSERT_CONTAINS(compile_and_get_log(true, "a b", "c"), "\"in_memory\"");
    RUN_CHECKED("cd 'a b'; cp -p inner.h old; sed -i s/early/later/ inner.h; touch -r old inner.h");
    for (int from_cache = 0; from_cache < 2; ++from_cache)
        ASSERT_CONTAINS(compile_and_get_log(false, "a b", "c"), "\"later\"");
}
END_TEST

START_TEST(include_searches_the_header_directory_but_not_the_working_directory)
{
    RUN_CHECKED(
        "mkdir -p top/lib && echo '#error stray' >config.h && echo '#define OUTER' >top/config.h "
        "&& echo '#define INNER' >top/lib/config.h && echo '#include \"config.h\"' >top/lib/lib.h");
    OK(chdir(get_scratch_path("")));
    reblas_fragment fragment =
        create_source_fragment("#include \"config.h\"\n#include \"lib/lib.h\"\n"
                               "#include \"memory.h\"\nOUTER INNER");
    OK(reblas_fragment_add_header(fragment, "-unused header.h", "#error unused"));
    OK(reblas_fragment_add_header(fragment, "memory.h", "#include \"config.h\""));
    OK(reblas_fragment_add_include_path(fragment, get_scratch_path("top")));
    ASSERT_SUCCESS(reblas_fragment_compile(fragment, 0));
}
END_TEST

START_TEST(precompiled_header_count_is_bounded)
{
    RUN_CHECKED("rm -rf cache");
    for (int value = 0; value < 20; ++value) {
        char text[80];
        snprintf(text, sizeof text, "#include <stdint.h>\n#define SCALE %d\nusing R = int;", value);
        ASSERT_SUCCESS(reblas_fragment_compile(create_source_fragment(text), 0));
    }
    ck_assert_str_eq(RUN_CHECKED("find cache -name '*.pch' | wc -l"), "16\n");
}
END_TEST

START_TEST(header_named_by_a_macro_is_never_stale)
{
    for (int edit = 0; edit < 2; ++edit) {
        RUN_CHECKED("echo '%s' >named.h", edit ? "#error edited" : "");
        reblas_fragment fragment =
            make_fragment_in_format(SOURCE,
                                    _i ? "#define NAME \"named.h\"\n#include NAME"
                                       : "#define NAME \"named.h\"\n# /**/ include NAME",
                                    0);
        ck_assert_int_eq(reblas_fragment_compile(fragment, 0), edit ? REBLAS_INVALID_VALUE : 0);
    }
}
END_TEST

START_TEST(compile_error_gives_the_file_and_line)
{
    reblas_fragment fragment;
    const char *log;
    const void *code;
    int64_t bytes;
    OK(reblas_fragment_create(&fragment, "my file.cu",
                              "\r\n\r\n__device__ int broken = nothing;\r\n"));
    ASSERT_FAILS(reblas_fragment_compile(fragment, 0), REBLAS_INVALID_VALUE, "my file.cu(3)");
    OK(reblas_fragment_log(fragment, &log));
    ASSERT_CONTAINS(log, "\"nothing\" is undefined");
    ck_assert_int_eq(reblas_fragment_code(fragment, &code, &bytes), REBLAS_INVALID_VALUE);
    ASSERT_FAILS(reblas_fragment_define(fragment, "A -G", NULL), REBLAS_INVALID_VALUE,
                 "expected a C identifier");
    OK(reblas_fragment_define(fragment, "nothing", "1 + 2"));
    ASSERT_SUCCESS(reblas_fragment_compile(fragment, 0));
    ASSERT_FAILS(reblas_fragment_define(fragment, "LATE", NULL), REBLAS_INVALID_VALUE,
                 "already compiled");
}
END_TEST

START_TEST(sources_with_bom_crlf_or_cr_compile)
{
    RUN_CHECKED("printf '#define FACTOR \\\\\\r\\n 2\\r\\n' >'my header.h'");
    ASSERT_SUCCESS(build_map(
        make_fragment_in_format(SOURCE,
                                "\xef\xbb\xbf#include \"my header.h\"\r\n" DEVICE_FUNCTION
                                "double f(double x)\r\n{ return FACTOR * x; } // caf\xc3\xa9",
                                0),
        "f"));
    ASSERT_SUCCESS(build_map(create_source_fragment("// why\r" TWICE "\r"), "twice"));
}
END_TEST

START_TEST(static_function_of_the_same_name_is_not_called)
{
    static const char helper[] = "static __device__ double twice(double x) { return x; }";
    ASSERT_FAILS(build_map(create_source_fragment(helper), "twice"), REBLAS_INVALID_VALUE, "twice");
    build_for_test(add_test_fragment(make_double_map(create_source_fragment(helper), "twice"),
                                     create_source_fragment(TWICE)));
}
END_TEST

START_TEST(function_defined_twice_is_rejected)
{
    reblas_program map = make_double_map(create_source_fragment(TWICE), "twice");
    ASSERT_FAILS(
        reblas_program_build(add_test_fragment(map, create_source_fragment(TWICE " ")), 90),
        REBLAS_INVALID_VALUE, "twice");
}
END_TEST

#define TWICE_WITH_CXX_LINKAGE "__device__ double twice(double x) { return 2 * x; }"

START_TEST(missing_c_linkage_error_has_a_hint)
{
    ASSERT_FAILS(
        build_map(make_fragment_in_format(_i, TWICE_WITH_CXX_LINKAGE, 90), "twice"),
        REBLAS_INVALID_VALUE,
        "defines the symbol 'twice'. Check the name, and define the function as extern \"C\"");
}
END_TEST

START_TEST(missing_c_linkage_error_for_nvcc_code_has_a_hint)
{
    ASSERT_FAILS(build_map(make_fragment_in_format(NVCC_PTX, TWICE_WITH_CXX_LINKAGE, 90), "twice"),
                 REBLAS_INVALID_VALUE, "extern \"C\"");
}
END_TEST

START_TEST(overload_or_template_error_has_a_hint)
{
    ASSERT_FAILS(build_map(create_source_fragment(
                               _i ? "template <class T> __device__ T twice(T x) { return 2 * x; }"
                                  : TWICE_WITH_CXX_LINKAGE "__device__ int twice(int);"),
                           "twice"),
                 REBLAS_INVALID_VALUE, "cannot be overloaded or a template");
}
END_TEST

START_TEST(numba_debug_information_error_has_a_valid_hint)
{
    ASSERT_FAILS(build_map(make_numba_fragment("ltoir", "c lineinfo"), "halve"),
                 REBLAS_INVALID_VALUE, "without those options, or with output=\"ptx\"");
    ASSERT_FAILS(build_map(make_numba_fragment("ltoir", "numba debug"), "halve"),
                 REBLAS_INVALID_VALUE, "debug=True");
    ASSERT_SUCCESS(build_map(make_numba_fragment("ptx", "c lineinfo"), "halve"));
}
END_TEST

SUITE(ON_HOST, REPEATED(mismatched_or_missing_function_is_reported, NVCC_LTO_IR),
      TEST_IF(mismatched_or_missing_function_from_nvcc_is_reported, has_nvcc),
      TEST(invalid_lto_ir_is_reported_and_the_next_link_succeeds),
      TEST_IF(invalid_files_from_nvcc_are_reported, has_nvcc),
      TEST_IF(ptx_with_high_register_usage_links_into_a_reduction, has_nvcc),
      TEST(ptx_needs_no_nul_terminator_and_is_copied), REPEATED(bundled_headers_compile, 2),
      TEST(headers_are_searched_in_order_and_never_stale),
      REPEATED(header_named_by_a_macro_is_never_stale, 2),
      TEST(static_function_of_the_same_name_is_not_called),
      TEST(include_searches_the_header_directory_but_not_the_working_directory),
      TEST(precompiled_header_count_is_bounded), TEST(compile_error_gives_the_file_and_line),
      TEST(sources_with_bom_crlf_or_cr_compile), TEST(function_defined_twice_is_rejected),
      REPEATED(missing_c_linkage_error_has_a_hint, NVCC_LTO_IR),
      TEST_IF(missing_c_linkage_error_for_nvcc_code_has_a_hint, has_nvcc),
      REPEATED(overload_or_template_error_has_a_hint, 2),
      TEST_IF(numba_debug_information_error_has_a_valid_hint, has_numba_cuda))
