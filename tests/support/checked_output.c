#include "checked_output.h"

#include "commands.h"
#include "suite.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The highest file descriptor that every POSIX shell can redirect. */
enum { STDOUT_COPY_FD = 9 };

const char *run_and_check_output(const char *format, ...)
{
    char *command = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&command, format, arguments);
    va_end(arguments);
    ck_assert_int_gt(length, 0);
    ck_assert_int_eq(dup2(STDOUT_FILENO, STDOUT_COPY_FD), STDOUT_COPY_FD);
    const char *text = RUN_CHECKED(
        "{ (%s) 2>&1 || echo \"FAILED with status $?\"; } | tee case.log >&%d; cat case.log",
        command, STDOUT_COPY_FD);
    free(command);
    ck_assert_msg(!strstr(text, "FAILED"), "%d lines above contain FAILED",
                  count_occurrences(text, "FAILED"));
    return text;
}
