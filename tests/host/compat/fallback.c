/* A program falls back to its own cuBLAS where reblas cannot run. The mock cuBLAS's version is -1,
 * and its cublasCreate returns 4200 if its call resolves to the mock cuBLASLt in the same
 * directory. */
#include "loading.h"

#define OWN_COPY_OUTPUT "version -1\ncreated 4200\n"
#define SHIMS "\"$BUILD/lib/reblas\""
#define MOCK_DRIVER(version, capability)                                                           \
    "export MOCK_DRIVER_VERSION=" version " MOCK_COMPUTE_CAPABILITY=" capability "; "              \
    "driver=\"$BUILD/tests/clients/mock_driver\"; "
#define NO_CUBLAS "export REBLAS_CUBLAS=/missing; driver=/missing; "
#define SET_VARIABLES "release=%d; clients=\"$BUILD/tests/clients\"; old=$clients/old; "

enum { PREVIOUS_RELEASE = REBLAS_CUDA_MAJOR - 1 };

static const struct {
    const char *setup, *reason;
} causes[] = {{NO_CUBLAS, "there is no usable cuBLAS"},
              {MOCK_DRIVER("11080", "90"), "the driver is too old"}};

/* In each command, reblas must find the program's own cuBLAS by the loader's search rules. */
static const char *const commands[] = {
    "LD_LIBRARY_PATH=$driver " REBLAS_RUN "\"$clients/linked-$release\"",
    "LD_LIBRARY_PATH=$driver " REBLAS_RUN CLIENT("dlopen_client") "\"$old/libcublas.so.$release\"",
    "LD_LIBRARY_PATH=$driver:$old " REBLAS_RUN CLIENT("dlopen_client") "libcublas.so.$release",
    "LD_LIBRARY_PATH=" SHIMS ":$driver:$old " CLIENT("dlopen_client") "libcublas.so.$release",
    "LD_LIBRARY_PATH=$driver LD_PRELOAD=" SHIMS
    "/libcublas.so.$release \"$clients/linked-$release\"",
};

START_TEST(program_runs_on_its_own_copy)
{
    const int cause = _i % COUNT_OF(causes);
    const char *text =
        RUN_CHECKED(SET_VARIABLES "%s rm -f report; REBLAS_REPORT=report %s && cat report",
                    PREVIOUS_RELEASE, causes[cause].setup, commands[_i / COUNT_OF(causes)]);
    ck_assert_msg(starts_with(text, OWN_COPY_OUTPUT "reblas report"), "%s", text);
    ASSERT_CONTAINS(text, "/old/libcublas.so.1");
    ASSERT_CONTAINS(text, causes[cause].reason);
    ck_assert_ptr_null(strstr(text, "bypassed"));
}
END_TEST

START_TEST(cublas_lt_comes_from_the_directory_of_the_own_copy)
{
    static const char *const requests[] = {"libcublasLt.so.$release",
                                           "\"$old/libcublas.so.$release\"",
                                           "\"$old/libcublasLt.so.$release\""};
    ck_assert_str_eq(
        RUN_CHECKED(SET_VARIABLES NO_CUBLAS "LD_LIBRARY_PATH=%s " REBLAS_RUN CLIENT(
                        "loader_probe") "open %s call cublasLtMatmul call cublasLtCtxInit",
                    PREVIOUS_RELEASE, _i ? "" : "$old", requests[_i]),
        "cublasLtMatmul = 200\ncublasLtCtxInit = 4000\n");
}
END_TEST

START_TEST(each_release_gets_its_own_copy)
{
    ck_assert_str_eq(
        RUN_CHECKED(SET_VARIABLES NO_CUBLAS REBLAS_RUN CLIENT(
                        "loader_probe") "open \"$old/libcublas.so.$release\" call cublasCreate_v2 "
                                        "open \"$old/libcublas.so.10\" call cublasCreate_v2",
                    PREVIOUS_RELEASE),
        "cublasCreate_v2 = 4200\ncublasCreate_v2 = 1\n");
}
END_TEST

START_TEST(unversioned_name_gets_the_release_that_is_installed)
{
    ck_assert_str_eq(RUN_CHECKED(NO_CUBLAS "LD_LIBRARY_PATH=" SHIMS ":" OLD_DIRECTORY
                                           " " CLIENT("dlopen_client") "libcublas.so"),
                     OWN_COPY_OUTPUT);
}
END_TEST

/* A version query must not initialize CUDA, so the shim handles it before the GPU is checked. */
START_TEST(gpu_that_is_too_old_gets_the_own_copy)
{
    ck_assert_str_eq(
        RUN_CHECKED(MOCK_DRIVER(CUDA_MAJOR_TEXT "000",
                                "35") "LD_LIBRARY_PATH=$driver " REBLAS_RUN CLIENT("linked-11")),
        "version 111103\ncuInit\ncreated 4200\n");
}
END_TEST

SUITE(ON_HOST, REPEATED(program_runs_on_its_own_copy, COUNT_OF(causes) * COUNT_OF(commands)),
      REPEATED(cublas_lt_comes_from_the_directory_of_the_own_copy, 3),
      TEST(each_release_gets_its_own_copy),
      TEST(unversioned_name_gets_the_release_that_is_installed),
      TEST(gpu_that_is_too_old_gets_the_own_copy))
