/* End-to-end tests of client programs under `reblas run`. */
#include "checked_output.h"
#include "loading.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void assert_client_results(const char *text)
{
    ASSERT_CONTAINS(text, "products 6 6 6\ndestroyed 0\n");
    ASSERT_CONTAINS(text, "cublasSdot_v2                               1  gpu     own kernel");
}

START_TEST(each_soname_computes_correct_results)
{
    assert_client_results(RUN_CHECKED(
        _i % 2 ? "REBLAS_REPORT=1 " REBLAS_RUN CLIENT(
                     "dlopen_client") "libcublas.so.%s >out 2>report; cat out report"
               : "REBLAS_REPORT=1 " REBLAS_RUN CLIENT("linked-%s") ">out 2>report; cat out report",
        releases[_i].suffix));
}
END_TEST

static bool is_client_built(const char *client)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tests/clients/%s", get_build_directory(), client);
    return access(path, X_OK) == 0;
}

static bool has_cuda_10(void) { return is_client_built("built_for_cuda_10"); }
static bool has_cusolver(void) { return is_client_built("cholesky"); }

START_TEST(program_built_against_cuda_10_runs)
{
    const char *text = RUN_CHECKED(
        "REBLAS_REPORT=1 " REBLAS_RUN CLIENT("built_for_cuda_10") ">out 2>report; cat out report");
    ASSERT_CONTAINS(text, "version 10202\n");
    assert_client_results(text);
}
END_TEST

START_TEST(cusolver_runs_on_reblas)
{
    const char *text = RUN_CHECKED("LD_BIND_NOW=1 REBLAS_REPORT=1 " REBLAS_RUN CLIENT("cholesky"));
    ASSERT_CONTAINS(text, "factor 2 1 2\n");
    ASSERT_CONTAINS(text, "reblas report");
}
END_TEST

START_TEST(scalar_in_a_memory_pool_is_not_classified_as_heap)
{
    ck_assert_str_eq(
        RUN_CHECKED("%s " CLIENT("pool_scalar"), _i ? "/lib64/ld-linux-x86-64.so.2" : ""), "42\n");
}
END_TEST

START_TEST(examples_run)
{
    ASSERT_CONTAINS(RUN_CHECKED(REBLAS_RUN "\"$BUILD/examples/plain_cublas\""), "is 316.227766");
    ASSERT_CONTAINS(RUN_CHECKED("\"$BUILD/examples/user_function\""), "(4, 6, 3) is 5\n");
    const char *text =
        RUN_CHECKED("OPENBLAS_NUM_THREADS=1 REBLAS_LOG=1 \"$BUILD/examples/host_arrays\"");
    ASSERT_CONTAINS(text, "route=cpu (estimated CPU time < GPU time) staged=0");
    /* A and B are the same array, which is uploaded once; C is only downloaded. */
    ASSERT_CONTAINS(text, "route=vendor (in tiles) staged=64000000 ");
    ASSERT_CONTAINS(text, "of ones is 2000");
}
END_TEST

static bool has_torch(void) { return has_python_module("torch"); }
static bool has_cupy(void) { return has_python_module("cupy"); }
static bool has_jax(void) { return has_python_module("jax"); }
static bool has_torch_samples(void) { return has_torch() && has_python_module("expecttest"); }

/* Runs `command` concurrently for each of `types`, since import and compilation dominate the time.
 * `command` reads the type from $type, and must write its report to $type.report. */
static void run_for_each_type(const char *client, const char *types, const char *command)
{
    const char *text = run_and_check_output(
        "client=%s; mkdir $client && cd $client || exit; clients=\"$BUILD/tests/clients\"; "
        "export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1; "
        "for type in %s; do { { %s; } 2>$type.errors || "
        "{ echo \"FAILED $client $type\"; tail -n 8 $type.errors; }; } & done; wait; "
        "cat *.report | " CALLS_BY_ROUTE,
        client, types, command);
    ASSERT_CONTAINS(text, "calls on route gpu");
    ck_assert_ptr_null(strstr(text, "bypassed"));
}

static void compare_runs(const char *client, const char *types)
{
    run_for_each_type(client, types,
                      "python3 \"$clients/$client.py\" $type $type.expected & "
                      "REBLAS_REPORT=$type.report " REBLAS_RUN
                      "python3 \"$clients/$client.py\" $type $type.actual; actual=$?; wait $! && "
                      "[ $actual = 0 ] && python3 \"$clients/cases.py\" \"$client $type\" "
                      "$type.actual $type.expected");
}

static void assert_matmul_is_intercepted(const char *client)
{
    run_and_check_output("grep -h '^cublasLtMatmul ' %s/float32.report", client);
}

#define BLAS_TYPES "float32 float64 complex64 complex128"

