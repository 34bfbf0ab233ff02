/* The cache under many concurrent processes, some of which are killed during a write. */
#include "fragment_formats.h"

#include "commands.h"
#include "jit/cache.h"
#include "numbers.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NEVER = -1, MAX_CACHE_BYTES = 2 << 20, ENTRY_BYTES = 128 << 10, KEY_COUNT = 24 };

/* The number of write calls to cache files that this process completes before it is killed. */
static int remaining_write_count = NEVER;

static bool is_in_cache(int file)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/cache/");
}

/* Interposes the C library's write, for libreblas too. */
ssize_t write(int file, const void *bytes, size_t size)
{
    const bool is_last =
        remaining_write_count != NEVER && is_in_cache(file) && remaining_write_count-- == 0;
    const ssize_t written = syscall(SYS_write, file, bytes, is_last ? size / 2 : size);
    if (is_last)
        kill(getpid(), SIGKILL);
    return written;
}

/* Forks a process that calls `work(argument)` and is killed after `write_count` cache writes. */
static void start_writer(bool (*work)(int), int argument, int write_count)
{
    const pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child == 0) {
        remaining_write_count = write_count;
        _exit(work(argument) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
}

/* Waits for all child processes, and asserts that each one succeeded or received SIGKILL. */
static int count_killed_children(void)
{
    int killed_count = 0;
    for (int status; wait(&status) > 0; killed_count += status != 0)
        ck_assert(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    return killed_count;
}

static void use_empty_cache(void)
{
    setenv("REBLAS_CACHE_MIB", "2", 1);
    RUN_CHECKED("rm -rf cache");
}

static long get_cache_size(void) { return strtol(RUN_CHECKED("cat cache/* | wc -c"), NULL, 10); }

static bool read_and_write_entries(int seed)
{
    static char code[ENTRY_BYTES];
    seed_random(seed);
    for (int round = 0; round < KEY_COUNT; ++round) {
        const cache_key key = {.low64 = get_random_between(1, KEY_COUNT)};
        const struct blob expected = {memset(code, (int)key.low64, sizeof code),
                                      sizeof code - key.low64};
        struct blob found = {0};
        if (cache_read(key, &found) &&
            (found.size != expected.size || memcmp(found.data, expected.data, expected.size) != 0))
            return false;
        free(found.data);
        cache_write(key, &expected);
    }
    return true;
}

START_TEST(killed_writers_leave_no_corrupt_entry_and_cache_stays_bounded)
{
    use_empty_cache();
    for (int i = 0; i < 64; ++i)
        start_writer(read_and_write_entries, i, i % 2 ? i / 2 : NEVER);
    ck_assert_int_eq(count_killed_children(), 32);
    for (int i = 0; i < 64; ++i) {
        start_writer(read_and_write_entries, i, 0);
        ck_assert_int_eq(count_killed_children(), 1);
        ck_assert_int_le(get_cache_size(), MAX_CACHE_BYTES);
    }
}
END_TEST

static bool build_map(int architecture)
{
    return !reblas_program_build(make_program(REBLAS_MAP,
                                              DEVICE_FUNCTION "float f(float x) { return -x; }",
                                              ARGUMENTS(IN(REBLAS_R_32F), OUT(REBLAS_R_32F))),
                                 architecture);
}

/* The build writes three cache entries, with two write calls each. */
START_TEST(build_succeeds_after_a_build_was_killed_at_any_write)
{
    use_empty_cache();
    start_writer(build_map, 90, _i);
    ck_assert_int_eq(count_killed_children(), 1);
    ck_assert_int_eq(count_occurrences(RUN_CHECKED("ls cache | grep -v '[.]'; true"), "\n"),
                     _i / 2);
    ck_assert(build_map(90));
    ck_assert_int_eq(count_occurrences(RUN_CHECKED("ls cache | grep -v '[.]'"), "\n"), 3);
}
END_TEST

#define ENTRY_1 "cache/reblas-00000000000000000000000000000001"

START_TEST(special_file_at_an_entry_path_is_a_miss_and_evicts_nothing)
{
    static const char *const create_commands[] = {"mkfifo", "mkdir", "ln -s /dev/zero",
                                                  "truncate -s 1T", "touch -d 2400-01-01"};
    struct blob found;
    use_empty_cache();
    cache_write((cache_key){.low64 = 2}, &(struct blob){"kept", 4});
    RUN_CHECKED("touch -d yesterday cache/* && %s " ENTRY_1, create_commands[_i]);
    ck_assert(!cache_read((cache_key){.low64 = 1}, &found));
    ck_assert_int_le(cache_trim(MAX_CACHE_BYTES).bytes, MAX_CACHE_BYTES);
    ck_assert(cache_read((cache_key){.low64 = 2}, &found));
}
END_TEST

SUITE(ON_HOST, TEST(killed_writers_leave_no_corrupt_entry_and_cache_stays_bounded),
      REPEATED(build_succeeds_after_a_build_was_killed_at_any_write, 6),
      REPEATED(special_file_at_an_entry_path_is_a_miss_and_evicts_nothing, 5))
