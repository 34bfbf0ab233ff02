/* Fuzzes the checks of expressions and name lists against equivalent regular expressions. */
#include "parsers.h"

#include "program/expression.h"

enum { MAX_TEXT_BYTES = 4096 };

/* Returns whether repeatedly removing the innermost bracket pairs leaves no bracket. */
static bool is_balanced(const char *text)
{
    char brackets[MAX_TEXT_BYTES + 1] = "", *end = brackets;
    for (; *text; ++text)
        if (strchr("()[]", *text))
            *end++ = *text;
    for (char *pair; (pair = strstr(brackets, "()")) || (pair = strstr(brackets, "[]"));)
        memmove(pair, pair + 2, strlen(pair + 2) + 1);
    return !*brackets;
}

static bool check_expression(const char *bytes, size_t size)
{
    const char *text = bytes;
    const bool is_valid =
        strlen(bytes) <= MAX_TEXT_BYTES && MATCHES(bytes, "[^[:space:]]") &&
        MATCHES(bytes, "^[ \t\r\n]*[][A-Za-z0-9_ \t()+*/%<>=!&|^~?:,.-]+[[:space:]]*$") &&
        !MATCHES(bytes, "/[/*]|<[%:]|[%:]>|%:|[?][?]") && is_balanced(bytes);
    ASSERT_PROPERTY((expression_check(&text, &size) == CUBLAS_STATUS_SUCCESS) == is_valid);
    if (is_valid)
        ASSERT_PROPERTY(text == bytes + strspn(bytes, " \t\r\n") &&
                        !strchr(" \t\r\n", text[size - 1]) &&
                        MATCHES(text + size, "^[[:space:]]*$"));
    return is_valid;
}

static struct blob create_expression(void)
{
    return copy_text(" x[i] < p ? fma(x[i], (q % 3), 1.5e-3) / y[(i + 1)] : ~z\r\n");
}

const struct parser expression_parser = {"expression", create_expression,
                                         DICTIONARY("(", ")", "[", "]", "{", ";", "/", "*", "%",
                                                    ":", "<", ">", "?", "\n", "\\", "#", "\""),
                                         check_expression};

static bool check_names(const char *bytes, size_t size)
{
    (void)size;
    const bool is_valid = strlen(bytes) <= MAX_TEXT_BYTES &&
                          MATCHES(bytes, "^[A-Za-z0-9_, \t\r\n]*$") &&
                          !MATCHES(bytes, "(^|[, \t\r\n])[0-9]");
    ASSERT_PROPERTY((expression_check_names(bytes) == CUBLAS_STATUS_SUCCESS) == is_valid);
    return is_valid;
}

static struct blob create_names(void) { return copy_text("alpha, x1,_y\tlast_one\r\n"); }

const struct parser names_parser = {"names", create_names, DICTIONARY(",", " ", "9", "=", ";", "$"),
                                    check_names};
