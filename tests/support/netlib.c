#include "netlib.h"

#include "checked_output.h"
#include "commands.h"
#include "suite.h"

void run_netlib_tester(int tester, const char *route)
{
    static const int routine_counts[3][4] = {{13, 13, 10, 10}, {16, 16, 17, 17}, {6, 6, 9, 9}};
    const int level = 1 + tester / 4, routine_count = routine_counts[tester / 4][tester % 4];
    const char type = "sdcz"[tester % 4];
    /* The level-2 and level-3 testers read cases from NAME.in and write results to a .out file. */
    const char *text = RUN_CHECKED(
        "netlib=\"$BUILD/tests/netlib\"; name=%cblat%d; mkdir $name && cd $name && "
        "{ cat \"$netlib/$name.in\" 2>/dev/null || true; } | "
        "LD_LIBRARY_PATH=\"$netlib:$LD_LIBRARY_PATH\" LD_PRELOAD=libnetlib_adapter.so "
        "REBLAS_ROUTE=%s REBLAS_REPORT=report \"$netlib/xblat%d%c\" >output.log 2>errors && "
        "cat output.log report $(ls *.out 2>/dev/null)",
        type, level, route, level, type);
    ck_assert_msg(!strstr(text, "FAIL") && !strstr(text, "******") && !strstr(text, "SUSPECT"),
                  "%.3000s", text);
    ck_assert_int_eq(
        count_occurrences(text, level == 1 ? "- PASS -" : "PASSED THE COMPUTATIONAL TESTS"),
        routine_count);
    ck_assert_int_eq(count_occurrences(text, "PASSED THE TESTS OF ERROR-EXITS"),
                     level == 1 ? 0 : routine_count);
    const bool on_cpu = strcmp(route, "cpu") == 0;
    ck_assert_int_ge(count_occurrences(text, on_cpu ? "  cpu  " : "  gpu  "),
                     routine_count - (level == 3 ? 0 : 3));
    ck_assert(on_cpu || !strstr(text, "  cpu  "));
}

void run_lapack_testers(const char *route)
{
    ASSERT_CONTAINS(run_and_check_output(PYTHON CLIENT("lapack_testers.py") "\"$BUILD\" %s", route),
                    " 0 testers failed");
}

bool has_lapack_testers(void)
{
    return run_shell("test -x \"$BUILD/tests/lapack/xlintstd\"").status == 0;
}
