/* Every file that reblas writes, under `ulimit -f` and on a small file system that is nearly
 * full. */
#include "fragment_formats.h"

#include "commands.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Free space in pages. Plans and compiler outputs fit only in the last size. */
static const int free_page_counts[] = {0, 1, 3, 64};
enum { CASE_COUNT = COUNT_OF(free_page_counts), LONG_TEXT_BYTES = 5 * PAGE_BYTES };

static bool can_mount(void) { return run_shell("unshare -rm mount -t tmpfs none .").status == 0; }

static void write_proc_file(const char *path, const char *format, int number)
{
    const int file = open(path, O_WRONLY);
    ck_assert(dprintf(file, format, number) > 0 && close(file) == 0);
}

/* Mounts a tmpfs on `disk` in a new mount namespace, which only this process and its children
 * see. */
static void mount_disk(void)
{
    const int user = (int)geteuid(), group = (int)getegid();
    OK(unshare(CLONE_NEWUSER | CLONE_NEWNS));
    write_proc_file("/proc/self/setgroups", "deny", 0);
    write_proc_file("/proc/self/uid_map", "0 %d 1", user);
    write_proc_file("/proc/self/gid_map", "0 %d 1", group);
    OK(mount("none", get_scratch_path("disk"), "tmpfs", 0, "size=1m"));
}

/* Runs `work` in a child process with `free_page_count` free pages in the directory `disk`, which
 * contains the file `old`. Returns the status of `work`; a failure's message must report the lack
 * of space. */
static reblas_status run_with_free_space(bool is_mounted, int free_page_count,
                                         reblas_status (*work)(void))
{
    enum { UNEXPECTED_MESSAGE = 100 };
    RUN_CHECKED("rm -rf disk && mkdir disk");
    if (is_mounted)
        mount_disk();
    RUN_CHECKED("echo older >disk/old");
    if (is_mounted)
        RUN_CHECKED("cat /dev/zero >disk/.filler; truncate -s -%d disk/.filler",
                    free_page_count * PAGE_BYTES);
    int status;
    if (fork() == 0) {
        /* The limit is set in a child, because Check's writes to its message file would exceed it
         * and terminate the test. */
        const rlim_t limit = is_mounted ? RLIM_INFINITY : (rlim_t)free_page_count * PAGE_BYTES;
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit});
        const reblas_status result = work();
        _exit(!result || strstr(reblas_message(), is_mounted ? "No space" : "too large")
                  ? result
                  : UNEXPECTED_MESSAGE);
    }
    ck_assert(wait(&status) > 0);
    ck_assert_msg(WIFEXITED(status), "terminated by signal %d", WTERMSIG(status));
    ck_assert_int_ne(WEXITSTATUS(status), UNEXPECTED_MESSAGE);
    return WEXITSTATUS(status);
}

static reblas_program program;
static reblas_build build;

static reblas_status build_program(void) { return reblas_program_build(program, 90); }
static reblas_status save_plan(void)
{
    return reblas_loop_save(program, get_scratch_path("disk/old"));
}
static reblas_status run_build(void) { return reblas_build_run(build, &(const char *){NULL}); }

/* The #include makes NVRTC write precompiled headers too. */
static void assert_build_succeeds_without_cache(bool is_mounted, int free_page_count)
{
    setenv("REBLAS_CACHE_DIR", get_scratch_path("disk/cache"), 1);
    program = make_program(
        REBLAS_MAP, "#include <cuda_fp16.h>\n" DEVICE_FUNCTION "float f(float x) { return -x; }",
        ARGUMENTS(IN(REBLAS_R_32F), OUT(REBLAS_R_32F)));
    OK(run_with_free_space(is_mounted, free_page_count, build_program));
    ck_assert_str_eq(RUN_CHECKED("find disk/cache -maxdepth 1 -name '*.*'"), "");
    ASSERT_SUCCESS(build_program());
}

static void assert_file_is_replaced_atomically(bool is_mounted, int free_page_count,
                                               reblas_status (*work)(void))
{
    const bool fits = free_page_count * PAGE_BYTES > LONG_TEXT_BYTES;
    ck_assert_int_eq(run_with_free_space(is_mounted, free_page_count, work),
                     fits ? REBLAS_SUCCESS : REBLAS_INVALID_VALUE);
    ck_assert_str_eq(RUN_CHECKED("ls disk && mv disk/old actual && rm -f disk/.filler"), "old\n");
    ASSERT_SUCCESS(work());
    RUN_CHECKED(fits ? "cmp actual disk/old" : "echo older | cmp actual -");
}

static void assert_plan_is_saved_atomically(bool is_mounted, int free_page_count)
{
    char source[LONG_TEXT_BYTES];
    snprintf(source, sizeof source, "%*s", LONG_TEXT_BYTES - 1, "void f(long);");
    program = make_program(REBLAS_LOOP, source, ARGUMENTS(INDEX));
    assert_file_is_replaced_atomically(is_mounted, free_page_count, save_plan);
}

static void assert_output_is_written_atomically(bool is_mounted, int free_page_count)
{
    char source[LONG_TEXT_BYTES / 2];
    snprintf(source, sizeof source, "__device__ char text[] = \"%*s\";", LONG_TEXT_BYTES / 4, "");
    ASSERT_SUCCESS(reblas_build_create(&build, REBLAS_PTX));
    ASSERT_SUCCESS(reblas_build_add_source(build, "text.cu", source));
    ASSERT_SUCCESS(reblas_build_set(build, REBLAS_TARGET_FOLDER, get_scratch_path("disk")));
    ASSERT_SUCCESS(reblas_build_set(build, REBLAS_OUTPUT_NAME, "old"));
    assert_file_is_replaced_atomically(is_mounted, free_page_count, run_build);
}

static void (*const writers[])(bool, int) = {assert_build_succeeds_without_cache,
                                             assert_plan_is_saved_atomically,
                                             assert_output_is_written_atomically};

START_TEST(file_size_limit_causes_no_data_loss)
{
    writers[_i / CASE_COUNT](false, free_page_counts[_i % CASE_COUNT]);
}
END_TEST

START_TEST(full_disk_causes_no_data_loss)
{
    writers[_i / CASE_COUNT](true, free_page_counts[_i % CASE_COUNT]);
}
END_TEST

START_TEST(call_is_correct_when_log_or_report_cannot_be_written)
{
    static const char *const environments[] = {"REBLAS_LOG=/dev/full", "REBLAS_REPORT=/dev/full",
                                               "ulimit -f 0; REBLAS_LOG=log",
                                               "ulimit -f 0; REBLAS_REPORT=report"};
    for (int i = 0; i < COUNT_OF(environments); ++i) {
        const char *text = RUN_CHECKED(
            "%s CUDA_VISIBLE_DEVICES= " CLIENT("blas_program_relinked") "2", environments[i]);
        ASSERT_CONTAINS(text, "2 right");
        ck_assert_int_eq(count_occurrences(text, "is incomplete"), 1);
    }
}
END_TEST

SUITE(ON_HOST, REPEATED(file_size_limit_causes_no_data_loss, COUNT_OF(writers) * CASE_COUNT),
      REPEATED_IF(full_disk_causes_no_data_loss, COUNT_OF(writers) * CASE_COUNT, can_mount),
      TEST(call_is_correct_when_log_or_report_cannot_be_written))
