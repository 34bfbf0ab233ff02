/* reblas run and reblas env. */
#ifndef REBLAS_CLI_RUN_H
#define REBLAS_CLI_RUN_H

#include "cli/common.h"

int execute_run_command(int count, char **arguments);
int execute_env_command(int count, char **arguments);

#endif
