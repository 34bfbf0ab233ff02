/* Validation of user expressions. An expression is pasted into generated source, so it must not be
 * able to close the parentheses around it. */
#ifndef REBLAS_PROGRAM_EXPRESSION_H
#define REBLAS_PROGRAM_EXPRESSION_H

#include "base/status.h"

#define NAME_SEPARATORS ", \t\r\n"

/* Validates `*expression` and trims its whitespace: advances `*expression` and sets `*length`. */
cublasStatus_t expression_check(const char **expression, size_t *length);

/* Validates `names`, a list of C identifiers separated by NAME_SEPARATORS. */
cublasStatus_t expression_check_names(const char *names);

#endif
