#include "audit/execute.h"

#include "audit/runtime.h"
#include "loader/objects.h"
#include "loader/paths.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const char *path, const char *other_path)
{
    struct statx file = {0}, other = {0};
    return statx(AT_FDCWD, path, 0, STATX_INO, &file) == 0 &&
           statx(AT_FDCWD, other_path, 0, STATX_INO, &other) == 0 &&
           file.stx_ino == other.stx_ino && file.stx_dev_major == other.stx_dev_major &&
           file.stx_dev_minor == other.stx_dev_minor;
}

/* When ld.so is run as a command, it removes its own arguments from argv. Returns the original argv
 * in memory that is never freed, or the shortened argv if /proc is unavailable. */
static char **get_original_arguments(void)
{
    enum { MAX_BYTES = 8 << 20 }; /* above the kernel's limit for the strings and for the vector */
    const int file = getauxval(AT_BASE) ? -1 : open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return initial_arguments;
    char *text =
        mmap(NULL, 2 * MAX_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const ssize_t size = text == MAP_FAILED ? 0 : read(file, text, MAX_BYTES);
    close(file);
    if (size <= 0)
        return initial_arguments;
    char **arguments = (char **)(text + MAX_BYTES), **end = arguments;
    for (char *argument = text; argument < text + size; argument += strlen(argument) + 1)
        *end++ = argument;
    return arguments;
}

void reexecute_process(const char *prefix, char *new_entry)
{
    int count = 0;
    while (initial_environment[count])
        ++count;
    char *environment[count + 2], **end = environment, path[PATH_MAX];
    for (char **entry = initial_environment; *entry; ++entry)
        if (!starts_with(*entry, prefix))
            *end++ = *entry;
    end[0] = new_entry;
    end[1] = NULL;
    char **arguments = get_original_arguments();
    /* AT_EXECFN preserves the process name, but it may be the path of a script. */
    const char *executed_path = (const char *)getauxval(AT_EXECFN);
    const bool has_proc = get_executable_path(path);
    if (executed_path && (!has_proc || is_same_file(executed_path, path)))
        execve(executed_path, arguments, environment);
    if (has_proc)
        execve(path, arguments, environment);
    execve("/proc/self/exe", arguments, environment);
}

void execute_without_auditing(void) { reexecute_process("LD_AUDIT=", NULL); }
