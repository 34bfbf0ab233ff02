#include "host_blas.h"

#include "commands.h"
#include "suite.h"

const char *run_blas_tester(int tester, const char *route)
{
    const char type = "sdcz"[tester % 4];
    const bool is_cblas = tester >= 4;
    const int routine_count = tester % 4 < 2 ? 6 : 9;
    const char *text = RUN_CHECKED("netlib=\"$BUILD/tests/netlib\"; type=%c; mkdir blas%d && cd "
                                   "blas%d && LD_LIBRARY_PATH=\"$netlib:$LD_LIBRARY_PATH\" "
                                   "REBLAS_ROUTE=%s REBLAS_REPORT=report " REBLAS_RUN
                                   "\"$netlib/\"%s && cat $(ls *.out 2>/dev/null) report",
                                   type, tester, tester, route,
                                   is_cblas ? "x${type}cblat3 <\"$netlib/${type}in3\""
                                            : "xblat3$type <\"$netlib/${type}blat3.in\"");
    ck_assert_msg(!strstr(text, "FAIL") && !strstr(text, "*****") && !strstr(text, "SUSPECT"),
                  "%.3000s", text);
    ck_assert_int_eq(count_occurrences(text, "COMPUTATIONAL TESTS ("),
                     is_cblas ? 2 * routine_count : routine_count);
    ck_assert_int_eq(count_occurrences(text, "PASSED THE TESTS OF ERROR-EXITS"), routine_count);
    return strstr(text, "reblas report");
}

/* The tester prints a row per routine with its total, passed, failed and skipped test counts. */
const char *run_pblas_tester(int tester, const char *route)
{
    const char *text =
        RUN_CHECKED("mkdir pblas%d && cd pblas%d && cp \"$BUILD\"/tests/scalapack/*.dat . && "
                    "REBLAS_ROUTE=%s REBLAS_REPORT=report " MPIRUN REBLAS_RUN
                    "\"$BUILD/tests/scalapack/%cpb3tst\" >screen 2>&1 && "
                    "awk '$1 == \"|\" && $2 ~ /^P/ { rows++; passed += $4; failed += $5 } "
                    "END { print (rows > 7 && passed > 100 && !failed ? \"all passed\" : \"some "
                    "failed\") }' screen && cat report",
                    tester, tester, route, "sdcz"[tester]);
    ASSERT_CONTAINS(text, "all passed");
    for (int rank = 0; rank < 4; ++rank) {
        char heading[] = ", rank ?\n";
        *strchr(heading, '?') = (char)('0' + rank);
        ASSERT_CONTAINS(text, heading);
    }
    return text;
}

const char *run_numpy_and_scipy_tests(const char *route)
{
    return RUN_CHECKED(
        "REBLAS_ROUTE=%s REBLAS_REPORT=python-report " REBLAS_RUN PYTHON
        "-m pytest -q -p no:cacheprovider -W ignore -m 'not slow' --pyargs numpy.linalg.tests "
        "scipy.linalg.tests.test_blas "
        "scipy.linalg.tests.test_fblas scipy.linalg.tests.test_cython_blas && cat python-report",
        route);
}

bool has_scalapack(void)
{
    return run_shell("command -v mpirun && test -x \"$BUILD/tests/scalapack/dpb3tst\"").status == 0;
}

bool has_numpy_and_scipy(void)
{
    return run_shell(PYTHON "-c 'import numpy, scipy, pytest, hypothesis'").status == 0;
}
