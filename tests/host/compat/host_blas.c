/* The host BLAS symbols, with the GPU hidden: every call must reach its caller's own BLAS
 * library. */
#include "host_blas.h"
#include "commands.h"
#include "suite.h"

#define NO_GPU "export CUDA_VISIBLE_DEVICES=; "
#define PROGRAM CLIENT("blas_program")
#define PLUGINS(mode)                                                                              \
    NO_GPU "cd \"$BUILD/tests/clients\" && REBLAS_ROUTE=%s " REBLAS_RUN                            \
           "timeout 60 ./blas_plugin_host " mode " "
#define BOTH_CALLS(tag) tag " nt 1 1 1 1 1 1\ncblas 102 111 111 " tag " NN 1 1 1 1 1 1\n= 66\n"

/* The route `gpu` sends even small calls through the dispatcher. */
static const char *const routes[] = {"auto", "gpu"};

START_TEST(each_plugin_keeps_its_own_library)
{
    const char *expected =
        BOTH_CALLS("lp64") BOTH_CALLS("ilp64") BOTH_CALLS("suffixed") BOTH_CALLS("scipy");
    ck_assert_str_eq(RUN_CHECKED(PLUGINS("%s") "./libplugin_lp64.so ./libplugin_ilp64.so "
                                               "./libplugin_suffixed.so ./libplugin_scipy.so",
                                 routes[_i % 2], _i < 2 ? "keep" : "close"),
                     expected);
}
END_TEST

/* Each case also runs without reblas, which confirms the library that the loader selects. */
static const struct {
    const char *arguments, *expected;
} global_cases[] = {
    {"global:./libmock_global.so ./libplugin_lp64.so", BOTH_CALLS("global")},
    {"now:./libmock_global.so ./libplugin_lp64.so", BOTH_CALLS("lp64")},
    {"now:./libmock_global.so global:./libmock_global.so ./libplugin_lp64.so",
     BOTH_CALLS("global")},
    {"now:./libplugin_lp64.so global:./libmock_global.so ./libplugin_lp64.so", BOTH_CALLS("lp64")},
    {"lazy:./libplugin_lp64.so global:./libmock_global.so ./libplugin_lp64.so",
     BOTH_CALLS("global")},
    {"global:./libplugin_global.so ./libplugin_lp64.so", BOTH_CALLS("global")},
    {"now:./libmock_global.so global:./libmock_lp64.so global:./libmock_global.so "
     "./libplugin_global.so",
     BOTH_CALLS("lp64")},
};

START_TEST(library_opened_globally_precedes_the_plugins_own)
{
    const char *arguments = global_cases[_i].arguments;
    ck_assert_str_eq(
        RUN_CHECKED("cd \"$BUILD/tests/clients\" && ./blas_plugin_host keep %s", arguments),
        global_cases[_i].expected);
    ck_assert_str_eq(RUN_CHECKED(PLUGINS("keep") "%s", "auto", arguments),
                     global_cases[_i].expected);
}
END_TEST

START_TEST(tail_call_finds_the_only_library)
{
    ck_assert_str_eq(RUN_CHECKED(PLUGINS("tail") "./libplugin_ilp64.so", routes[_i]),
                     "ilp64 nn 1 1 1 1 1 1\n= 6\n");
}
END_TEST

START_TEST(plugin_uses_the_blas_of_its_parent_library)
{
    ck_assert_str_eq(
        RUN_CHECKED(PLUGINS("keep") "./libplugin_ilp64.so ./libplugin_parent.so", "auto"),
        BOTH_CALLS("ilp64") BOTH_CALLS("lp64"));
}
END_TEST

START_TEST(plugin_with_an_embedded_blas_is_unloaded)
{
    ck_assert_str_eq(
        RUN_CHECKED(PLUGINS("close") "./libplugin_embedded.so ./libplugin_ilp64.so", "auto"),
        BOTH_CALLS("embedded") BOTH_CALLS("ilp64"));
}
END_TEST

