/* Every file reader rejects special files and files that exceed its size limit. */
#include "fragment_formats.h"

#include "commands.h"
#include "jit/prototype.h"

#define NVBLAS_PROGRAM CLIENT("blas_program_nvblas") "2"

/* stat reports a size of one page for this file, but reading it returns fewer bytes. */
#define SHORT_FILE "/sys/devices/system/cpu/online"

/* `command` creates the file `input`. Each reader's error must contain `message`. */
static void assert_every_reader_rejects(const char *command, const char *message)
{
    reblas_program loop;
    reblas_fragment fragment;
    RUN_CHECKED("rm -rf input && %s", command);
    ck_assert_int_ne(reblas_loop_load(&loop, get_scratch_path("input")), REBLAS_SUCCESS);
    ASSERT_CONTAINS(reblas_message(), message);
    ck_assert_int_ne(reblas_fragment_read(&fragment, get_scratch_path("input")), REBLAS_SUCCESS);
    ASSERT_CONTAINS(reblas_message(), message);
    const char *text = RUN_CHECKED("NVBLAS_CONFIG_FILE=input " NVBLAS_PROGRAM);
    ASSERT_CONTAINS(text, message);
    ASSERT_CONTAINS(text, "2 right");
    ck_assert_int_eq(run_shell(REBLAS_COMMAND "doctor ./input").status, 2);
}

START_TEST(special_or_oversized_file_is_rejected)
{
    static const char *const cases[][2] = {
        {"mkfifo input", "not a regular file"},
        {"mkdir input", "not a regular file"},
        {"ln -s /dev/zero input", "not a regular file"},
        {"ln -s input input", "symbolic links"},
        {"cp /bin/true input && truncate -s 1T input", "is longer than"}};
    assert_every_reader_rejects(cases[_i][0], cases[_i][1]);
}
END_TEST

static bool has_short_file(void) { return run_shell("test -s " SHORT_FILE).status == 0; }

START_TEST(file_shorter_than_its_reported_size_is_rejected)
{
    assert_every_reader_rejects("ln -s " SHORT_FILE " input", "unexpected end of file");
}
END_TEST

START_TEST(doctor_reports_an_oversized_executable_and_skips_data_files)
{
    ck_assert_str_eq(
        RUN_CHECKED("mkdir long && cd long && cp /bin/true short && cp short program && "
                    "truncate -s 1T program data && " REBLAS_COMMAND
                    "doctor . 2>&1 >/dev/null | sed 's|/.*/||'"),
        "reblas: program is longer than 4 GiB, and is not read\n");
}
END_TEST

START_TEST(doctor_follows_a_long_run_path)
{
    ASSERT_CONTAINS(
        RUN_CHECKED("cc -shared -xc /dev/null -Wl,-soname,libcufft.so.9 -o libcufft.so.9 && "
                    "cc -shared -Wl,--no-as-needed libcufft.so.9 -o client.so "
                    "-Wl,-rpath,\"$(seq -s: -f /absent/%%050g 200):$PWD\" && " REBLAS_COMMAND
                    "doctor client.so"),
        " found ");
}
END_TEST

START_TEST(plan_with_too_many_values_is_rejected)
{
    reblas_program loop;
    RUN_CHECKED("{ echo [; yes [], | head -n 600000; echo []]; } >large_plan");
    ASSERT_FAILS(reblas_loop_load(&loop, get_scratch_path("large_plan")), REBLAS_NOT_SUPPORTED,
                 "at most 1048576 values");
}
END_TEST

/* The test would time out if the parser scanned to the end of the text for each declaration. */
START_TEST(ptx_with_unterminated_declarations_is_parsed_in_linear_time)
{
    const char *ptx = RUN_CHECKED("yes '.func f() x' | head -n 2000000");
    const struct link_input link_input = {"given", FORMAT_PTX, {(char *)ptx, strlen(ptx) + 1}};
    OK(check_prototypes(&link_input, &(struct prototype){"f", "f", {.result = 8}}, 1, 0));
}
END_TEST

SUITE(ON_HOST, REPEATED(special_or_oversized_file_is_rejected, 5),
      TEST_IF(file_shorter_than_its_reported_size_is_rejected, has_short_file),
      TEST(doctor_reports_an_oversized_executable_and_skips_data_files),
      TEST(doctor_follows_a_long_run_path), TEST(plan_with_too_many_values_is_rejected),
      TEST(ptx_with_unterminated_declarations_is_parsed_in_linear_time))
