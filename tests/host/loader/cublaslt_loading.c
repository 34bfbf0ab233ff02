/* The interception of the current cuBLASLt by each loading method. The mock cublasLtMatmul returns
 * 200 or 300, and the mock cublasGetCudartVersion adds 4000 from a private function to that. */
#include "loading.h"

#include <gnu/libc-version.h>

#define CUBLAS CUDA_SONAME("libcublas")
#define CUBLAS_LT CUDA_SONAME("libcublasLt")
#define SET_VARIABLES                                                                              \
    NO_GPU "export REBLAS_REPORT=1; clients=\"$BUILD/tests/clients\"; "                            \
           "shims=\"$BUILD/lib/reblas\"; mock=$clients/current-200; "
#define PROBE REBLAS_RUN CLIENT("loader_probe")
#define ONE_FORWARDED_CALL "cublasLtMatmul                              1  vendor  "

static bool has_audit_module(void) { return strverscmp(gnu_get_libc_version(), "2.35") >= 0; }
static bool has_python(void) { return run_shell(PYTHON "-c 'import ctypes, numpy'").status == 0; }

/* The count of 1 shows that the call from the mock cuBLAS did not enter reblas's routing. */
static void assert_intercepted_once(const char *text)
{
    ASSERT_CONTAINS(text, ONE_FORWARDED_CALL "cuBLASLt validates the arguments");
    ck_assert_msg(!strstr(text, "bypassed") && !strstr(text, "ld.so") &&
                      !strstr(text, "no version information"),
                  "%s", text);
}

static const char *const launchers[] = {REBLAS_RUN, "LD_BIND_NOW=1 " REBLAS_RUN "--only cublas",
                                        "LD_PRELOAD=" CLIENT("libold_glibc.so") REBLAS_RUN,
                                        "LD_PRELOAD=\"$shims/" CUBLAS "\""};

static const char *const clients[] = {"alone", "before_cublas", "after_cublas"};

START_TEST(linked_program_is_intercepted)
{
    for (int i = 0; i < COUNT_OF(clients); ++i) {
        const char *text =
            RUN_CHECKED(SET_VARIABLES "%s \"$clients/matmul_%s\"", launchers[_i], clients[i]);
        ASSERT_CONTAINS(text, i == 0 ? "matmul 200\n" : "matmul 200\ncublas 4200\n");
        assert_intercepted_once(text);
    }
}
END_TEST

START_TEST(library_path_intercepts_only_after_cublas)
{
    for (int i = 0; i < COUNT_OF(clients); ++i) {
        const char *text =
            RUN_CHECKED(SET_VARIABLES LIBRARY_PATH "\"$clients/matmul_%s\"", clients[i]);
        ASSERT_CONTAINS(text, i == 0 ? "matmul 200\n" : "matmul 200\ncublas 4200\n");
        ck_assert_int_eq(count_occurrences(text, ONE_FORWARDED_CALL),
                         strcmp(clients[i], "after_cublas") == 0);
    }
}
END_TEST

START_TEST(relinked_program_is_intercepted)
{
    const char *text =
        RUN_CHECKED(SET_VARIABLES "REBLAS_CUBLAS=\"$mock/" CUBLAS "\" %s" CLIENT("matmul_relinked"),
                    _i ? REBLAS_RUN : "");
    ASSERT_CONTAINS(text, "matmul 200\n");
    assert_intercepted_once(text);
}
END_TEST

static const char *const requests[] = {
    "open " CUBLAS_LT,
    "open \"$mock/" CUBLAS_LT "\"",
    "open links/libcublasLt.so",
    "open " CUBLAS,
    "open " CUBLAS " noload " CUBLAS_LT,
    "open " CUBLAS_LT " open \"$mock/../current-200/" CUBLAS_LT "\"",
    "open libcublas.so.10 call cublasGetLoggerCallback open " CUBLAS_LT};

START_TEST(dlsym_finds_the_shim_and_the_private_functions)
{
    const char *text = RUN_CHECKED(
        SET_VARIABLES "mkdir -p links && ln -sf \"$mock/" CUBLAS_LT "\" links/libcublasLt.so && "
                      "LD_LIBRARY_PATH=$mock " PROBE
                      "%s call cublasLtMatmul call cublasLtOfNewerRelease",
        requests[_i]);
    ASSERT_CONTAINS(text, "cublasLtMatmul = 200\ncublasLtOfNewerRelease = 4000\n");
    assert_intercepted_once(text);
}
END_TEST

START_TEST(unrequested_or_missing_library_is_not_found)
{
    ck_assert_str_eq(RUN_CHECKED(SET_VARIABLES "LD_LIBRARY_PATH=$mock " PROBE "noload " CUBLAS_LT
                                               " default cublasLtMatmul open /missing/" CUBLAS_LT
                                               " mapped libcublas"),
                     CUBLAS_LT " is not loaded\ncublasLtMatmul is undefined\n/missing/" CUBLAS_LT
                               " is not loaded\n");
}
END_TEST

