#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_OPEN_DIRECTORIES = 8 };

static cublasStatus_t fail_file_access(const char *action, const char *path, const char *reason)
{
    return FAIL(CUBLAS_STATUS_INVALID_VALUE, "cannot %s %s: %s", action, path, reason);
}

cublasStatus_t check_size_limit(const char *name, size_t bytes, size_t limit)
{
    if (bytes > limit)
        return FAIL(CUBLAS_STATUS_NOT_SUPPORTED, "%s is longer than %zu bytes: size = %zu", name,
                    limit, bytes);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t check_file(const char *path, const struct stat *info, size_t limit)
{
    if (!S_ISREG(info->st_mode))
        return fail_file_access("read", path, "not a regular file");
    return check_size_limit(path, info->st_size, limit);
}

cublasStatus_t file_open(const char *path, size_t limit, int *file, size_t *size)
{
    /* `path` is also checked before open, because opening a device or a FIFO has side effects. */
    struct stat info;
    if (stat(path, &info) == 0)
        TRY(check_file(path, &info, limit));
    if ((*file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) < 0)
        return fail_file_access("read", path, strerror(errno));
    const cublasStatus_t status = fstat(*file, &info) == 0
                                      ? check_file(path, &info, limit)
                                      : fail_file_access("read", path, strerror(errno));
    if (status == CUBLAS_STATUS_SUCCESS)
        *size = info.st_size;
    else
        close(*file);
    return status;
}

cublasStatus_t file_read(const char *path, size_t limit, char **data, size_t *size)
{
    int file;
    TRY(file_open(path, limit, &file, size));
    char *bytes = calloc(*size + 1, 1);
    const bool is_complete = bytes && read(file, bytes, *size) == (ssize_t)*size;
    close(file);
    if (!bytes)
        return FAIL_NO_HOST_MEMORY();
    if (!is_complete) {
        free(bytes);
        return fail_file_access("read", path, "unexpected end of file");
    }
    *data = bytes;
    return CUBLAS_STATUS_SUCCESS;
}

int64_t file_read_integer(const char *path, int64_t default_value)
{
    char text[sizeof "9223372036854775807"] = "";
    /* With `c`, the stream's functions are not cancellation points. */
    FILE *file = fopen(path, "rce");
    if (!file)
        return default_value;
    const int64_t value = fgets(text, sizeof text, file) ? strtoll(text, NULL, 10) : 0;
    fclose(file);
    return value > 0 ? value : default_value;
}

size_t get_file_size_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
}

cublasStatus_t file_replace(const char *path, mode_t mode, const void *head, size_t head_size,
                            const void *tail, size_t tail_size)
{
    struct stat old;
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return fail_file_access("write", path, "not a regular file");
    if (head_size + tail_size > get_file_size_limit())
        return fail_file_access("write", path, strerror(EFBIG));
    /* mkstemp would ignore the umask. */
    char temporary_path[PATH_MAX];
    unsigned long long random_suffix = 0;
    if (getrandom(&random_suffix, sizeof random_suffix, 0) < 0 ||
        snprintf(temporary_path, sizeof temporary_path, "%s.%llx", path, random_suffix) >= PATH_MAX)
        return fail_file_access("write", path, "cannot generate a temporary file name");
    const int file = open(temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0)
        return fail_file_access("write", path, strerror(errno));
    /* A short write does not set errno. */
    errno = ENOSPC;
    const bool is_complete = write(file, head, head_size) == (ssize_t)head_size &&
                             write(file, tail, tail_size) == (ssize_t)tail_size;
    if (close(file) == 0 && is_complete && rename(temporary_path, path) == 0)
        return CUBLAS_STATUS_SUCCESS;
    const cublasStatus_t status = fail_file_access("write", path, strerror(errno));
    unlink(temporary_path);
    return status;
}

cublasStatus_t make_absolute(const char *path, char *absolute)
{
    char working_directory[PATH_MAX] = "";
    if ((*path != '/' && !getcwd(working_directory, sizeof working_directory)) ||
        snprintf(absolute, PATH_MAX, "%s%s%s", working_directory, *path == '/' ? "" : "/", path) >=
            PATH_MAX)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "cannot determine the absolute path of %.200s",
                    path);
    return CUBLAS_STATUS_SUCCESS;
}

bool is_directory(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool find_executable(const char *name, char *path)
{
    for (const char *directory = secure_getenv("PATH"); directory && *directory;
         directory += *directory == ':') {
        const int length = (int)strcspn(directory, ":");
        if (length > 0 && snprintf(path, PATH_MAX, "%.*s/%s", length, directory, name) < PATH_MAX &&
            access(path, X_OK) == 0 && !is_directory(path))
            return true;
        directory += length;
    }
    return false;
}

void create_directories(const char *directory, mode_t mode)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/", directory);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, mode);
        *slash = '/';
    }
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *position)
{
    (void)info, (void)kind, (void)position;
    remove(path);
    return 0;
}

void remove_directory_tree(const char *directory)
{
    nftw(directory, remove_entry, MAX_OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
}
