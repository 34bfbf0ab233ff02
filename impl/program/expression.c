#include "program/expression.h"

#include "base/common.h"

#include <ctype.h>

enum { MAX_EXPRESSION_BYTES = 4096 };

static const char *find_syntax_error(const char *text, size_t length)
{
    static const char *const forbidden_tokens[] = {"//", "/*", "<%", "%>", "<:", ":>", "%:", "??"};
    char expected_closers[MAX_EXPRESSION_BYTES];
    int depth = 0;
    if (strspn(text, IDENTIFIER_CHARACTERS " \t()[]+-*/%<>=!&|^~?:,.") < length)
        return "expected only identifiers, numbers, operators and brackets, on one line";
    for (int i = 0; i < COUNT_OF(forbidden_tokens); ++i)
        if (strstr(text, forbidden_tokens[i]))
            return "comments and digraphs are not allowed";
    for (size_t i = 0; i < length; ++i)
        if (text[i] == '(' || text[i] == '[')
            expected_closers[depth++] = text[i] == '(' ? ')' : ']';
        else if ((text[i] == ')' || text[i] == ']') &&
                 (depth == 0 || expected_closers[--depth] != text[i]))
            return "unbalanced brackets";
    return depth ? "unbalanced brackets" : length ? NULL : "the text is empty";
}

cublasStatus_t expression_check(const char **expression, size_t *length)
{
    if (strnlen(*expression, MAX_EXPRESSION_BYTES + 1) > MAX_EXPRESSION_BYTES)
        return FAIL(CUBLAS_STATUS_NOT_SUPPORTED,
                    "expression is too long, expected at most %d bytes", MAX_EXPRESSION_BYTES);
    const char *text = *expression + strspn(*expression, " \t\r\n");
    for (*length = strlen(text); *length > 0 && isspace((unsigned char)text[*length - 1]);)
        --*length;
    const char *reason = find_syntax_error(text, *length);
    if (reason)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "\"%.200s\" is not an expression: %s", text,
                    reason);
    *expression = text;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t expression_check_names(const char *names)
{
    if (strnlen(names, MAX_EXPRESSION_BYTES + 1) > MAX_EXPRESSION_BYTES)
        return FAIL(CUBLAS_STATUS_NOT_SUPPORTED, "names is too long, expected at most %d bytes",
                    MAX_EXPRESSION_BYTES);
    for (const char *cursor = names; *(cursor += strspn(cursor, NAME_SEPARATORS));
         cursor += get_identifier_length(cursor))
        if (get_identifier_length(cursor) == 0)
            return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                        "names = \"%.200s\", expected a list of C names", names);
    return CUBLAS_STATUS_SUCCESS;
}
