#include "suite.h"

#include "commands.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* CTest reports a program that exits with EXIT_SKIPPED as skipped. */
enum { TEST_TIMEOUT_SECONDS = 300, EXIT_SKIPPED = 77 };

bool has_gpu(void) { return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0; }
bool has_no_gpu(void) { return !has_gpu(); }

const char *get_build_directory(void)
{
    static char path[PATH_MAX];
    if (!*path && realpath("/proc/self/exe", path))
        dirname(dirname(path));
    return path;
}

/* Tests start with an empty cache and an empty directory of their own, SCRATCH. */
static void prepare_environment(char *scratch)
{
    char cache[PATH_MAX];
    if (!mkdtemp(scratch)) {
        perror(scratch);
        exit(EXIT_FAILURE);
    }
    snprintf(cache, sizeof cache, "%s/cache", scratch);
    setenv("SCRATCH", scratch, 1);
    setenv("REBLAS_CACHE_DIR", cache, 1);
    setenv("BUILD", get_build_directory(), 1);
}

int run_suite(enum suite_kind kind, const struct test *tests, int count)
{
    char scratch[] = "/tmp/reblas-test-XXXXXX";
    prepare_environment(scratch);
    Suite *suite = suite_create(program_invocation_short_name);
    int skipped = 0;
    for (const struct test *test = tests; test < tests + count; ++test) {
        const int repeats = test->repeats ? test->repeats : 1;
        if ((kind != ON_HOST && !has_gpu()) || (test->can_run && !test->can_run())) {
            skipped += repeats;
            continue;
        }
        TCase *test_case = tcase_create((*test->test)->name);
        tcase_set_timeout(test_case, TEST_TIMEOUT_SECONDS);
        tcase_add_loop_test(test_case, *test->test, 0, repeats);
        suite_add_tcase(suite, test_case);
    }
    SRunner *runner = srunner_create(suite);
    if (kind == ON_GPU_SHARED && !getenv("CK_FORK"))
        srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_SILENT);
    const int failed = srunner_ntests_failed(runner), passed = srunner_ntests_run(runner) - failed;
    if (failed)
        srunner_print(runner, CK_NORMAL);
    printf("%s: %d passed, %d failed, %d skipped\n", program_invocation_short_name, passed, failed,
           skipped);
    srunner_free(runner);
    run_shell("rm -rf \"$SCRATCH\"");
    return failed ? EXIT_FAILURE : passed ? EXIT_SUCCESS : EXIT_SKIPPED;
}
