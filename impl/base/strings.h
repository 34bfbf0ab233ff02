/* Lists of strings. */
#ifndef REBLAS_BASE_STRINGS_H
#define REBLAS_BASE_STRINGS_H

#include <argz.h>
#include <stdbool.h>

/* An argz vector; zero-initialize it. `allocation_failed` stays set once an addition has failed. */
struct strings {
    char *text;
    size_t size;
    bool allocation_failed;
};

#define FOR_EACH_STRING(string, strings)                                                           \
    for (const char *(string) = argz_next((strings)->text, (strings)->size, NULL); (string);       \
         (string) = argz_next((strings)->text, (strings)->size, string))

__attribute__((format(printf, 2, 3))) void strings_add(struct strings *strings, const char *format,
                                                       ...);

/* Adds each non-empty string of `source`, with `prefix` prepended. */
void strings_add_all(struct strings *strings, const char *prefix, const struct strings *source);

/* Adds the entries of the colon-separated `list`, which may be null. A leading $ORIGIN is replaced
 * with `origin`; such an entry is skipped if `origin` is null. */
void strings_add_directories(struct strings *strings, const char *list, const char *origin);

static inline int strings_get_count(const struct strings *strings)
{
    return (int)argz_count(strings->text, strings->size);
}

#endif
