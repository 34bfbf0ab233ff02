/* Runs third-party test suites through the host BLAS interface, with every call routed to the
 * GPU. */
#include "commands.h"
#include "host_blas.h"
#include "netlib.h"
#include "suite.h"

static void assert_on_gpu(const char *report, int min_routine_count)
{
    ck_assert_int_ge(count_occurrences(report, "  gpu  "), min_routine_count);
    ck_assert_int_eq(count_occurrences(report, "  cpu  "),
                     count_occurrences(report, "nothing to multiply"));
}

START_TEST(netlib_tester_passes) { assert_on_gpu(run_blas_tester(_i, "gpu"), _i % 4 < 2 ? 6 : 9); }
END_TEST

START_TEST(pblas_tester_passes_on_four_ranks) { assert_on_gpu(run_pblas_tester(_i, "gpu"), 4 * 2); }
END_TEST

START_TEST(lapack_testers_pass) { run_lapack_testers("gpu"); }
END_TEST

START_TEST(numpy_and_scipy_pass_their_tests)
{
    assert_on_gpu(run_numpy_and_scipy_tests("gpu"), 20);
}
END_TEST

SUITE(ON_GPU, REPEATED(netlib_tester_passes, BLAS_TESTER_COUNT),
      REPEATED_IF(pblas_tester_passes_on_four_ranks, PBLAS_TESTER_COUNT, has_scalapack),
      TEST_IF(lapack_testers_pass, has_lapack_testers),
      TEST_IF(numpy_and_scipy_pass_their_tests, has_numpy_and_scipy))
