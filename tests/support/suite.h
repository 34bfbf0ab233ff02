/* Each test program lists its tests with SUITE. A test whose requirements are not met is
 * skipped. */
#ifndef REBLAS_TESTS_SUITE_H
#define REBLAS_TESTS_SUITE_H

#include "base/common.h"

#include <check.h>

struct test {
    const TTest *const *test;
    int repeats;           /* the number of values of _i; 0 means 1 */
    bool (*can_run)(void); /* null if the test has no extra requirement */
};

enum suite_kind {
    ON_HOST,       /* each test runs in a separate process */
    ON_GPU,        /* as ON_HOST, and requires a GPU */
    ON_GPU_SHARED, /* one process for all tests, since CUDA initialization dominates their time */
};

int run_suite(enum suite_kind kind, const struct test *tests, int count);

#define SUITE(kind, ...)                                                                           \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct test tests[] = {__VA_ARGS__};                                                 \
        return run_suite(kind, tests, COUNT_OF(tests));                                            \
    }

#define TEST(name) ((struct test){&(name), 0, NULL})
#define REPEATED(name, repeats) ((struct test){&(name), repeats, NULL})
#define TEST_IF(name, can_run) ((struct test){&(name), 0, can_run})
#define REPEATED_IF(name, repeats, can_run) ((struct test){&(name), repeats, can_run})

/* Asserts that a CUDA, cuBLAS or reblas call returns 0. */
#define OK(call) ck_assert_int_eq(call, 0)

#define ASSERT_CONTAINS(text, substring)                                                           \
    do {                                                                                           \
        const char *searched_text = (text);                                                        \
        ck_assert_msg(strstr(searched_text, substring), "no \"%s\" in: %.1500s", substring,        \
                      searched_text);                                                              \
    } while (0)

bool has_gpu(void);
bool has_no_gpu(void);

/* Returns the build directory that contains this program, which is also exported as $BUILD. */
const char *get_build_directory(void);

#endif