START_TEST(relinked_plugins_may_be_unloaded)
{
    ck_assert_str_eq(
        RUN_CHECKED("cd \"$BUILD/tests/clients\" && ./blas_plugin_host close "
                    "./librelinked_lp64.so ./librelinked_ilp64.so ./librelinked_lp64.so"),
        BOTH_CALLS("lp64") BOTH_CALLS("ilp64") BOTH_CALLS("lp64"));
}
END_TEST

START_TEST(symbols_without_a_provider_follow_blas_conventions)
{
    ck_assert_str_eq(RUN_CHECKED(NO_GPU
                                 "echo NVBLAS_GPU_DISABLED_DGEMM >off.conf; REBLAS_ROUTE=gpu "
                                 "NVBLAS_CONFIG_FILE=off.conf " CLIENT("blas_without_provider")),
                     "6 20\nreblas: scipy_cblas_dgemm: invalid argument 4\n"
                     "reblas: scipy_cblas_dgemm: invalid argument 9\n");
    ASSERT_CONTAINS(RUN_CHECKED(NO_GPU "REBLAS_ROUTE=gpu " CLIENT("blas_without_provider")),
                    "6 20\n");
}
END_TEST

START_TEST(preloaded_wrapper_is_called_once)
{
    ck_assert_str_eq(RUN_CHECKED("LD_PRELOAD=" CLIENT("libblas_wrapper.so") REBLAS_RUN PROGRAM "4"),
                     "wrapped\n4 right\n");
}
END_TEST

START_TEST(constructor_may_join_a_thread_that_calls_dgemm)
{
    ck_assert_str_eq(
        RUN_CHECKED("export OPENBLAS_NUM_THREADS=1; " PLUGINS("keep") "./libblas_constructor.so",
                    "auto"),
        "= 2604\n");
}
END_TEST

START_TEST(preloaded_library_still_overrides_the_callers)
{
    const char *text = RUN_CHECKED("cd \"$BUILD/tests/clients\" && " REBLAS_RUN
                                   "sh -c 'LD_PRELOAD=$LD_PRELOAD:libopenblas.so.0 "
                                   "./blas_plugin_host keep ./libplugin_lp64.so'");
    ck_assert_str_eq(text, "= 66\n");
}
END_TEST

START_TEST(internal_calls_of_a_blas_library_are_forwarded)
{
    const char *text =
        RUN_CHECKED("export REBLAS_LOG=1; " PLUGINS("keep") "./libplugin_lp64.so", "auto");
    ck_assert_int_eq(count_occurrences(text, "reblas: dgemm_("), 1);
    ck_assert_int_eq(count_occurrences(text, "reblas: cblas_dgemm("), 1);
}
END_TEST

START_TEST(flags_and_invalid_arguments_follow_blas_conventions)
{
    static const char *const programs[] = {REBLAS_RUN PROGRAM, CLIENT("blas_program_relinked"),
                                           CLIENT("blas_program_nvblas"),
                                           REBLAS_RUN CLIENT("blas_program_nvblas")};
    ck_assert_str_eq(
        RUN_CHECKED(NO_GPU "REBLAS_ROUTE=%s %s flags 2 300 solve200", routes[_i % 2],
                    programs[_i / 2]),
        "xerbla DGEMM 8\nxerbla DGEMM 8\nflags 6 6 0\n2 right\n300 right\nsolve200 right\n");
}
END_TEST

START_TEST(missing_cpu_blas_is_reported)
{
    const char *text =
        RUN_CHECKED(NO_GPU "REBLAS_CPU_BLAS=/missing " CLIENT("blas_program_relinked") "flags");
    ASSERT_CONTAINS(text, "xerbla DGEMM 8\nxerbla DGEMM 8\nflags -nan -nan 0\n");
    ASSERT_CONTAINS(text, "dgemm_ failed, and its result is NaN");
    ASSERT_CONTAINS(text, "install OpenBLAS or set REBLAS_CPU_BLAS");
}
END_TEST

