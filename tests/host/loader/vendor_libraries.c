/* NVIDIA libraries that are corrupt, too old or from mismatched releases. */
#include "commands.h"
#include "loader/search.h"
#include "programs.h"

#include <stdlib.h>

#define MOCKS "\"$BUILD/tests/clients/mismatched\"/"
#define NVRTC CUDA_SONAME("libnvrtc")
#define NVJITLINK CUDA_SONAME("libnvJitLink")

static const struct {
    const char *command, *message;
} invalid_jit_libraries[] = {
    {"echo junk >" NVRTC, NVRTC},
    {"echo junk >" NVJITLINK, NVJITLINK},
    {"cp " MOCKS "libunrelated.so " NVRTC, "does not define the symbol nvrtcVersion"},
    {"cp " MOCKS "libunrelated.so " NVJITLINK, "does not define the symbol __nvJitLinkCreate"},
    {"cp " MOCKS "libnewer_nvrtc.so " NVRTC, "install a newer nvJitLink"}};

START_TEST(invalid_jit_library_is_reported)
{
    RUN_CHECKED("rm -rf env && mkdir -p env/lib && cd env/lib && %s",
                invalid_jit_libraries[_i].command);
    setenv("VIRTUAL_ENV", get_scratch_path("env"), 1);
    reblas_program map = set_test_expression(
        make_program(REBLAS_MAP, NULL, ARGUMENTS(IN(REBLAS_R_32F), OUT(REBLAS_R_32F))),
        REBLAS_TRANSFORM, "2 * x");
    for (int repetition = 0; repetition < 2; ++repetition)
        ASSERT_FAILS(reblas_program_build(map, 90), REBLAS_NOT_INITIALIZED,
                     invalid_jit_libraries[_i].message);
}
END_TEST

START_TEST(cublas_with_an_undefined_lt_symbol_is_rejected)
{
    const char *text =
        RUN_CHECKED("REBLAS_CUBLAS=" MOCKS "libmismatched_cublas.so " CLIENT("relinked"));
    ASSERT_CONTAINS(text, "created 1\n");
    ASSERT_CONTAINS(text, "undefined symbol: cublasLtOfAnotherRelease");
}
END_TEST

SUITE(ON_HOST, REPEATED(invalid_jit_library_is_reported, COUNT_OF(invalid_jit_libraries)),
      TEST(cublas_with_an_undefined_lt_symbol_is_rejected))
