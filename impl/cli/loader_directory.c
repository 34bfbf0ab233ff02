#include "cli/loader_directory.h"

#include "base/files.h"
#include "base/settings.h"
#include "cli/common.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define SPECIAL_CHARACTERS ":;$"

/* Another user who could replace the symbolic link could inject libraries. */
static bool make_private_directory(const char *path)
{
    struct stat status;
    create_directories(path, PRIVATE_DIRECTORY_MODE);
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/* Creates a symbolic link to `target` in `parent`, and writes its path to `link` (PATH_MAX bytes).
 */
static bool create_link(const char *parent, const char *target, char *link)
{
    char directory[PATH_MAX], existing_target[PATH_MAX] = "";
    if (!parent || make_absolute(parent, directory) != CUBLAS_STATUS_SUCCESS ||
        strpbrk(directory, SPECIAL_CHARACTERS) || !make_private_directory(directory) ||
        snprintf(link, PATH_MAX, "%s/link-%016" PRIx64, directory,
                 (uint64_t)XXH3_64bits(target, strlen(target))) >= PATH_MAX)
        return false;
    return symlink(target, link) == 0 || (readlink(link, existing_target, PATH_MAX - 1) > 0 &&
                                          argument_equals(existing_target, target));
}

const char *get_loader_directory(void)
{
    static char link[PATH_MAX];
    const char *directory = get_shim_directory();
    if (!directory || !strpbrk(directory, SPECIAL_CHARACTERS))
        return directory;
    char temporary_directory[sizeof "/tmp/reblas-4294967295"];
    snprintf(temporary_directory, sizeof temporary_directory, "/tmp/reblas-%u", geteuid());
    if (create_link(get_settings()->cache_directory, directory, link) ||
        create_link(temporary_directory, directory, link))
        return link;
    fprintf(stderr,
            "reblas: the loader cannot use %s, which has one of \"" SPECIAL_CHARACTERS
            "\", and no link to it can be created; set REBLAS_CACHE_DIR to a writable directory\n",
            directory);
    return NULL;
}
