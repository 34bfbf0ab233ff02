/* The schedules of gemm_bf16x6. */
#include "blas/tile_schedule.h"

#include "memory/workspace.h"
#include "numbers.h"
#include "suite.h"

enum { SM_COUNT = 132 };

static const struct tile tile = {.rows = 128, .columns = 128};

static struct tile_schedule get_schedule(int m, int n, int k)
{
    const struct gemm_bf16x6_argument argument = {.m = m, .n = n, .k = k};
    return estimate_schedule(&argument, 1, tile, sizeof(float), SM_COUNT, true).schedule;
}

static int get_random_size(int max_exponent)
{
    return (int)get_random_between(1, (int64_t)1 << get_random_between(1, max_exponent));
}

START_TEST(schedule_covers_each_tile_within_the_workspace_limits)
{
    seed_random(1);
    for (int i = 0; i < 2000; ++i) {
        const int m = get_random_size(15), n = get_random_size(15);
        const struct tile_schedule schedule = get_schedule(m, n, get_random_size(24));
        ck_assert_int_eq(schedule.whole_tile_count + schedule.split_tile_count,
                         ceil_div(m, tile.rows) * ceil_div(n, tile.columns));
        ck_assert_int_le((int64_t)schedule.split_tile_count * BF16X6_CONSUMER_WARPS,
                         SCRATCH_COUNTERS);
        ck_assert_int_le(count_split_items(&schedule) * tile.rows * tile.columns * sizeof(float),
                         MAX_WORKSPACE_BYTES / 2);
    }
}
END_TEST

START_TEST(only_an_incomplete_wave_is_split)
{
    ck_assert_int_eq(get_schedule(12 * 128, 11 * 128, 8192).split_tile_count, 0);
    const struct tile_schedule schedule = get_schedule(12 * 128, 12 * 128, 8192);
    ck_assert_int_eq(schedule.whole_tile_count, SM_COUNT);
    ck_assert_int_gt(schedule.split_k, 4);
}
END_TEST

START_TEST(idle_blocks_take_tails_of_a_nearly_complete_wave)
{
    enum { K_TILE_COUNT = 256, TAILS_PER_BLOCK = 5 }; /* 108 tiles leave 24 idle blocks */
    const struct tile_schedule schedule = get_schedule(18 * 128, 6 * 128, 32 * K_TILE_COUNT);
    ck_assert_int_eq(schedule.split_k, 2);
    ck_assert_int_gt(schedule.tail_k_tiles, K_TILE_COUNT / 8);
    ck_assert_int_le(schedule.tail_k_tiles, K_TILE_COUNT / (TAILS_PER_BLOCK + 1));
}
END_TEST

/* An error in the multiplier shows first just below a large multiple of the divisor. */
START_TEST(index_division_is_exact)
{
    seed_random(1);
    for (int i = 0; i < 2000; ++i) {
        const struct tile_schedule schedule = {.panel_columns = 1, .split_k = get_random_size(30)};
        const struct index_divisor divisor = make_schedule_divisors(&schedule).split_k;
        const uint64_t quotient = (1U << 30U) / divisor.value, index = quotient * divisor.value;
        ck_assert_uint_eq(index * divisor.multiplier >> divisor.shift, quotient);
        ck_assert_uint_eq((index - 1) * divisor.multiplier >> divisor.shift, quotient - 1);
    }
}
END_TEST

SUITE(ON_HOST, TEST(schedule_covers_each_tile_within_the_workspace_limits),
      TEST(only_an_incomplete_wave_is_split),
      TEST(idle_blocks_take_tails_of_a_nearly_complete_wave), TEST(index_division_is_exact))