START_TEST(small_workload_loads_no_gpu_library)
{
    ck_assert_str_eq(RUN_CHECKED(REBLAS_RUN PROGRAM "2x1000 100x20 500 maps"),
                     "2x1000 right\n100x20 right\n500 right\n");
}
END_TEST

START_TEST(large_workload_and_forks_are_correct_and_silent_without_a_gpu)
{
    ck_assert_str_eq(
        RUN_CHECKED(NO_GPU "OPENBLAS_NUM_THREADS=1 " REBLAS_RUN PROGRAM "1000x30 fork 700"),
        "1000x30 right\n700 right\n700 right\n700 right\n700 right\n");
}
END_TEST

START_TEST(only_option_selects_blas_or_cublas)
{
    static const char *const cases[][2] = {{"", "1 version 111103"},
                                           {"--only blas", "1 version -1"},
                                           {"--only cublas", "0 version 111103"}};
    RUN_CHECKED("mkdir 'only %d' && cp -a \"$BUILD/bin\" \"$BUILD/lib\" 'only %d'", _i, _i);
    for (int has_space = 0; has_space < 2; ++has_space)
        ASSERT_CONTAINS(
            RUN_CHECKED(NO_GPU "root=$BUILD; [ %d = 0 ] || root='only %d'; run() { "
                               "\"$root/bin/reblas\" run %s \"$@\"; }; "
                               "echo $(REBLAS_LOG=1 run " PROGRAM
                               "2 2>&1 | grep -c dgemm_) $(run " CLIENT("linked-11") "2>/dev/null)",
                        has_space, _i, cases[_i][0]),
            cases[_i][1]);
    ck_assert_int_eq(run_shell(REBLAS_RUN "--only fft true").status, 2);
}
END_TEST

START_TEST(nvblas_conf_is_applied)
{
    const char *text = RUN_CHECKED(NO_GPU "mkdir 'my conf' && cd 'my conf' && cp " CLIENT(
        "libmock_lp64.so") "'a blas.so' && "
                           "printf '\\357\\273\\277# from Windows\\r\\nNVBLAS_LOGFILE  a "
                           "log\\r\\nNVBLAS_TRACE_LOG_ENABLED\\r\\n\\r\\n"
                           "NVBLAS_CPU_BLAS_LIB ./a blas.so # ours\\r\\nNVBLAS_GPU_LIST 0 "
                           "1\\r\\nNVBLAS_TILE_DIM 2048\\r\\nNVBLAS_AUTOPIN_MEM_ENABLED\\r\\n"
                           "NVBLAS_CPU_RATIO_CGEMM 0.07\\rNVBLAS_GPU_DISABLED_DGEMM' "
                           ">nvblas.conf && " CLIENT("blas_program_nvblas") "1 && cat 'a log'");
    ck_assert_str_eq(
        text, "lp64 NN 1 1 1 1 1 1\n1 right\nreblas: dgemm_ m=1 n=1 k=1 route=cpu (nvblas.conf)\n");
}
END_TEST

START_TEST(repeated_key_of_nvblas_conf_takes_the_last_usable_value)
{
    const char *text = RUN_CHECKED(
        NO_GPU "printf 'NVBLAS_CPU_BLAS_LIB %%s\\n' " CLIENT("libmock_global.so")
            CLIENT("libmock_lp64.so") "%s >twice.conf; printf 'NVBLAS_LOGFILE %%s\\n' first last "
                                      ">>twice.conf; echo NVBLAS_TRACE_LOG_ENABLED >>twice.conf; "
                                      "NVBLAS_CONFIG_FILE=twice.conf " CLIENT(
                                          "blas_program_nvblas") "1 && test -s last && test ! "
                                                                 "-e first",
        _i ? "/missing.so" : "");
    ASSERT_CONTAINS(text, "lp64 NN 1 1 1 1 1 1\n1 right\n");
    ck_assert_int_eq(count_occurrences(text, "line 3, is ignored"), _i);
}
END_TEST

