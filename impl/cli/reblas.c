/* The reblas command. */
#include "base/common.h"
#include "cli/cache.h"
#include "cli/common.h"
#include "cli/compile.h"
#include "cli/doctor.h"
#include "cli/run.h"

#include <stdio.h>
#include <stdlib.h>

static bool is_help_option(const char *argument)
{
    return argument_equals(argument, "--help") || argument_equals(argument, "-h");
}

static int dispatch_command(int count, char **arguments)
{
    static const struct {
        const char *name;
        int (*run)(int, char **);
    } commands[] = {{"run", execute_run_command},
                    {"env", execute_env_command},
                    {"doctor", execute_doctor_command},
                    {"compile", execute_compile_command},
                    {"cache", execute_cache_command}};
    if (count < 2)
        return report_usage_error();
    if (is_help_option(arguments[1]) ||
        (is_help_option(arguments[2]) && !argument_equals(arguments[1], "compile")))
        return print_usage(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
    if (argument_equals(arguments[1], "--version") || argument_equals(arguments[2], "--version"))
        return puts("reblas " REBLAS_VERSION) < 0;
    find_installation();
    for (int i = 0; i < COUNT_OF(commands); ++i)
        if (argument_equals(arguments[1], commands[i].name))
            return commands[i].run(count - 1, arguments + 1);
    return report_usage_error();
}

int main(int count, char **arguments)
{
    const int status = dispatch_command(count, arguments);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    perror("reblas: cannot write to standard output");
    return status ? status : EXIT_FAILURE;
}
