/* Calls on the GPU neither depend on nor change the caller's floating-point state. */
#include "float_modes.h"
#include "runtime.h"
#include "suite.h"

#include <fenv.h>
#include <stdlib.h>

START_TEST(routine_ignores_the_float_mode)
{
    setenv("REBLAS_ROUTE", "gpu", 1);
    assert_independent_of_float_mode(&routines[_i / 2], _i % 2 ? HOST : DEVICE);
}
END_TEST

/* The host combines the partial results of these reductions. */
START_TEST(reductions_keep_subnormals_under_host_flush_to_zero)
{
    enum { N = 100000, INDEX_OF_MAXIMUM = 77777, FLUSH_TO_ZERO_MODE = 3 };
    cublasHandle_t handle = get_shared_handle();
    float *x = allocate_floats(DEVICE, N, 0x1p-149F), sum = 0;
    int index = 0;
    OK(cudaMemcpy(x + INDEX_OF_MAXIMUM, &(float){0x2p-149F}, sizeof *x, cudaMemcpyDefault));
    set_float_mode(FLUSH_TO_ZERO_MODE);
    const bool has_failed = LIBRARY_FUNCTION(_i, cublasSasum_v2)(handle, N, x, 1, &sum) ||
                            LIBRARY_FUNCTION(_i, cublasIsamax_v2)(handle, N, x, 1, &index);
    fesetenv(FE_DFL_ENV);
    ck_assert(!has_failed && sum == (N + 1) * 0x1p-149F);
    ck_assert_int_eq(index, INDEX_OF_MAXIMUM + 1);
}
END_TEST

SUITE(ON_GPU_SHARED, REPEATED(routine_ignores_the_float_mode, 2 * ROUTINE_COUNT),
      REPEATED(reductions_keep_subnormals_under_host_flush_to_zero, 2))
