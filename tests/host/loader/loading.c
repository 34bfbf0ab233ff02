/* Each way in which a program loads reblas. The GPU is hidden to keep the tests fast. */
#include "loading.h"

#include <stdlib.h>

/* `linked-SUFFIX` has a DT_RPATH to the mock cuBLAS, relative to $ORIGIN. A copy of the program in
 * another directory cannot find that mock. */
START_TEST(linked_program_is_intercepted)
{
    const char *suffix = releases[_i].suffix;
    ASSERT_CONTAINS(RUN_CHECKED(CLIENT("linked-%s"), suffix), "version -1\n");
    assert_client_dispatched(RUN_CHECKED(NO_GPU REBLAS_RUN CLIENT("linked-%s"), suffix), _i);
    RUN_CHECKED("cp " CLIENT("linked-%s") "relocated", suffix);
    assert_client_dispatched(RUN_CHECKED(NO_GPU "LD_BIND_NOW=1 " REBLAS_RUN "./relocated"), _i);
    assert_client_dispatched(RUN_CHECKED(NO_GPU LIBRARY_PATH "./relocated"), _i);
    assert_client_dispatched(
        RUN_CHECKED(NO_GPU "LD_PRELOAD=libcublas.so.%s " LIBRARY_PATH "./relocated", suffix), _i);
}
END_TEST

START_TEST(dlopen_is_intercepted)
{
    const char *suffix = releases[_i].suffix;
    assert_client_dispatched(
        RUN_CHECKED(NO_GPU REBLAS_RUN CLIENT("dlopen_client") "libcublas.so.%s", suffix), _i);
    assert_client_dispatched(
        RUN_CHECKED(NO_GPU LIBRARY_PATH CLIENT("dlopen_client") "libcublas.so.%s", suffix), _i);
    /* The mock cuBLAS precedes the shims in LD_LIBRARY_PATH. */
    assert_client_dispatched(RUN_CHECKED(NO_GPU REBLAS_RUN "env LD_LIBRARY_PATH=" OLD_DIRECTORY
                                                           ":\"$BUILD/lib/reblas\" " CLIENT(
                                                               "dlopen_client") "libcublas.so.%s",
                                         suffix),
                             _i);
}
END_TEST

/* The system's unversioned symlinks may point to a release other than the build's. */
#define WITH_UNVERSIONED_LINKS                                                                     \
    REAL_CUBLAS "mkdir -p links && ln -sf \"$real\" links/libcublas.so && "                        \
                "ln -sf \"${real%%/*}/" CUDA_SONAME(                                               \
                    "libcublasLt") "\" links/libcublasLt.so && export "                            \
                                   "LD_LIBRARY_PATH=\"links:$LD_LIBRARY_PATH\"; "

START_TEST(relinked_program_and_unversioned_name_get_the_newest_release)
{
    assert_client_dispatched(RUN_CHECKED(NO_GPU CLIENT("relinked")), COUNT_OF(releases) - 1);
    assert_client_dispatched(RUN_CHECKED(NO_GPU WITH_UNVERSIONED_LINKS REBLAS_RUN CLIENT(
                                 "dlopen_client") "libcublas.so"),
                             COUNT_OF(releases) - 1);
}
END_TEST

START_TEST(old_cublas_that_bypasses_the_library_path_keeps_its_lt_and_is_reported)
{
    const char *text = RUN_CHECKED("REBLAS_REPORT=1 " LIBRARY_PATH CLIENT("dlopen_client")
                                       OLD_DIRECTORY "/libcublas.so.%d",
                                   11 + _i);
    ASSERT_CONTAINS(text, "created 4200\n");
    ASSERT_CONTAINS(text, "bypassed: the program opened");
    ASSERT_CONTAINS(text, "old/libcublas.so.1");
}
END_TEST

START_TEST(preloading_creates_no_file_or_thread_and_loads_no_vendor_library)
{
    ck_assert_str_eq(
        RUN_CHECKED(
            "mkdir read_only && chmod 555 read_only && cd read_only && HOME=$PWD REBLAS_CACHE_DIR= "
            "REBLAS_LOG=log REBLAS_REPORT=report " REBLAS_RUN
            "sh -c 'echo hello; grep -c libreblas.so /proc/$$/maps >/dev/null && echo loaded; "
            "grep -E \"libcuda|libnv|" CUDA_SONAME("cublasLt") "|openblas\" /proc/$$/maps; "
                                                               "ls /proc/$$/task | wc -l'; ls -A"),
        "hello\nloaded\n1\n");
}
END_TEST

static const char *const special_prefixes[] = {"a b", "a:b", "a;b c", "a$LIB"};

START_TEST(installation_works_in_a_path_with_special_characters)
{
    setenv("PREFIX", get_scratch_path(special_prefixes[_i]), 1);
    RUN_CHECKED("mkdir \"$PREFIX\" && cp -a \"$BUILD/bin\" \"$BUILD/lib\" \"$PREFIX\"");
    assert_client_dispatched(RUN_CHECKED(NO_GPU "\"$PREFIX/bin/reblas\" run " CLIENT("linked-10")),
                             5);
    const char *text =
        RUN_CHECKED("REBLAS_LOG=1 \"$PREFIX/bin/reblas\" run " CLIENT("blas_program") "2");
    ASSERT_CONTAINS(text, "reblas: dgemm_(");
    ck_assert_ptr_null(strstr(text, "ld.so"));
}
END_TEST

