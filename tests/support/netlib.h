/* Runs Netlib's unmodified BLAS testers on the thunking wrappers, and its LAPACK testers. */
#ifndef REBLAS_TESTS_NETLIB_H
#define REBLAS_TESTS_NETLIB_H

#include <stdbool.h>

enum { NETLIB_TESTER_COUNT = 12 };

/* Also asserts that the report shows the calls on `route`. */
void run_netlib_tester(int tester, const char *route);
void run_lapack_testers(const char *route);

bool has_lapack_testers(void);

#endif
