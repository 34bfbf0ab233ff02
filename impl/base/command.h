/* Quotes and runs the command lines of external tools. */
#ifndef REBLAS_BASE_COMMAND_H
#define REBLAS_BASE_COMMAND_H

#include "base/status.h"
#include "base/strings.h"

#include <stdio.h>

/* Writes `word` to `stream`, quoted so that a POSIX shell parses it as one word. */
void write_shell_quoted(FILE *stream, const char *word);

/* Runs the executable at the path `command[0]`, with `temporary_directory` as TMPDIR. `*output`
 * receives its stdout and stderr; the caller frees it, even after a failure. */
cublasStatus_t run_command(const struct strings *command, const char *temporary_directory,
                           char **output, bool *has_succeeded);

#endif