START_TEST(invalid_line_of_nvblas_conf_is_reported)
{
    static const char *const cases[][2] = {
        {"NVBLAS_TILE 3", "line 2, is ignored: NVBLAS_TILE is not an NVBLAS key"},
        {"NVBLAS_GPU_LIST 0,1", "line 2, is ignored: NVBLAS_GPU_LIST requires ALL"},
        {"NVBLAS_GPU_DISABLED_DGEMV", "NVBLAS_GPU_DISABLED_DGEMV names no routine"},
        {"NVBLAS_CPU_BLAS_LIB /missing.so", "NVBLAS_CPU_BLAS_LIB /missing.so: cannot open"},
        {"N\\0V\\0", "is not plain text"}};
    const char *text =
        RUN_CHECKED("printf '\\n%s\\n' >bad.conf; NVBLAS_CONFIG_FILE=bad.conf " CLIENT(
                        "blas_program_nvblas") "2",
                    cases[_i][0]);
    ASSERT_CONTAINS(text, cases[_i][1]);
    ASSERT_CONTAINS(text, "2 right");
}
END_TEST

START_TEST(netlib_tester_passes)
{
    ck_assert_int_ge(count_occurrences(run_blas_tester(_i, "gpu"), "cpu     no GPU"), 6);
}
END_TEST

START_TEST(pblas_tester_passes_on_four_ranks)
{
    ASSERT_CONTAINS(run_pblas_tester(_i, "auto"), "gemm_");
}
END_TEST

START_TEST(numpy_and_scipy_pass_their_tests)
{
    const char *report = run_numpy_and_scipy_tests("auto");
    ASSERT_CONTAINS(report, "dgemm");
    ck_assert_str_eq(
        RUN_CHECKED(NO_GPU "REBLAS_ROUTE=gpu " REBLAS_RUN PYTHON CLIENT("numpy_client.py") "200"),
        "right\n");
}
END_TEST

SUITE(ON_HOST, REPEATED(each_plugin_keeps_its_own_library, 4),
      REPEATED(library_opened_globally_precedes_the_plugins_own, COUNT_OF(global_cases)),
      REPEATED(repeated_key_of_nvblas_conf_takes_the_last_usable_value, 2),
      REPEATED(tail_call_finds_the_only_library, 2),
      TEST(plugin_uses_the_blas_of_its_parent_library),
      TEST(plugin_with_an_embedded_blas_is_unloaded), TEST(relinked_plugins_may_be_unloaded),
      TEST(symbols_without_a_provider_follow_blas_conventions),
      TEST(preloaded_wrapper_is_called_once), TEST(constructor_may_join_a_thread_that_calls_dgemm),
      TEST(preloaded_library_still_overrides_the_callers),
      TEST(internal_calls_of_a_blas_library_are_forwarded),
      REPEATED(flags_and_invalid_arguments_follow_blas_conventions, 8),
      TEST(missing_cpu_blas_is_reported), TEST(small_workload_loads_no_gpu_library),
      TEST(large_workload_and_forks_are_correct_and_silent_without_a_gpu),
      REPEATED(only_option_selects_blas_or_cublas, 3), TEST(nvblas_conf_is_applied),
      REPEATED(invalid_line_of_nvblas_conf_is_reported, 5),
      REPEATED_IF(netlib_tester_passes, BLAS_TESTER_COUNT, has_no_gpu),
      REPEATED_IF(pblas_tester_passes_on_four_ranks, PBLAS_TESTER_COUNT, has_scalapack),
      TEST_IF(numpy_and_scipy_pass_their_tests, has_numpy_and_scipy))
