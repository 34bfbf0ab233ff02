/* The write set of a resident region, compared with an array of one flag for each byte. */
#include "memory/write_set.h"
#include "numbers.h"
#include "suite.h"

enum { REGION_BYTES = 70001 };

static bool is_written[REGION_BYTES];

/* Creates a random `pattern` and sets its flags in is_written. Returns false if the pattern does
 * not fit in the region. */
static bool create_pattern(struct write_pattern *pattern, struct index_range *span,
                           int64_t max_order)
{
    const int64_t rows = get_random_between(1, max_order),
                  columns = get_random_between(1, max_order);
    const int64_t pitch = rows + (random_one_in(3) ? 0 : get_random_between(1, 300));
    const bool is_triangle = random_one_in(3), is_upper = random_one_in(2);
    const int64_t size = 1 << get_random_between(0, 4),
                  count = random_one_in(3) ? get_random_between(2, 4) : 1;
    const int64_t column_count = is_triangle ? rows : columns;
    const int64_t stride = pitch * column_count + get_random_between(0, 9);
    const int64_t byte_count = ((count - 1) * stride + (column_count - 1) * pitch + rows) * size;
    if (byte_count > REGION_BYTES)
        return false;
    memset(pattern, 0, sizeof *pattern);
    pattern->offset = get_random_between(0, REGION_BYTES - byte_count);
    pattern->element_bytes = size;
    pattern->shape = is_triangle
                         ? make_triangular_footprint(rows, is_upper, CUBLAS_DIAG_NON_UNIT, pitch)
                         : make_general_footprint(rows, columns, pitch);
    pattern->axes.rank = 1;
    pattern->axes.extents[0] = count;
    pattern->axes.strides[0] = stride;
    *span = (struct index_range){pattern->offset, pattern->offset + byte_count};
    for (int64_t entry = 0; entry < count; ++entry)
        for (int64_t j = 0; j < column_count; ++j)
            for (int64_t i = 0; i < rows; ++i)
                if (!is_triangle || (is_upper ? i <= j : i >= j))
                    memset(&is_written[pattern->offset + (entry * stride + j * pitch + i) * size],
                           true, size);
    return true;
}

static void compare_and_clear(struct write_set *set, struct index_range range)
{
    static bool actual[REGION_BYTES];
    memset(actual, false, sizeof actual);
    write_set_resolve(set, range);
    for (struct index_range written_range = byte_set_find_range(&set->bytes, range);
         !range_is_empty(written_range);
         written_range =
             byte_set_find_range(&set->bytes, (struct index_range){written_range.end, range.end}))
        memset(&actual[written_range.begin], true, written_range.end - written_range.begin);
    ck_assert(memcmp(&actual[range.begin], &is_written[range.begin], range.end - range.begin) == 0);
    byte_set_remove(&set->bytes, range);
    memset(&is_written[range.begin], false, range.end - range.begin);
}

/* Odd iterations add enough small patterns between two comparisons to exceed the limit on pending
 * patterns. */
START_TEST(written_bytes_are_exact)
{
    const bool overflows = _i % 2;
    struct write_set set;
    struct write_pattern pattern;
    struct index_range span;
    OK(write_set_create(&set, REGION_BYTES));
    for (int step = 0; step < (overflows ? 3 : 200); ++step) {
        /* A few seeds recur, so that patterns are added again after part of them was cleared. */
        for (int i = 0; i < (overflows ? 1500 : 1); ++i) {
            seed_random(overflows ? 10000 * _i + 1500 * step + i : 100 * _i + step % 17);
            if (create_pattern(&pattern, &span, overflows ? 2 : 120))
                write_set_add(&set, &pattern, span);
        }
        seed_random(1000000 + 1000 * _i + step);
        const int64_t begin = get_random_between(0, REGION_BYTES - 1);
        const int64_t length = get_random_between(1, random_one_in(2) ? 100 : REGION_BYTES);
        compare_and_clear(&set, (struct index_range){begin, min_i64(begin + length, REGION_BYTES)});
    }
    compare_and_clear(&set, (struct index_range){0, REGION_BYTES});
    write_set_destroy(&set);
}
END_TEST

SUITE(ON_HOST, REPEATED(written_bytes_are_exact, 20))
