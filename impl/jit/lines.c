#include "jit/lines.h"

#include "base/common.h"

#define BLANKS " \t"

/* Skips one character, or a backslash and the character or line end that follows it. */
static const char *skip_character(const char *cursor)
{
    return cursor + (*cursor != '\\' || !cursor[1] ? 1 : starts_with(cursor + 1, "\r\n") ? 3 : 2);
}

static const char *skip_until(const char *cursor, char delimiter)
{
    while (*cursor && *cursor != '\n' && *cursor != delimiter)
        cursor = skip_character(cursor);
    return cursor;
}

/* Returns `cursor` if no comment starts there. */
static const char *skip_comment(const char *cursor)
{
    if (starts_with(cursor, "//"))
        return skip_until(cursor, '\n');
    const char *end = starts_with(cursor, "/*") ? strstr(cursor + 2, "*/") : NULL;
    return end ? end + 2 : cursor;
}

const char *skip_blanks_and_comments(const char *text)
{
    for (const char *previous = NULL; text != previous;) {
        previous = text;
        text = skip_comment(text + strspn(text, BLANKS "\r\n"));
    }
    return text;
}

const char *skip_logical_line(const char *line)
{
    const char *cursor = line;
    while (*cursor && *cursor != '\n') {
        const char *next = skip_comment(cursor);
        if (*cursor == '"' || *cursor == '\'') {
            next = skip_until(cursor + 1, *cursor);
            next += *next == *cursor;
        }
        cursor = next > cursor ? next : skip_character(cursor);
    }
    return cursor + (*cursor == '\n');
}

const char *match_directive(const char *line, const char *directive)
{
    line += strspn(line, BLANKS);
    if (*line != '#')
        return NULL;
    line += 1 + strspn(line + 1, BLANKS);
    return starts_with(line, directive)
               ? line + strlen(directive) + strspn(line + strlen(directive), BLANKS)
               : NULL;
}
