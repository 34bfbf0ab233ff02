/* The quota through which workers share a GPU's memory. */
#include "worker/process/quota.h"
#include "commands.h"
#include "suite.h"

#include <unistd.h>

enum { CAPACITY = 10 };

static void open_quota(struct quota *quota, uint32_t key)
{
    write_scratch_file("quota", "", 0);
    quota_open(quota, get_scratch_path("quota"), key, CAPACITY);
}

START_TEST(holders_share_the_capacity)
{
    static struct quota first, second, other_gpu;
    open_quota(&first, UINT32_MAX);
    quota_open(&second, get_scratch_path("quota"), UINT32_MAX, CAPACITY);
    quota_open(&other_gpu, get_scratch_path("quota"), UINT32_MAX - 1, CAPACITY);
    ck_assert(quota_resize(&first, 7));
    ck_assert_int_eq(quota_count_free(&first), 3);
    ck_assert_int_eq(quota_count_free(&second), 3);
    ck_assert(!quota_resize(&second, 4));
    ck_assert(quota_resize(&other_gpu, CAPACITY));
    ck_assert(quota_resize(&first, 6));
    ck_assert(quota_resize(&second, 4));
    ck_assert_int_eq(quota_count_free(&first), 0);
    /* As when the first holder dies. */
    close(first.descriptor);
    ck_assert_int_eq(quota_count_free(&second), 6);
}
END_TEST

START_TEST(holder_has_the_whole_capacity_without_the_file)
{
    static struct quota quota;
    quota_open(&quota, get_scratch_path("missing"), 0, CAPACITY);
    ck_assert_int_eq(quota_count_free(&quota), CAPACITY);
    ck_assert(quota_resize(&quota, CAPACITY));
    ck_assert(!quota_resize(&quota, CAPACITY + 1));
}
END_TEST

SUITE(ON_HOST, TEST(holders_share_the_capacity),
      TEST(holder_has_the_whole_capacity_without_the_file))
