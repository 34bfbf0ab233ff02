/* The compile driver, as a command and from C. */
#include "fragment_formats.h"

#include "commands.h"

#include <stdio.h>

#define COMPILE REBLAS_COMMAND "compile "
/* If a shell expanded this path or the values below, it would create the file `hit`. */
#define DIRECTORY "\"it's \\\"a\\\" \\$(touch hit), directory\""

static const char *const kinds[] = {"ltoir",  "ptx",     "cubin",     "fatbin",
                                    "object", "library", "executable"};
enum { NVRTC_KIND_COUNT = 3 };

static void write_with_bom_and_crlf(const char *name, const char *lines)
{
    RUN_CHECKED("mkdir -p " DIRECTORY " && printf '\\357\\273\\277%s' | sed 's/$/\\r/' >" DIRECTORY
                "/%s",
                lines, name);
}

static void assert_fragment_builds(int kind)
{
    static const char *const names[] = {"halve.ltoir", "halve.ptx", NULL, "halve.fatbin"};
    write_with_bom_and_crlf(
        "halve.cu",
        "#include \"two.h\"\\n__device__ double halve(double x) { return x / TWO; }\\n");
    RUN_CHECKED("echo '#define TWO (ONE + 1)' >" DIRECTORY "/two.h");
    const char *printed =
        RUN_CHECKED(COMPILE "-k %s -a 75 -DONE=1 --extern-c " DIRECTORY "/halve.cu", kinds[kind]);
    ck_assert_str_eq(printed, RUN_CHECKED("realpath -e %s && test ! -e hit", names[kind]));
    reblas_fragment fragment;
    ASSERT_SUCCESS(reblas_fragment_read(&fragment, get_scratch_path(names[kind])));
    OK(reblas_program_destroy(build_for_test(make_double_map(fragment, "halve"))));
}

START_TEST(nvrtc_outputs_are_fragments) { assert_fragment_builds(_i); }
END_TEST

START_TEST(fatbin_is_a_fragment) { assert_fragment_builds(REBLAS_FATBIN); }
END_TEST

START_TEST(cubin_has_the_kernel)
{
    RUN_CHECKED("echo '__global__ void fill(int *x) { *x = 1; }' | " COMPILE
                "-k cubin -a sm_80 --extern-c -o " DIRECTORY "/k -");
    ASSERT_CONTAINS(RUN_CHECKED("readelf -sW " DIRECTORY "/k"), " fill\n");
}
END_TEST

START_TEST(lone_carriage_return_ends_a_comment)
{
    ASSERT_CONTAINS(RUN_CHECKED("printf '// why\\r__global__ void k() {}\\r' | " COMPILE
                                "-k ptx --extern-c - && grep entry stdin.ptx"),
                    ".entry k(");
}
END_TEST

START_TEST(output_may_be_a_directory)
{
    RUN_CHECKED("echo | " COMPILE "-o 'new directory/' - && test -s 'new directory/stdin.ltoir'");
}
END_TEST

START_TEST(objects_libraries_and_c_sources_link_into_an_executable)
{
    write_with_bom_and_crlf("six.cu", "int six() { return 6; }\\n");
    write_with_bom_and_crlf("seven.cu", "int seven() { return 7; }\\n");
    write_with_bom_and_crlf(
        "main.c", "#include <stdio.h>\\nint six(void), seven(void);\\n"
                  "int main(void) { return printf(\"%%d %%s\", six() * seven(), TEXT) < 0; }\\n");
    RUN_CHECKED(COMPILE "-k object --extern-c --target-folder " DIRECTORY " " DIRECTORY "/six.cu");
    RUN_CHECKED(COMPILE "-k library --extern-c --target-folder " DIRECTORY " " DIRECTORY
                        "/seven.cu");
    RUN_CHECKED(COMPILE "-k executable -D 'TEXT=\"`touch hit`, $HOME\"' -L \"$PWD\"/" DIRECTORY
                        " -lseven " DIRECTORY "/main.c " DIRECTORY "/six.o");
    ck_assert_str_eq(RUN_CHECKED("LD_LIBRARY_PATH=" DIRECTORY " ./main"), "42 `touch hit`, $HOME");
}
END_TEST

START_TEST(shared_library_as_a_file_is_found_at_run_time)
{
    const char *name = _i ? "libsix.so.1.2" : "libsix.so";
    RUN_CHECKED(
        "mkdir -p " DIRECTORY
        " && echo 'int six(void) { return 6; }' | cc -xc -shared -o " DIRECTORY
        "/%s - && echo 'int six(void); int main(void) { return six(); }' >main.c && " COMPILE
        "-k executable --host-option -Wl,--as-needed main.c " DIRECTORY "/%s",
        name, name);
    ck_assert_int_eq(run_shell("./main").status, 6);
}
END_TEST