START_TEST(pytorch_gives_the_same_results)
{
    compare_runs("torch_client", "float32 float64 complex128");
    assert_matmul_is_intercepted("torch_client");
}
END_TEST

START_TEST(pytorch_operator_samples_agree)
{
    /* Disable the kernel caches, or the second run would reuse the kernels that PyTorch compiled in
     * the first run. */
    setenv("USE_PYTORCH_KERNEL_CACHE", "0", 1);
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    run_for_each_type("torch_operators", BLAS_TYPES " float16 bfloat16",
                      "REBLAS_REPORT=$type.report " REBLAS_RUN
                      "python3 \"$clients/$client.py\" run cuda $type | "
                      "python3 \"$clients/$client.py\" compare");
}
END_TEST

START_TEST(cupy_gives_the_same_results) { compare_runs("cupy_client", BLAS_TYPES " float16"); }
END_TEST

START_TEST(jax_gives_the_same_results)
{
    compare_runs("jax_client", BLAS_TYPES " bfloat16");
    assert_matmul_is_intercepted("jax_client");
}
END_TEST

static bool has_triton(void) { return has_torch() && has_python_module("triton"); }
static bool has_nvmath(void) { return has_cupy() && has_python_module("nvmath"); }

/* Asserts that `script` prints the same output with and without reblas. Returns that output,
 * followed by the report. */
static const char *run_with_and_without_reblas(const char *script)
{
    return RUN_CHECKED(
        "script=\"$BUILD/tests/clients/%s\"; rm -f report; python3 \"$script\" >expected & "
        "REBLAS_REPORT=report " REBLAS_RUN "python3 \"$script\" >actual && wait $! && "
        "diff expected actual && cat actual && touch report && cat report",
        script);
}

START_TEST(triton_finds_cublas_lt_through_cublas)
{
    const char *text = run_with_and_without_reblas("triton_client.py");
    ASSERT_CONTAINS(text, "exact\n");
    ASSERT_CONTAINS(text, "cublasLtMatmul  ");
}
END_TEST

START_TEST(nvmath_gets_the_release_that_it_requested)
{
    const char *text = run_with_and_without_reblas("nvmath_client.py");
    ASSERT_CONTAINS(text, "exact\n");
    ASSERT_CONTAINS(text, "cublasSdot_v2                               1  gpu     own kernel");
    ASSERT_CONTAINS(text, "cublasLtMatmul  ");
    ck_assert_ptr_null(strstr(text, "bypassed"));
}
END_TEST

START_TEST(cublas_opened_by_path_is_intercepted)
{
    const char *text = RUN_CHECKED(REAL_CUBLAS "REBLAS_REPORT=1 " REBLAS_RUN CLIENT(
        "dlopen_client") "\"$real\" >out 2>report; cat out report");
    assert_client_results(text);
    ck_assert_ptr_null(strstr(text, "bypassed"));
}
END_TEST

/* A symbolic link to the installed library simulates a program's bundled copy of an older
 * release. */
START_TEST(program_falls_back_to_its_bundled_cublas)
{
    const char *text = RUN_CHECKED(
        REAL_CUBLAS "mkdir -p own && ln -sf \"$real\" own/libcublas.so.10 && "
                    "LD_LIBRARY_PATH=\"own:$(dirname \"$real\"):$LD_LIBRARY_PATH\" "
                    "REBLAS_CUBLAS=/missing REBLAS_REPORT=1 " REBLAS_RUN CLIENT(
                        "dlopen_client") "libcublas.so.10 >out 2>report; cat out report");
    ASSERT_CONTAINS(text, "products 6 6 6\ndestroyed 0\n");
    ASSERT_CONTAINS(text, "fallback: calls of libcublas.so.10 went to ");
}
END_TEST

SUITE(ON_GPU, REPEATED(each_soname_computes_correct_results, COUNT_OF(releases)),
      TEST_IF(program_built_against_cuda_10_runs, has_cuda_10),
      TEST_IF(cusolver_runs_on_reblas, has_cusolver), TEST(examples_run),
      REPEATED(scalar_in_a_memory_pool_is_not_classified_as_heap, 2),
      TEST_IF(pytorch_gives_the_same_results, has_torch),
      TEST_IF(pytorch_operator_samples_agree, has_torch_samples),
      TEST(cublas_opened_by_path_is_intercepted), TEST(program_falls_back_to_its_bundled_cublas),
      TEST_IF(triton_finds_cublas_lt_through_cublas, has_triton),
      TEST_IF(nvmath_gets_the_release_that_it_requested, has_nvmath),
      TEST_IF(cupy_gives_the_same_results, has_cupy), TEST_IF(jax_gives_the_same_results, has_jax))