START_TEST(second_copy_keeps_its_own_functions)
{
    ASSERT_CONTAINS(RUN_CHECKED(SET_VARIABLES PROBE
                                "open \"$mock/" CUBLAS_LT
                                "\" call cublasLtMatmul open \"$clients/current-300/" CUBLAS_LT
                                "\" call cublasLtMatmul"),
                    "cublasLtMatmul = 200\ncublasLtMatmul = 300\n");
}
END_TEST

/* Both shims are loaded before either of the libraries that they depend on. */
START_TEST(cublas_comes_from_the_directory_of_the_requested_cublaslt)
{
    ASSERT_CONTAINS(
        RUN_CHECKED(SET_VARIABLES REBLAS_RUN
                    "sh -c 'LD_PRELOAD=\"$LD_PRELOAD $1\" exec \"$0\" mapped /" CUBLAS "' " CLIENT(
                        "loader_probe") "\"" CUBLAS " $clients/current-300/" CUBLAS_LT "\""),
        "current-300/" CUBLAS);
}
END_TEST

START_TEST(program_keeps_its_cublaslt_if_cublas_is_unusable)
{
    const char *text = RUN_CHECKED(
        SET_VARIABLES "REBLAS_CUBLAS=/missing %s " CLIENT("matmul_alone"), launchers[_i]);
    ASSERT_CONTAINS(text, "matmul 200\n");
    ASSERT_CONTAINS(text, "fallback: calls of libcublas");
}
END_TEST

START_TEST(only_blas_option_does_not_intercept_cublaslt)
{
    ck_assert_str_eq(RUN_CHECKED(SET_VARIABLES REBLAS_RUN "--only blas " CLIENT("matmul_alone")),
                     "matmul 200\n");
}
END_TEST

START_TEST(python_preload_intercepts_a_linked_module)
{
    const char *text = RUN_CHECKED(
        SET_VARIABLES
        "cc -shared -fPIC -o module.so -xc - -xnone \"$mock/" CUBLAS_LT
        "\" -Wl,-rpath,\"$mock\" <<END &&\n"
        "long cublasLtMatmul(); int multiply(void) { return cublasLtMatmul(0L, 0L); }\nEND\n"
        "PYTHONPATH=\"$BUILD/tests/python\" " PYTHON
        "-c 'import ctypes, reblas; reblas.preload(); print(\"matmul\", "
        "ctypes.CDLL(\"./module.so\").multiply())'");
    ASSERT_CONTAINS(text, "matmul 200\n");
    assert_intercepted_once(text);
}
END_TEST

START_TEST(enabled_logger_forwards_every_call)
{
    static const char *const commands[] = {
        "CUBLASLT_LOG_LEVEL=2 " REBLAS_RUN CLIENT("matmul_alone"),
        "CUBLASLT_LOG_MASK=16 " REBLAS_RUN CLIENT("matmul_alone"),
        REBLAS_RUN CLIENT("matmul_alone") "log"};
    ASSERT_CONTAINS(RUN_CHECKED(SET_VARIABLES "%s", commands[_i]),
                    ONE_FORWARDED_CALL "the cuBLASLt logger is enabled");
}
END_TEST

/* NVIDIA's cuBLAS imports about 80 private symbols, which RTLD_NOW resolves. */
START_TEST(installed_cublas_loads_on_top_of_the_shim)
{
    const char *text =
        RUN_CHECKED(REAL_CUBLAS SET_VARIABLES
                    "LD_BIND_NOW=1 " PROBE "open \"${real%%/*}/" CUBLAS_LT
                    "\" call cublasLtMatmul open \"$real\" call cublasGetCudartVersion");
    ASSERT_CONTAINS(text, "cublasGetCudartVersion = " CUDA_MAJOR_TEXT);
    assert_intercepted_once(text);
}
END_TEST

SUITE(ON_HOST, REPEATED(linked_program_is_intercepted, COUNT_OF(launchers)),
      TEST(library_path_intercepts_only_after_cublas), REPEATED(relinked_program_is_intercepted, 2),
      REPEATED_IF(dlsym_finds_the_shim_and_the_private_functions, COUNT_OF(requests),
                  has_audit_module),
      TEST_IF(unrequested_or_missing_library_is_not_found, has_audit_module),
      TEST(second_copy_keeps_its_own_functions),
      TEST_IF(cublas_comes_from_the_directory_of_the_requested_cublaslt, has_audit_module),
      REPEATED(program_keeps_its_cublaslt_if_cublas_is_unusable, COUNT_OF(launchers)),
      TEST(only_blas_option_does_not_intercept_cublaslt),
      TEST_IF(python_preload_intercepts_a_linked_module, has_python),
      REPEATED(enabled_logger_forwards_every_call, 3),
      TEST_IF(installed_cublas_loads_on_top_of_the_shim, has_audit_module))
