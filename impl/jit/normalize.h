/* nvcc preprocesses with the host compiler, which accepts some text that NVRTC rejects or misreads.
 */
#ifndef REBLAS_JIT_NORMALIZE_H
#define REBLAS_JIT_NORMALIZE_H

/* Returns a copy from malloc with the same line numbers, or null if allocation fails:
 * - a leading byte-order mark is removed;
 * - a CR that is not followed by an LF becomes an LF;
 * - blanks between a backslash and a line end are removed;
 * - an empty line is appended if the text ends with a line continuation. */
char *normalize_lines(const char *source);

/* As normalize_lines, and also escapes each non-ASCII character of an identifier as _uXXXX_. NVRTC
 * accepts neither UTF-8 nor, at namespace scope, universal character names. */
char *normalize_source(const char *source);

#endif
