#include "base/strings.h"

#include "base/common.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void strings_add(struct strings *strings, const char *format, ...)
{
    char *string = NULL;
    va_list values;
    va_start(values, format);
    const bool is_formatted = vasprintf(&string, format, values) >= 0;
    va_end(values);
    strings->allocation_failed |=
        !is_formatted || argz_add(&strings->text, &strings->size, string) != 0;
    if (is_formatted)
        free(string);
}

void strings_add_all(struct strings *strings, const char *prefix, const struct strings *source)
{
    FOR_EACH_STRING (string, source)
        if (*string)
            strings_add(strings, "%s%s", prefix, string);
}

void strings_add_directories(struct strings *strings, const char *list, const char *origin)
{
    for (const char *entry = list; entry && *entry; entry += *entry == ':') {
        const int length = (int)strcspn(entry, ":");
        const int token_length = (int)(starts_with(entry, "$ORIGIN")     ? strlen("$ORIGIN")
                                       : starts_with(entry, "${ORIGIN}") ? strlen("${ORIGIN}")
                                                                         : 0);
        if (length > 0 && (origin || !token_length))
            strings_add(strings, "%s%.*s", token_length ? origin : "", length - token_length,
                        entry + token_length);
        entry += length;
    }
}
