/* reblas compile: the command-line interface of the compile driver. */
#ifndef REBLAS_CLI_COMPILE_H
#define REBLAS_CLI_COMPILE_H

int execute_compile_command(int count, char **arguments);

#endif
