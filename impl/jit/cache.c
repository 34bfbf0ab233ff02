#include "jit/cache.h"

#include "base/common.h"
#include "base/files.h"
#include "base/float_environment.h"
#include "base/settings.h"
#include "loader/objects.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* An entry is the code followed by a hash of its key and that code. */
enum { MAX_ENTRY_BYTES = 256 << 20, PRIVATE_FILE_MODE = 0600, PUBLIC_FILE_MODE = 0644 };

/* The cache directory may be shared with other programs that also name files by hashes. */
#define ENTRY_PREFIX "reblas-"

enum { KEY_DIGITS = 32, MAX_NAME_BYTES = 64 };

static bool format_entry_path(char *path, const char *directory, cache_key key)
{
    return snprintf(path, PATH_MAX, "%s/" ENTRY_PREFIX "%016" PRIx64 "%016" PRIx64, directory,
                    key.high64, key.low64) < PATH_MAX;
}

static bool read_entry(const char *directory, cache_key key, bool checks_owner, struct blob *code)
{
    char path[PATH_MAX];
    struct stat file_status;
    struct blob entry;
    if (!format_entry_path(path, directory, key) || stat(path, &file_status) != 0 ||
        (checks_owner && file_status.st_uid != geteuid()) ||
        file_read(path, MAX_ENTRY_BYTES, &entry.data, &entry.size) != CUBLAS_STATUS_SUCCESS)
        return false;
    if (entry.size > sizeof key) {
        entry.size -= sizeof key;
        const cache_key checksum = extend_key(key, entry.data, entry.size);
        if (memcmp(&checksum, entry.data + entry.size, sizeof checksum) == 0) {
            *code = entry;
            return true;
        }
    }
    free(entry.data);
    return false;
}

static bool write_entry(const char *directory, cache_key key, const struct blob *code, mode_t mode)
{
    char path[PATH_MAX];
    const cache_key checksum = extend_key(key, code->data, code->size);
    return format_entry_path(path, directory, key) &&
           file_replace(path, mode, code->data, code->size, &checksum, sizeof checksum) ==
               CUBLAS_STATUS_SUCCESS;
}

bool cache_read(cache_key key, struct blob *code)
{
    const char *directory = get_settings()->cache_directory;
    char path[PATH_MAX];
    if (!directory || !read_entry(directory, key, true, code))
        return false;
    /* An entry's modification time records its last use. */
    if (format_entry_path(path, directory, key))
        utimensat(AT_FDCWD, path, NULL, 0);
    return true;
}

void cache_write(cache_key key, const struct blob *code)
{
    const char *directory = get_settings()->cache_directory;
    if (!directory)
        return;
    create_directories(directory, PRIVATE_DIRECTORY_MODE);
    /* Evict before writing, so that the size limit holds even if the process is killed during the
     * write. */
    const int64_t remaining_bytes =
        get_settings()->cache_bytes - (int64_t)(code->size + sizeof key);
    cache_trim(remaining_bytes < 0 ? get_settings()->cache_bytes : remaining_bytes);
    if (remaining_bytes >= 0)
        write_entry(directory, key, code, PRIVATE_FILE_MODE);
}

bool cache_has_marker(cache_key key)
{
    struct blob entry = {0};
    const bool is_found = cache_read(key, &entry);
    free(entry.data);
    return is_found;
}

void cache_write_marker(cache_key key) { cache_write(key, &(struct blob){"", 1}); }

struct entry_status {
    char name[MAX_NAME_BYTES];
    int64_t bytes;
    double last_use_seconds; /* nanoseconds could overflow */
};

static int compare_newest_first(const void *a, const void *b)
{
    const double first = ((const struct entry_status *)a)->last_use_seconds,
                 second = ((const struct entry_status *)b)->last_use_seconds;
    return (first < second) - (first > second);
}

static int is_entry_or_temporary_file(const struct dirent *file)
{
    if (!starts_with(file->d_name, ENTRY_PREFIX))
        return false;
    const char *key = file->d_name + strlen(ENTRY_PREFIX), *suffix = key + strspn(key, HEX_DIGITS);
    return suffix - key == KEY_DIGITS && strlen(file->d_name) < MAX_NAME_BYTES &&
           (!*suffix || (*suffix == '.' && !suffix[1 + strspn(suffix + 1, HEX_DIGITS)]));
}

struct cache_usage cache_trim(int64_t max_bytes)
{
    SCOPED_DEFAULT_FLOAT_ENVIRONMENT(caller_environment);
    struct cache_usage usage = {0};
    struct dirent **files = NULL;
    const int directory = get_settings()->cache_directory ? open(get_settings()->cache_directory,
                                                                 O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                                                          : -1;
    if (directory < 0)
        return usage;
    const int count = scandirat(directory, ".", &files, is_entry_or_temporary_file, NULL);
    struct entry_status *entries = calloc(max_i64(count, 1), sizeof *entries);
    int entry_count = 0;
    for (int i = 0; i < count; free(files[i++])) {
        struct stat file_status;
        if (entries &&
            fstatat(directory, files[i]->d_name, &file_status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(file_status.st_mode) && file_status.st_uid == geteuid()) {
            entries[entry_count] = (struct entry_status){
                "", file_status.st_size,
                (double)file_status.st_mtim.tv_sec + 1e-9 * (double)file_status.st_mtim.tv_nsec};
            memccpy(entries[entry_count++].name, files[i]->d_name, '\0', MAX_NAME_BYTES);
        }
    }
    if (entries)
        qsort(entries, entry_count, sizeof *entries, compare_newest_first);
    bool is_full = max_bytes == 0;
    for (const struct entry_status *entry = entries; entry_count-- > 0; ++entry) {
        /* An entry larger than max_bytes is removed without evicting older entries. */
        const bool is_oversized = entry->bytes > max_bytes;
        is_full |= !is_oversized && entry->bytes > max_bytes - usage.bytes;
        if (!(is_full || is_oversized) ||
            (unlinkat(directory, entry->name, 0) != 0 && errno != ENOENT))
            usage = (struct cache_usage){usage.entries + 1, usage.bytes + entry->bytes};
    }
    free(entries);
    free(files);
    close(directory);
    return usage;
}

static const char *bundle_directory;

void bundle_set_directory(const char *directory) { bundle_directory = directory; }

bool bundle_read(cache_key key, struct blob *code)
{
    char library[PATH_MAX], directory[PATH_MAX];
    if (bundle_directory)
        return read_entry(bundle_directory, key, false, code);
    return get_directory_of_address((const void *)bundle_read, library) &&
           snprintf(directory, sizeof directory, "%s/reblas/kernels", library) < PATH_MAX &&
           read_entry(directory, key, false, code);
}

bool bundle_write(const char *directory, cache_key key, const struct blob *code)
{
    return write_entry(directory, key, code, PUBLIC_FILE_MODE);
}
