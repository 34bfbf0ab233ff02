/* Definitions that the subcommands share. A subcommand's function takes the arguments that start at
 * its name, and returns an exit status. */
#ifndef REBLAS_CLI_COMMON_H
#define REBLAS_CLI_COMMON_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* Statuses 125 to 127 match those of env(1). */
enum { EXIT_USAGE = 2, EXIT_INTERNAL_FAILURE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Returns false if the write fails. */
bool print_usage(FILE *stream);

/* Prints the usage to stderr and returns EXIT_USAGE. */
int report_usage_error(void);

/* Locates the shims and the kernel bundle relative to this executable. */
void find_installation(void);

/* Returns the lib/reblas that find_installation found, or prints an error and returns null. */
const char *get_shim_directory(void);

/* `argument` may be null. */
static inline bool argument_equals(const char *argument, const char *text)
{
    return argument && strcmp(argument, text) == 0;
}

#endif
