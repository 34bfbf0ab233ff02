/* General-purpose integer and string helpers. */
#ifndef REBLAS_BASE_COMMON_H
#define REBLAS_BASE_COMMON_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof(array)[0]))
#define IDENTIFIER_CHARACTERS "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define HEX_DIGITS "0123456789abcdef"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define STRING_OF(text) #text
#define EXPANDED_STRING_OF(macro) STRING_OF(macro)

enum { PAGE_BYTES = 4096 };

static inline int64_t min_i64(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t max_i64(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t round_up(int64_t a, int64_t b) { return ceil_div(a, b) * b; }

/* Returns the smallest power of two that is >= `a`. */
static inline int64_t round_up_to_power_of_two(int64_t a)
{
    return a <= 1 ? 1 : (int64_t)2 << (63 - __builtin_clzll(a - 1));
}

/* Returns the length of the C identifier at the start of `text`, or 0. */
static inline size_t get_identifier_length(const char *text)
{
    return *text >= '0' && *text <= '9' ? 0 : strspn(text, IDENTIFIER_CHARACTERS);
}

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline const char *skip_byte_order_mark(const char *text)
{
    return starts_with(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
}

#endif
