#include "jit/normalize.h"

#include "base/common.h"
#include "base/text.h"

#include <ctype.h>

enum { MAX_RAW_DELIMITER_LENGTH = 16 };

struct lexer {
    const char *start, *next;
    FILE *output;
    const char *terminator; /* ends the comment, literal or header name at `next`; or null */
    bool is_in_directive, escapes_identifiers;
};

static void copy_bytes(struct lexer *lexer, size_t count)
{
    for (; count > 0; --count, ++lexer->next)
        putc_unlocked(*lexer->next == '\r' && lexer->next[1] != '\n' ? '\n' : *lexer->next,
                      lexer->output);
}

static size_t get_line_end_length(const char *text)
{
    return starts_with(text, "\r\n") ? 2 : *text == '\r' || *text == '\n';
}

static bool copy_line_continuation(struct lexer *lexer)
{
    if (*lexer->next != '\\')
        return false;
    const char *line_end = lexer->next + 1 + strspn(lexer->next + 1, " \t\f\v");
    if (!get_line_end_length(line_end))
        return false;
    fputc('\\', lexer->output);
    lexer->next = line_end;
    copy_bytes(lexer, get_line_end_length(line_end));
    if (!*lexer->next)
        fputc('\n', lexer->output);
    return true;
}

/* Returns the length of the raw string literal R"delimiter(...)delimiter" at `text`, or 0. */
static size_t get_raw_string_length(const char *text)
{
    if (!starts_with(text, "R\""))
        return 0;
    const size_t delimiter_length = strcspn(text + 2, "() \\\"\r\n");
    if (delimiter_length > MAX_RAW_DELIMITER_LENGTH || text[2 + delimiter_length] != '(')
        return 0;
    char terminator[MAX_RAW_DELIMITER_LENGTH + sizeof ")\""];
    snprintf(terminator, sizeof terminator, ")%.*s\"", (int)delimiter_length, text + 2);
    const char *end = strstr(text + 2 + delimiter_length, terminator);
    return end ? end - text + strlen(terminator) : strlen(text);
}

/* Returns false if no multibyte UTF-8 sequence starts at lexer->next. */
static bool write_escaped_character(struct lexer *lexer)
{
    const unsigned char *bytes = (const unsigned char *)lexer->next;
    if (*bytes < 0xc2 || *bytes > 0xf4)
        return false;
    const int length = 2 + (*bytes >= 0xe0) + (*bytes >= 0xf0);
    unsigned code_point = *bytes & (0x7fU >> length);
    for (int i = 1; i < length; ++i) {
        if ((bytes[i] & 0xc0U) != 0x80U)
            return false;
        code_point = code_point << 6U | (bytes[i] & 0x3fU);
    }
    fprintf(lexer->output, "_u%04x_", code_point);
    lexer->next += length;
    return true;
}

/* Returns the terminator of the comment, literal or header name at lexer->next, or null. */
static const char *get_terminator(const struct lexer *lexer)
{
    const char *next = lexer->next;
    switch (*next) {
    case '/':
        return next[1] == '/' ? "\n" : next[1] == '*' ? "*/" : NULL;
    case '"':
        return "\"";
    case '\'': /* a quote after a digit is a digit separator */
        return next > lexer->start && isxdigit((unsigned char)next[-1]) ? NULL : "'";
    case '<':
        return lexer->is_in_directive && next[strcspn(next, ">\r\n")] == '>' ? ">" : NULL;
    default:
        return NULL;
    }
}

static void copy_code(struct lexer *lexer)
{
    const size_t raw_string_length = get_raw_string_length(lexer->next);
    lexer->is_in_directive |= *lexer->next == '#';
    lexer->terminator = get_terminator(lexer);
    if (raw_string_length)
        copy_bytes(lexer, raw_string_length);
    else if (!lexer->escapes_identifiers || !write_escaped_character(lexer))
        copy_bytes(lexer, starts_with(lexer->next, "/*") ? 2 : 1);
}

static void copy_delimited_text(struct lexer *lexer)
{
    const char *terminator = lexer->terminator, *next = lexer->next;
    const bool is_literal = *terminator == '"' || *terminator == '\'';
    if (starts_with(next, terminator)) {
        lexer->terminator = NULL;
        copy_bytes(lexer, strlen(terminator));
    } else {
        copy_bytes(lexer, is_literal && *next == '\\' && next[1] ? 2 : 1);
    }
}

static char *normalize_text(const char *source, bool escapes_identifiers)
{
    char *text;
    size_t size;
    source = skip_byte_order_mark(source);
    struct lexer lexer = {.start = source,
                          .next = source,
                          .output = open_text_stream(&text, &size),
                          .escapes_identifiers = escapes_identifiers};
    if (!lexer.output)
        return NULL;
    while (*lexer.next) {
        if (copy_line_continuation(&lexer))
            continue;
        /* Only a block comment continues past a line end. */
        if (get_line_end_length(lexer.next) && !(lexer.terminator && *lexer.terminator == '*')) {
            lexer.terminator = NULL;
            lexer.is_in_directive = false;
        }
        if (lexer.terminator)
            copy_delimited_text(&lexer);
        else
            copy_code(&lexer);
    }
    return fclose(lexer.output) == 0 ? text : NULL;
}

char *normalize_lines(const char *source) { return normalize_text(source, false); }
char *normalize_source(const char *source) { return normalize_text(source, true); }
