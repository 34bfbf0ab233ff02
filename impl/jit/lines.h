/* A minimal preprocessor lexer that distinguishes directives from code. */
#ifndef REBLAS_JIT_LINES_H
#define REBLAS_JIT_LINES_H

/* Returns the start of the first token in `text`. */
const char *skip_blanks_and_comments(const char *text);

/* Returns the start of the next line. A backslash or a block comment continues a line. */
const char *skip_logical_line(const char *line);

/* If `line` starts with `#directive`, returns the text after the directive and any blanks;
 * otherwise null. */
const char *match_directive(const char *line, const char *directive);

#endif
