/* The CPU route, the scalar helpers and the JIT neither depend on nor change the caller's
 * floating-point environment. */
#include "float_modes.h"
#include "programs.h"
#include "reference.h"
#include "shim_functions.h"

#include <fenv.h>
#include <reblas.h>
#include <stdlib.h>

START_TEST(cpu_route_ignores_the_float_mode)
{
    setenv("REBLAS_ROUTE", "cpu", 1);
    if (has_reference(&routines[_i]))
        assert_independent_of_float_mode(&routines[_i], HOST);
}
END_TEST

START_TEST(subnormal_scalar_is_read)
{
    const float subnormal = 0x1p-140F;
    double value = 0;
    set_float_mode(_i);
    const reblas_status status =
        reblas_scalar_read(NULL, REBLAS_R_32F, &subnormal, REBLAS_R_64F, &value);
    assert_and_reset_float_mode();
    OK(status);
    ck_assert_double_eq(value, 0x1p-140);
}
END_TEST

/* Tracing makes even this small call pass through the dispatcher. */
START_TEST(host_blas_fallback_uses_the_callers_float_environment)
{
    setenv("REBLAS_REPORT", "/dev/null", 1);
    ck_assert_ptr_nonnull(dlopen("libopenblas.so.0", RTLD_NOW | RTLD_GLOBAL));
    fortran_dgemm *dgemm = get_shim_function("reblas/libreblas_blas.so", "dgemm_");
    const double one = 1, small = 0x1p-80;
    const int n = 1;
    double c = 1;
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    dgemm("N", "N", &n, &n, &n, &one, &one, &n, &small, &n, &one, &c, &n);
    ck_assert(fetestexcept(FE_INEXACT) && fegetround() == FE_UPWARD);
    ck_assert_double_eq(c, 1 + 0x1p-52);
}
END_TEST

/* NVRTC and nvJitLink fold these constants on the host. */
static reblas_fragment compile_constants(void)
{
    reblas_fragment fragment;
    ASSERT_SUCCESS(
        reblas_fragment_create(&fragment, "constants.cu",
                               "constexpr float tiny = 1e-30F * 1e-10F;\n"
                               "extern \"C\" __device__ double scale(double x)\n"
                               "{ return x * (1.0 / 3 + 0.1F + pow(2.1, 3.3)) + tiny; }"));
    ASSERT_SUCCESS(reblas_fragment_compile(fragment, 75));
    reblas_program map = set_test_expression(
        make_program(REBLAS_MAP, NULL, ARGUMENTS(IN(REBLAS_R_64F), OUT(REBLAS_R_64F))),
        REBLAS_TRANSFORM, "x * exp(0.1)");
    ASSERT_SUCCESS(reblas_program_build(map, 75));
    OK(reblas_program_destroy(map));
    return fragment;
}

START_TEST(compiled_code_ignores_the_float_mode)
{
    setenv("REBLAS_CACHE_MIB", "0", 1);
    set_float_mode(_i);
    reblas_fragment fragments[2] = {compile_constants()};
    assert_and_reset_float_mode();
    fragments[1] = compile_constants();
    const void *code[2];
    int64_t sizes[2];
    for (int i = 0; i < 2; ++i)
        OK(reblas_fragment_code(fragments[i], &code[i], &sizes[i]));
    ck_assert_int_eq(sizes[0], sizes[1]);
    ck_assert_mem_eq(code[0], code[1], sizes[0]);
    for (int i = 0; i < 2; ++i)
        OK(reblas_fragment_release(fragments[i]));
}
END_TEST

SUITE(ON_HOST, REPEATED(compiled_code_ignores_the_float_mode, FLOAT_MODE_COUNT),
      REPEATED(cpu_route_ignores_the_float_mode, ROUTINE_COUNT),
      REPEATED(subnormal_scalar_is_read, FLOAT_MODE_COUNT),
      TEST(host_blas_fallback_uses_the_callers_float_environment))
