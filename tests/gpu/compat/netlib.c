#include "netlib.h"

#include "suite.h"

START_TEST(netlib_tester_passes) { run_netlib_tester(_i, "gpu"); }
END_TEST

SUITE(ON_GPU, REPEATED(netlib_tester_passes, NETLIB_TESTER_COUNT))
