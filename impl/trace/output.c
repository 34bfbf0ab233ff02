#include "trace/output.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns an errno value, or 0. Writes nothing if the file would exceed RLIMIT_FSIZE, which would
 * terminate the process. */
static int append_to_file(int file, const char *text, size_t size)
{
    struct stat info;
    if (fstat(file, &info) == 0 && S_ISREG(info.st_mode) &&
        info.st_size + size > get_file_size_limit())
        return EFBIG;
    const ssize_t written = TEMP_FAILURE_RETRY(write(file, text, size));
    return written == (ssize_t)size ? 0 : written < 0 ? errno : ENOSPC;
}

void trace_print(int file, const char *format, ...)
{
    static atomic_bool has_warned;
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    const int error = length < 0 ? ENOMEM : append_to_file(file, text, length);
    if (length >= 0)
        free(text);
    if (error && file != STDERR_FILENO && !atomic_exchange(&has_warned, true))
        fprintf(stderr, "reblas: the log or report is incomplete: %s\n", strerror(error));
}

int trace_open(const char *destination)
{
    if (strcmp(destination, "1") == 0)
        return STDERR_FILENO;
    /* Appending lets the processes of one job share a file. */
    const int file =
        open(destination, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, DEFAULT_FILE_MODE);
    if (file < 0)
        fprintf(stderr, "reblas: cannot write to %s: %s\n", destination, strerror(errno));
    return file < 0 ? STDERR_FILENO : file;
}