START_TEST(shim_has_the_dependency_of_the_real_library)
{
    static const char *const cases[][2] = {{"libcublas.so", "cublasLtGetVersion"},
                                           {"libcublasLt.so", "cublasLtGetVersion"},
                                           {"libnvblas.so.11", "cublasGetCudartVersion"},
                                           {"libnvblas.so.11", "cublasLtGetVersion"}};
    const char *const expected[] = {"= " CUDA_MAJOR_TEXT, "= " CUDA_MAJOR_TEXT, "= 11080",
                                    "= 111103"};
    for (int i = 0; i < COUNT_OF(cases); ++i)
        ASSERT_CONTAINS(RUN_CHECKED(WITH_UNVERSIONED_LINKS
                                    "%s" CLIENT("loader_probe") "open %s call %s",
                                    _i ? REBLAS_RUN : LIBRARY_PATH, cases[i][0], cases[i][1]),
                        expected[i]);
}
END_TEST

/* NVIDIA's cuBLAS queries cuBLASLt's version, and that call must not resolve to the shim. */
START_TEST(preloaded_current_shim_handles_version_queries)
{
    assert_client_dispatched(
        RUN_CHECKED(NO_GPU "LD_PRELOAD=\"$BUILD/lib/reblas/" CUDA_SONAME(
            "libcublas") "\" timeout 60 " CLIENT("dlopen_client") CUDA_SONAME("libcublas")),
        COUNT_OF(releases) - 1);
}
END_TEST

START_TEST(launcher_forwards_arguments_and_exit_status)
{
    const struct command_result output =
        run_shell(REBLAS_RUN "sh -c 'echo \"$1\"; exit 7' sh 'one  two'");
    ck_assert_str_eq(output.text, "one  two\n");
    ck_assert_int_eq(output.status, 7);
    ck_assert_int_eq(run_shell(REBLAS_RUN "./missing").status, 127);
    ck_assert_int_eq(run_shell("\"$BUILD/bin/reblas\" walk").status, 2);
    ASSERT_CONTAINS(RUN_CHECKED("\"$BUILD/bin/reblas\" --help"), "usage: reblas run");
}
END_TEST

static void assert_one_error_message(const char *text, const char *cause, const char *hint)
{
    ASSERT_CONTAINS(text, "created 1\n");
    ASSERT_CONTAINS(text, cause);
    ASSERT_CONTAINS(text, hint);
    ck_assert_ptr_null(strstr(strstr(text, "reblas: ") + 1, "reblas: "));
}

START_TEST(unusable_cublas_gives_a_status_and_one_line)
{
    static const char *const cases[][2] = {
        {"/missing/libcublas.so.13", "No such file"},
        {"\"$BUILD/lib/reblas/libcublas.so\"", "is reblas itself"},
        {OLD_DIRECTORY "/libcublas.so.10", "is not cuBLAS " CUDA_MAJOR_TEXT},
    };
    assert_one_error_message(RUN_CHECKED("REBLAS_CUBLAS=%s " CLIENT("relinked"), cases[_i][0]),
                             cases[_i][1], "set it to NVIDIA's " CUDA_SONAME("libcublas"));
}
END_TEST

START_TEST(missing_driver_gives_a_status_and_one_line)
{
    assert_one_error_message(RUN_CHECKED(CLIENT("relinked")), "libcuda.so.1",
                             "install an NVIDIA driver");
}
END_TEST

START_TEST(calls_appear_in_log_report_and_nvtx_ranges)
{
    const char *text =
        RUN_CHECKED(NO_GPU "REBLAS_LOG='a log' REBLAS_REPORT=1 NVTX_INJECTION64_PATH=" CLIENT(
            "libnvtx_injection.so") REBLAS_RUN CLIENT("linked-11") "; cat 'a log'");
    ASSERT_CONTAINS(text, "range cublasGetVersion_v2\nrange ends\nversion 111103");
    ASSERT_CONTAINS(text, "reblas: cublasCreate_v2(...) route=vendor (passed on) staged=0 "
                          "CUBLAS_STATUS_NOT_INITIALIZED");
    ASSERT_CONTAINS(text, "cublasGetVersion_v2                         1  none    version of");
}
END_TEST

SUITE(ON_HOST, REPEATED(linked_program_is_intercepted, COUNT_OF(releases)),
      REPEATED(dlopen_is_intercepted, COUNT_OF(releases)),
      TEST(relinked_program_and_unversioned_name_get_the_newest_release),
      REPEATED(old_cublas_that_bypasses_the_library_path_keeps_its_lt_and_is_reported,
               OLD_LT_RELEASE_COUNT),
      TEST(preloading_creates_no_file_or_thread_and_loads_no_vendor_library),
      REPEATED(installation_works_in_a_path_with_special_characters, COUNT_OF(special_prefixes)),
      REPEATED(shim_has_the_dependency_of_the_real_library, 2),
      TEST(preloaded_current_shim_handles_version_queries),
      TEST(launcher_forwards_arguments_and_exit_status),
      REPEATED(unusable_cublas_gives_a_status_and_one_line, 3),
      TEST_IF(missing_driver_gives_a_status_and_one_line, has_no_gpu),
      TEST(calls_appear_in_log_report_and_nvtx_ranges))
