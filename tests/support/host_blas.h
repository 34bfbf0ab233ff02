/* Runs third-party test suites through the host BLAS interface with a given REBLAS_ROUTE. */
#ifndef REBLAS_TESTS_HOST_BLAS_H
#define REBLAS_TESTS_HOST_BLAS_H

#include <stdbool.h>

#define MPIRUN                                                                                     \
    "LD_LIBRARY_PATH=\"$BUILD/tests/scalapack:$LD_LIBRARY_PATH\" OPENBLAS_NUM_THREADS=1 "          \
    "mpirun --allow-run-as-root --oversubscribe --mca btl self,vader --mca mpi_yield_when_idle 1 " \
    "-n 4 "

/* Netlib's level-3 testers: types s, d, c and z through the Fortran interface, then through
 * CBLAS. */
enum { BLAS_TESTER_COUNT = 8, PBLAS_TESTER_COUNT = 4 };

/* These functions return the text of the reblas report. */
const char *run_blas_tester(int tester, const char *route);
const char *run_pblas_tester(int tester, const char *route);
const char *run_numpy_and_scipy_tests(const char *route);

bool has_scalapack(void);
bool has_numpy_and_scipy(void);

#endif