/* Two sources have a value.h in their own directory; the third finds value.h through -I. */
START_TEST(each_source_gets_its_own_header)
{
    RUN_CHECKED("n=0; for directory in a " DIRECTORY
                " headers; do mkdir -p \"$directory\" c; n=$((n + 1)); "
                "echo \"#undef VALUE\n#define VALUE $n\" >\"$directory/value.h\"; "
                "test $n = 3 && directory=c; "
                "echo \"#include \\\"value.h\\\" /* its\nown */\nstatic_assert(VALUE == $n);\" "
                ">\"$directory/s.cu\"; done");
    RUN_CHECKED(COMPILE "-k %s -I headers a/s.cu " DIRECTORY "/s.cu c/s.cu",
                _i ? "library" : "ptx");
}
END_TEST

START_TEST(header_in_source_directory_shadows_no_system_header)
{
    RUN_CHECKED("mkdir -p own && echo '#error hidden' >own/time.h && "
                "echo '#include <time.h>\ntime_t now;' >own/k.cu && " COMPILE "-k object own/k.cu");
}
END_TEST

START_TEST(extern_c_excludes_the_leading_includes)
{
    static const char *const preambles[] = {
        "#ifdef NO\n#include <absent.h>\n#endif\n\n\n\n\n",
        "#if 1\n#include <cuda_fp16.h>\n#else\n#include <absent.h>\n/* why */\n#endif\n\n",
        "#ifndef GUARD\n#define GUARD\n#include <cuda_fp16.h>\n\n\n\n\n",
        "#if 0\n#include <no>\nint a;\n#else\n#include <cuda_fp16.h>\nusing R = __half;\n#endif\n",
        "#define TWO \\\n  2\n#include <cuda_fp16.h>\n\n\n\n\n",
        "#define OPEN \"/*\"\n#include <cuda_fp16.h> /* two\nlines */\n\n\n\n\n",
        "__device__ int table[] = {\n#include \"one.h\"\n};\n\n\n\n\n"};
    ASSERT_CONTAINS(RUN_CHECKED("echo 1 >one.h; printf %%s '%s__global__ void plain() { "
                                "static_assert(__LINE__ == 8); }%s' >k.cu && " COMPILE
                                "-k ptx --extern-c k.cu && grep entry k.ptx",
                                preambles[_i], _i == 2 ? "\n#endif" : ""),
                    ".entry plain(");
}
END_TEST

static void assert_failure_changes_no_file(int kind)
{
    RUN_CHECKED("mkdir -p in && cd in && echo older >out && printf '\\n\\n__device__ int x = "
                "unknown;\\n' >'my source.cu'");
    const struct command_result output = run_shell(
        "cd in && " COMPILE "-k %s -a 90 --working-folder . -o out 'my source.cu'", kinds[kind]);
    ck_assert_int_eq(output.status, 1);
    ck_assert_int_eq(count_occurrences(output.text, "my source.cu(3): error"), 1);
    ck_assert_str_eq(RUN_CHECKED("cd in && ls -A && cat out"), "my source.cu\nout\nolder\n");
}

START_TEST(nvrtc_error_reports_the_line) { assert_failure_changes_no_file(_i); }
END_TEST

START_TEST(nvcc_error_reports_the_line) { assert_failure_changes_no_file(NVRTC_KIND_COUNT + _i); }
END_TEST

START_TEST(intermediates_are_kept_on_request)
{
    RUN_CHECKED("echo '__global__ void k() {}' >k.cu && " COMPILE
                "-k object --keep --working-folder " DIRECTORY " k.cu");
    ASSERT_CONTAINS(RUN_CHECKED("cat " DIRECTORY "/*/*.ptx"), ".entry");
}
END_TEST

START_TEST(paths_in_nvcc_options_are_relative_to_the_current_directory)
{
    RUN_CHECKED(
        "mkdir -p " DIRECTORY " && cd " DIRECTORY
        " && mkdir -p include && echo 'enum { VALUE = 7 };' >include/value.h && "
        "echo '#include <value.h>\nint main() { return VALUE; }' >main.cu && "
        "TMPDIR=\"$SCRATCH/it's; a=b (*)\" " COMPILE
        "-k executable --compiler-option -Iinclude --linker-option -Map=main.map main.cu && "
        "test -s main.map && test ! -e hit");
    ck_assert_int_eq(run_shell(DIRECTORY "/main").status, 7);
}
END_TEST

