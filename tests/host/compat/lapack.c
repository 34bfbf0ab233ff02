/* LAPACK's testers through the host BLAS symbols, on the CPU route. */
#include "netlib.h"
#include "suite.h"

START_TEST(lapack_testers_pass) { run_lapack_testers("cpu"); }
END_TEST

SUITE(ON_HOST, TEST_IF(lapack_testers_pass, has_lapack_testers))
