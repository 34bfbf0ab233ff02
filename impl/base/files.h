/* Whole-file input and output, and directory operations. */
#ifndef REBLAS_BASE_FILES_H
#define REBLAS_BASE_FILES_H

#include "base/status.h"

#include <stdbool.h>
#include <sys/types.h>

/* Permission bits, before the umask is applied. */
enum {
    DEFAULT_FILE_MODE = 0666,
    DEFAULT_EXECUTABLE_MODE = 0777,
    DEFAULT_DIRECTORY_MODE = 0777,
    PRIVATE_DIRECTORY_MODE = 0700
};

/* The size limit of a user's source file or header. */
enum { MAX_SOURCE_BYTES = 16 << 20 };

/* Fails with NOT_SUPPORTED if `bytes` exceeds `limit`. `name` identifies the data in the
 * message. */
cublasStatus_t check_size_limit(const char *name, size_t bytes, size_t limit);

/* Opens the regular file `path` for reading. Fails with NOT_SUPPORTED if its size exceeds
 * `limit`. */
cublasStatus_t file_open(const char *path, size_t limit, int *file, size_t *size);

/* Reads the regular file `path`, of at most `limit` bytes, into a NUL-terminated buffer from
 * malloc. `*data` is unchanged after a failure. */
cublasStatus_t file_read(const char *path, size_t limit, char **data, size_t *size);

/* Returns the positive integer at the start of a file such as a sysfs attribute, or else
 * `default_value`. */
int64_t file_read_integer(const char *path, int64_t default_value);

/* Returns RLIMIT_FSIZE, or SIZE_MAX. A write beyond it raises SIGXFSZ, which terminates the
 * process. */
size_t get_file_size_limit(void);

/* Replaces `path` atomically: writes `head` and then `tail` to a temporary file and renames it. A
 * failure leaves the old file intact. `mode` is as for open. */
cublasStatus_t file_replace(const char *path, mode_t mode, const void *head, size_t head_size,
                            const void *tail, size_t tail_size);

/* Writes the absolute form of `path`, which need not exist, to the PATH_MAX bytes of `absolute`. */
cublasStatus_t make_absolute(const char *path, char *absolute);

bool is_directory(const char *path);

/* Searches PATH for the executable `name`, and writes the result to the PATH_MAX bytes of
 * `path`. */
bool find_executable(const char *name, char *path);

/* Creates `directory` and its missing parents. */
void create_directories(const char *directory, mode_t mode);
void remove_directory_tree(const char *directory);

#endif
