/* Runs shell commands in the test's SCRATCH directory. */
#ifndef REBLAS_TESTS_COMMANDS_H
#define REBLAS_TESTS_COMMANDS_H

#include <stdbool.h>
#include <stddef.h>

#define REBLAS_COMMAND "\"$BUILD/bin/reblas\" "
#define REBLAS_RUN REBLAS_COMMAND "run "
#define PYTHON "\"${REBLAS_TEST_PYTHON:-python3}\" "
#define CLIENT(name) "\"$BUILD/tests/clients/" name "\" "

/* `text` holds stdout and stderr, and is never freed. */
struct command_result {
    int status;
    const char *text;
};

__attribute__((format(printf, 1, 2))) struct command_result run_shell(const char *format, ...);

/* Runs a command, asserts that its exit status is 0, and returns its output. */
#define RUN_CHECKED(...) assert_command_succeeded(run_shell(__VA_ARGS__))
const char *assert_command_succeeded(struct command_result result);

int count_occurrences(const char *text, const char *substring);

bool has_python_module(const char *name);

/* Returns the path of `name` in the SCRATCH directory. The buffer is valid until the next call. */
const char *get_scratch_path(const char *name);

void write_scratch_file(const char *name, const void *bytes, size_t size);

#endif
