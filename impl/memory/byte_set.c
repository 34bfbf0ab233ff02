#include "memory/byte_set.h"

#include <stdlib.h>

enum page_state { PAGE_EMPTY, PAGE_FULL, PAGE_PARTIAL };

enum { WORD_BITS = 64, PAGE_WORDS = PAGE_BYTES / WORD_BITS };

cublasStatus_t byte_set_create(struct byte_set *set, int64_t size)
{
    const int64_t page_count = ceil_div(size, PAGE_BYTES);
    /* The bits of a page are not written, and so use no physical memory, until the page is
     * PAGE_PARTIAL. */
    set->bits = malloc(page_count * PAGE_WORDS * sizeof *set->bits);
    set->page_states = calloc(page_count, 1);
    return set->bits && set->page_states ? CUBLAS_STATUS_SUCCESS : FAIL_NO_HOST_MEMORY();
}

void byte_set_destroy(struct byte_set *set)
{
    free(set->bits);
    free(set->page_states);
}

/* `range` lies within one page. */
static void assign_bits(struct byte_set *set, struct index_range range, enum page_state target)
{
    const int64_t page = range.begin / PAGE_BYTES;
    if (range_is_empty(range) || set->page_states[page] == target)
        return;
    if (set->page_states[page] != PAGE_PARTIAL) {
        memset(set->bits + page * PAGE_WORDS, target == PAGE_FULL ? 0 : UINT8_MAX,
               PAGE_WORDS * sizeof *set->bits);
        set->page_states[page] = PAGE_PARTIAL;
    }
    for (int64_t offset = range.begin, count; offset < range.end; offset += count) {
        count = min_i64(WORD_BITS - offset % WORD_BITS, range.end - offset);
        const uint64_t mask = UINT64_MAX >> (WORD_BITS - count) << offset % WORD_BITS;
        uint64_t *word = &set->bits[offset / WORD_BITS];
        *word = target == PAGE_FULL ? *word | mask : *word & ~mask;
    }
}

static void assign_range(struct byte_set *set, struct index_range range, enum page_state target)
{
    if (range_is_empty(range))
        return;
    const int64_t head_end = min_i64(round_up(range.begin, PAGE_BYTES), range.end);
    const int64_t tail_begin = max_i64(range.end / PAGE_BYTES * PAGE_BYTES, head_end);
    assign_bits(set, (struct index_range){range.begin, head_end}, target);
    if (tail_begin > head_end)
        memset(set->page_states + head_end / PAGE_BYTES, target,
               (tail_begin - head_end) / PAGE_BYTES);
    assign_bits(set, (struct index_range){tail_begin, range.end}, target);
}

void byte_set_add(struct byte_set *set, struct index_range range)
{
    assign_range(set, range, PAGE_FULL);
}

void byte_set_remove(struct byte_set *set, struct index_range range)
{
    assign_range(set, range, PAGE_EMPTY);
}

/* Returns the first offset in `range` whose membership equals `is_member`, or else `range.end`. */
static int64_t find_offset(const struct byte_set *set, struct index_range range, bool is_member)
{
    for (int64_t offset = range.begin; offset < range.end;) {
        const enum page_state state = set->page_states[offset / PAGE_BYTES];
        if (state == (is_member ? PAGE_FULL : PAGE_EMPTY))
            return offset;
        if (state != PAGE_PARTIAL) {
            offset = round_up(offset + 1, PAGE_BYTES);
            continue;
        }
        const uint64_t word = set->bits[offset / WORD_BITS];
        const uint64_t matches = (is_member ? word : ~word) >> offset % WORD_BITS;
        if (matches)
            return min_i64(offset + __builtin_ctzll(matches), range.end);
        offset = round_up(offset + 1, WORD_BITS);
    }
    return range.end;
}

struct index_range byte_set_find_range(const struct byte_set *set, struct index_range range)
{
    range.begin = find_offset(set, range, true);
    return (struct index_range){range.begin, find_offset(set, range, false)};
}