START_TEST(invalid_commands_are_rejected)
{
    static const struct {
        const char *arguments;
        int status;
        const char *message;
    } cases[] = {{"", 2, "usage:"},
                 {"-k rom a.cu", 2, "usage:"},
                 {"absent.cu", 1, "absent.cu"},
                 {"-o a.cu a.cu", 1, "would replace the input"},
                 {"-a 80 -a 90 a.cu", 1, "one architecture"},
                 {"-a '90; ls' a.cu", 1, "architecture"},
                 {"-k object --toolkit /absent a.cu", 1, "/absent/bin/nvcc"},
                 {"wide.cu", 1, "UTF-16"},
                 {"- </dev/zero", 1, "not source"},
                 {"- <.", 1, "cannot read standard input"},
                 {"- </dev/null >/dev/full", 1, "cannot write to standard output"},
                 {"huge.cu", 1, "huge.cu"}};
    RUN_CHECKED("echo 'int x;' >a.cu && iconv -t UTF-16 a.cu >wide.cu && truncate -s 1G huge.cu");
    for (int i = 0; i < COUNT_OF(cases); ++i) {
        const struct command_result output = run_shell(COMPILE "%s", cases[i].arguments);
        ASSERT_CONTAINS(output.text, cases[i].message);
        ck_assert_int_eq(output.status, cases[i].status);
    }
    ck_assert_str_eq(RUN_CHECKED("cat a.cu"), "int x;\n");
}
END_TEST

enum { MESSAGE_BYTES = 4096 };

static void append_message(const char *text, void *messages)
{
    const size_t length = strlen(messages);
    snprintf((char *)messages + length, MESSAGE_BYTES - length, "%s\n", text);
}

static reblas_build create_build(reblas_output output, const char *source, char *messages)
{
    reblas_build build;
    ASSERT_SUCCESS(reblas_build_create(&build, output));
    ASSERT_SUCCESS(reblas_build_add_source(build, "mine.cu", source));
    ASSERT_SUCCESS(reblas_build_set(build, REBLAS_TARGET_FOLDER, get_scratch_path("output")));
    ASSERT_SUCCESS(reblas_build_set_listeners(build, append_message, append_message, messages));
    return build;
}

START_TEST(dry_run_reports_the_commands_and_creates_no_file)
{
    char messages[MESSAGE_BYTES] = "";
    const char *path;
    reblas_build build = create_build(REBLAS_SHARED_LIBRARY, "", messages);
    ASSERT_SUCCESS(reblas_build_set(build, REBLAS_TOOLKIT, "/a kit"));
    ASSERT_SUCCESS(reblas_build_set(build, REBLAS_DEFAULT_OPTION, "-O0"));
    ASSERT_SUCCESS(reblas_build_set(build, REBLAS_SYSTEM_LIBRARY, "cudart"));
    ASSERT_SUCCESS(reblas_build_set_flag(build, REBLAS_DRY_RUN, 1));
    ASSERT_SUCCESS(reblas_build_run(build, &path));
    ck_assert_str_eq(path, get_scratch_path("output/libmine.so"));
    ASSERT_CONTAINS(messages, "'/a kit/bin/nvcc' -shared");
    ASSERT_CONTAINS(messages, "-cudart=none -lcudart");
    ck_assert(strstr(messages, "-O0") && !strstr(messages, "-O2"));
    RUN_CHECKED("test ! -e output");
    OK(reblas_build_destroy(build));
}
END_TEST

START_TEST(warnings_reach_the_callback_and_the_log)
{
    char messages[MESSAGE_BYTES] = "";
    const char *path, *log;
    reblas_build build = create_build(REBLAS_PTX, "__global__ void k() { int unused; }", messages);
    ASSERT_SUCCESS(reblas_build_run(build, &path));
    ASSERT_SUCCESS(reblas_build_log(build, &log));
    ASSERT_CONTAINS(log, "mine.cu(1): warning");
    ASSERT_CONTAINS(messages, log);
    OK(reblas_build_destroy(build));
}
END_TEST

SUITE(ON_HOST, REPEATED(nvrtc_outputs_are_fragments, 2), TEST_IF(fatbin_is_a_fragment, has_nvcc),
      TEST(cubin_has_the_kernel), TEST(lone_carriage_return_ends_a_comment),
      TEST(output_may_be_a_directory),
      TEST_IF(objects_libraries_and_c_sources_link_into_an_executable, has_nvcc),
      REPEATED_IF(shared_library_as_a_file_is_found_at_run_time, 2, has_nvcc),
      REPEATED_IF(each_source_gets_its_own_header, 2, has_nvcc),
      TEST_IF(header_in_source_directory_shadows_no_system_header, has_nvcc),
      REPEATED(extern_c_excludes_the_leading_includes, 7),
      REPEATED(nvrtc_error_reports_the_line, NVRTC_KIND_COUNT),
      REPEATED_IF(nvcc_error_reports_the_line, COUNT_OF(kinds) - NVRTC_KIND_COUNT, has_nvcc),
      TEST_IF(intermediates_are_kept_on_request, has_nvcc), TEST(invalid_commands_are_rejected),
      TEST_IF(paths_in_nvcc_options_are_relative_to_the_current_directory, has_nvcc),
      TEST(dry_run_reports_the_commands_and_creates_no_file),
      TEST(warnings_reach_the_callback_and_the_log))
