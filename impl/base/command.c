#include "base/command.h"

#include "base/common.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void write_shell_quoted(FILE *stream, const char *word)
{
    if (*word && !word[strspn(word, IDENTIFIER_CHARACTERS "+,-./:=@")]) {
        fputs(word, stream);
        return;
    }
    fputc('\'', stream);
    for (; *word; ++word)
        *word == '\'' ? fputs("'\\''", stream) : fputc(*word, stream);
    fputc('\'', stream);
}

static int spawn_command(const struct strings *command, const char *temporary_directory, int output,
                         pid_t *child)
{
    char tmpdir_entry[sizeof "TMPDIR=" + PATH_MAX];
    snprintf(tmpdir_entry, sizeof tmpdir_entry, "TMPDIR=%s", temporary_directory);
    int variable_count = 0;
    while (environ[variable_count])
        ++variable_count;
    char **arguments = calloc(strings_get_count(command) + variable_count + 3, sizeof *arguments);
    if (!arguments)
        return ENOMEM;
    char **environment = arguments + strings_get_count(command) + 1, **next = environment;
    argz_extract(command->text, command->size, arguments);
    *next++ = tmpdir_entry;
    for (int i = 0; i < variable_count; ++i)
        if (!starts_with(environ[i], "TMPDIR="))
            *next++ = environ[i];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    const int error = posix_spawn(child, command->text, &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    free(arguments);
    return error;
}

cublasStatus_t run_command(const struct strings *command, const char *temporary_directory,
                           char **output, bool *has_succeeded)
{
    int pipe_ends[2], status = 0;
    pid_t child = 0;
    size_t size;
    if (pipe2(pipe_ends, O_CLOEXEC) != 0)
        return FAIL(CUBLAS_STATUS_ALLOC_FAILED, "cannot create a pipe: %s", strerror(errno));
    const int error = spawn_command(command, temporary_directory, pipe_ends[1], &child);
    close(pipe_ends[1]);
    FILE *text = open_text_stream(output, &size);
    char buffer[PAGE_BYTES];
    for (ssize_t count;
         text && (count = TEMP_FAILURE_RETRY(read(pipe_ends[0], buffer, sizeof buffer))) > 0;)
        fwrite(buffer, 1, count, text);
    close(pipe_ends[0]);
    /* If the calling program ignores SIGCHLD, waitpid fails and `status` stays 0. */
    if (!error)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    *has_succeeded = status == 0;
    if (!text || fclose(text) != 0)
        return FAIL_NO_HOST_MEMORY();
    return error ? FAIL(CUBLAS_STATUS_NOT_INITIALIZED, "cannot run %s: %s", command->text,
                        strerror(error))
                 : CUBLAS_STATUS_SUCCESS;
}
