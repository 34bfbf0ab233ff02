#include "jit/precompiled.h"

#include "base/files.h"
#include "base/settings.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

/* Each key's directory takes 8 MB or more. */
enum { MAX_KEYS = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char process_directory[PATH_MAX];
static pid_t owner_pid;
static cache_key keys[MAX_KEYS];
static int key_count;

/* Returns a locked descriptor, or -1. A process holds the lock on its directory until it exits. */
static int lock_directory(const char *path)
{
    const int directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0 || flock(directory, LOCK_EX | LOCK_NB) == 0)
        return directory;
    close(directory);
    return -1;
}

static void remove_stale_directories(const char *parent)
{
    char path[PATH_MAX];
    DIR *stream = opendir(parent);
    for (const struct dirent *entry; stream && (entry = readdir(stream));) {
        if (*entry->d_name == '.' ||
            snprintf(path, sizeof path, "%s/%s", parent, entry->d_name) >= PATH_MAX)
            continue;
        const int directory = lock_directory(path);
        if (directory >= 0) {
            remove_directory_tree(path);
            close(directory);
        }
    }
    if (stream)
        closedir(stream);
}

static bool create_process_directory(void)
{
    char parent[PATH_MAX];
    const char *cache = get_settings()->cache_directory;
    if (!cache || snprintf(parent, sizeof parent, "%s/precompiled-headers", cache) >= PATH_MAX ||
        snprintf(process_directory, sizeof process_directory, "%s/XXXXXX", parent) >= PATH_MAX)
        return false;
    create_directories(parent, PRIVATE_DIRECTORY_MODE);
    remove_stale_directories(parent);
    if (!mkdtemp(process_directory))
        return false;
    lock_directory(process_directory);
    owner_pid = getpid();
    key_count = 0;
    return true;
}

__attribute__((destructor)) static void remove_process_directory(void)
{
    if (owner_pid && owner_pid == getpid())
        remove_directory_tree(process_directory);
}

static bool find_directory(cache_key key, char *directory)
{
    if (owner_pid != getpid() && !create_process_directory())
        return false;
    int index = 0;
    while (index < key_count && !XXH128_isEqual(keys[index], key))
        ++index;
    if (index == MAX_KEYS ||
        snprintf(directory, PATH_MAX, "%s/%d", process_directory, index) >= PATH_MAX)
        return false;
    keys[index] = key;
    key_count += index == key_count;
    create_directories(directory, PRIVATE_DIRECTORY_MODE);
    return true;
}

bool acquire_pch_directory(cache_key key, char *directory)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return false;
    if (find_directory(key, directory))
        return true;
    release_pch_directory();
    return false;
}

void release_pch_directory(void) { pthread_mutex_unlock(&lock); }
