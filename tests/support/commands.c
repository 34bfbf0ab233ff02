#include "commands.h"

#include <check.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { COMMAND_BYTES = 4096, MAX_MESSAGE_BYTES = 1500 };

struct command_result run_shell(const char *format, ...)
{
    char command[COMMAND_BYTES] = "exec 2>&1; cd \"$SCRATCH\" || exit; ";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command + strlen(command), sizeof command - strlen(command), format, arguments);
    va_end(arguments);
    FILE *pipe = popen(command, "r");
    if (!pipe)
        return (struct command_result){-1, "cannot start a shell"};
    char *text = NULL;
    size_t size = 0;
    const bool has_output = getdelim(&text, &size, '\0', pipe) > 0;
    const int status = pclose(pipe);
    if (!has_output)
        free(text);
    return (struct command_result){WIFEXITED(status) ? WEXITSTATUS(status) : -1,
                                   has_output ? text : ""};
}

const char *assert_command_succeeded(struct command_result result)
{
    const size_t length = strlen(result.text);
    ck_assert_msg(result.status == 0, "exit status %d after: %s", result.status,
                  result.text + (length > MAX_MESSAGE_BYTES ? length - MAX_MESSAGE_BYTES : 0));
    return result.text;
}

int count_occurrences(const char *text, const char *substring)
{
    int count = 0;
    for (; (text = strstr(text, substring)); ++text)
        ++count;
    return count;
}

bool has_python_module(const char *name)
{
    return run_shell(
               "python3 -c 'import importlib.util as u, sys; sys.exit(not u.find_spec(\"%s\"))'",
               name)
               .status == 0;
}

const char *get_scratch_path(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", getenv("SCRATCH"), name);
    return path;
}

void write_scratch_file(const char *name, const void *bytes, size_t size)
{
    FILE *file = fopen(get_scratch_path(name), "wb");
    ck_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}
