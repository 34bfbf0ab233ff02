/* The dynamic loader's behavior under `reblas run`, as a program observes it. */
#include "loading.h"

#include <gnu/libc-version.h>

#define PROBE REBLAS_RUN CLIENT("loader_probe")
#define CUBLAS CUDA_SONAME("libcublas")
#define CUBLAS_LT CUDA_SONAME("libcublasLt")
#define PIP_DIRECTORY "lib/python3.0/site-packages/nvidia/cu13/lib"

enum { RELEASE_10 = 5, RELEASE_11 = 6 };

static bool has_audit_module(void) { return strverscmp(gnu_get_libc_version(), "2.35") >= 0; }
static bool has_32_bit_libc(void) { return run_shell("/lib32/libc.so.6").status == 0; }
static bool has_valgrind(void) { return run_shell("valgrind -q true").status == 0; }
static bool has_musl(void) { return run_shell("command -v musl-gcc").status == 0; }
static bool has_python(void)
{
    return has_audit_module() && run_shell(PYTHON "-c 'import ctypes, venv'").status == 0;
}

/* Builds a mock of the current release in `directory`. The mock cuBLASLt's version is 7, and the
 * mock cuBLAS exports a function that no shim exports. */
static void build_current_release(const char *directory)
{
    RUN_CHECKED("mkdir -p '%s' && cd '%s' && build() { cc -shared -fPIC -xc - -xnone -o $1 "
                "-Wl,--no-as-needed,-soname,$1,-rpath,'$ORIGIN' $2; } && "
                "echo 'int cublasLtGetVersion(void) { return 7; }' | build " CUBLAS_LT " && "
                "echo 'int cublasGetProperty(int type, int *value) { *value = " CUDA_MAJOR_TEXT
                "; return 0; } "
                "int cublasGetCudartVersion(void) { return 8; } int cublasOfNewerRelease(void) { "
                "return 9; }' | "
                "build " CUBLAS " " CUBLAS_LT,
                directory, directory);
}

START_TEST(program_sees_only_the_libraries_that_it_requested)
{
    ck_assert_str_eq(
        RUN_CHECKED(PROBE
                    "default cublasLtGetVersion default cublasCreate_v2 noload libcublas.so.11 "
                    "noload libcublasLt.so.12 noload libcublas.so mapped libcublas"),
        "cublasLtGetVersion is undefined\ncublasCreate_v2 is undefined\nlibcublas.so.11 is not "
        "loaded\n"
        "libcublasLt.so.12 is not loaded\nlibcublas.so is not loaded\n");
    build_current_release("current");
    ck_assert_str_eq(
        RUN_CHECKED(PROBE "global current/" CUBLAS
                          " default cublasLtGetVersion noload libcublasLt.so.11 "
                          "noload " CUBLAS_LT " call cublasLtGetVersion"),
        "cublasLtGetVersion = 7\nlibcublasLt.so.11 is not loaded\ncublasLtGetVersion = 7\n");
}
END_TEST

START_TEST(library_opened_by_any_path_is_intercepted)
{
    static const char *const paths[] = {"\"$BUILD/tests/clients/old/libcublas.so.11\"",
                                        "./toolkit/libcublas.so.11.11.3.6",
                                        "\"$PWD/toolkit/libcublas.so\"",
                                        "'$ORIGIN/old/libcublas.so.11'",
                                        "libcublas.so",
                                        "libcublas.so.11.11.3.6"};
    RUN_CHECKED("mkdir -p toolkit && cp " OLD_DIRECTORY
                "/libcublas.so.11 toolkit/libcublas.so.11.11.3.6 && "
                "ln -sf libcublas.so.11.11.3.6 toolkit/libcublas.so");
    const char *text = RUN_CHECKED(
        NO_GPU "LD_LIBRARY_PATH=toolkit REBLAS_REPORT=1 " REBLAS_RUN CLIENT("dlopen_client") "%s",
        paths[_i]);
    assert_client_dispatched(text, RELEASE_11);
    ck_assert_ptr_null(strstr(text, "bypassed"));
}
END_TEST

START_TEST(missing_path_fails_as_without_reblas)
{
    ck_assert_str_eq(RUN_CHECKED(PROBE "open /missing/libcublas.so.11"),
                     "/missing/libcublas.so.11 is not loaded\n");
}
END_TEST

START_TEST(requested_copy_gets_the_forwarded_calls)
{
    build_current_release("current");
    const char *text = RUN_CHECKED(
        "%s REBLAS_REPORT=1 " PROBE "open %s call cublasGetCudartVersion call cublasOfNewerRelease",
        _i ? "LD_LIBRARY_PATH=current" : "", _i ? CUBLAS : "\"$PWD/current/" CUBLAS "\"");
    ASSERT_CONTAINS(text, "cublasGetCudartVersion = 8\ncublasOfNewerRelease = 9\n");
    ASSERT_CONTAINS(text, "1  vendor  passed on");
    ck_assert_ptr_null(strstr(text, "bypassed"));
}
END_TEST

START_TEST(current_soname_is_intercepted_after_an_old_shim_loads_cublas)
{
    const char *text = RUN_CHECKED("REBLAS_REPORT=1 " PROBE
                                   "open libcublas.so.11 call cublasLtMatmulPreferenceCreate "
                                   "open " CUBLAS " call cublasGetCudartVersion");
    ASSERT_CONTAINS(text, "cublasGetCudartVersion                      1  vendor");
}
END_TEST

/* The loader reads its cache from /etc, so hiding the installed libcublasLt.so symlink requires a
 * private mount namespace. */
#define WITHOUT_LOADER_CACHE                                                                       \
    "unshare -rm sh -c 'mount --bind /dev/null /etc/ld.so.cache && exec \"$@\"' sh "

static bool can_hide_loader_cache(void)
{
    return has_audit_module() && run_shell(WITHOUT_LOADER_CACHE "true").status == 0;
}

START_TEST(unversioned_lt_name_resolves_to_a_versioned_file)
{
    build_current_release("current");
    ck_assert_str_eq(RUN_CHECKED("LD_LIBRARY_PATH=current " WITHOUT_LOADER_CACHE PROBE
                                 "open libcublasLt.so call cublasLtGetVersion"),
                     "cublasLtGetVersion = 7\n");
}
END_TEST

START_TEST(cublas_is_found_in_an_inactive_virtual_environment)
{
    static const char *const commands[] = {"venv/bin/python script",
                                           "PATH=$PWD/venv/bin:$PATH env python script", "./script",
                                           "venv/bin/python script /"};
    RUN_CHECKED("rm -rf venv && " PYTHON
                "-m venv --without-pip venv && printf '%%s\\n' \"#!$PWD/venv/bin/python\" "
                "'import os, sys' 'os.chdir((sys.argv + [\".\"])[1])' 'import ctypes' "
                "'print(ctypes.CDLL(\"" CUBLAS
                "\").cublasGetCudartVersion())' >script && chmod +x script");
    build_current_release("venv/" PIP_DIRECTORY);
    ck_assert_str_eq(RUN_CHECKED(REBLAS_RUN "env %s", commands[_i]), "8\n");
    ck_assert_str_eq(RUN_CHECKED(LIBRARY_PATH "env %s", commands[_i]), "8\n");
}
END_TEST

#define MAIN_SOURCE                                                                                \
    "printf '%%s\\n' '#include <stdio.h>' '#include <stdlib.h>' 'int main(int count, char "        \
    "**arguments) "                                                                                \
    "{ printf(\"%%s %%d\\n\", arguments[count - 1], !getenv(\"GLIBC_TUNABLES\")); }' >main.c && "

START_TEST(sanitized_executable_runs)
{
    static const char *const options[] = {"address", "address options.c", "thread", "leak"};
    RUN_CHECKED(MAIN_SOURCE
                "echo 'const char *__asan_default_options(void) { return \"\"; }' >options.c && "
                "cc main.c -fsanitize=%s -o sanitized",
                options[_i]);
    /* ThreadSanitizer fails under some kernels' address randomization, with or without reblas. */
    ck_assert_str_eq(
        RUN_CHECKED("ASAN_OPTIONS=detect_leaks=0 LSAN_OPTIONS=detect_leaks=0 " REBLAS_RUN
                    "setarch -R ./sanitized last"),
        "last 1\n");
}
END_TEST

START_TEST(library_with_large_static_tls_loads)
{
    static const char *const cases[][3] = {
        {"-ftls-model=initial-exec", "", ""},
        {"", "-DFROM_EXECUTABLE", ""},
        {"-ftls-model=initial-exec", "", "/lib64/ld-linux-x86-64.so.2"},
        {"-ftls-model=initial-exec -DALIGNMENT=4096", "", ""}};
    RUN_CHECKED(
        MAIN_SOURCE
        "printf '%%s\\n' '#ifndef ALIGNMENT' '#define ALIGNMENT 8' '#endif' "
        "'_Alignas(ALIGNMENT) __thread char large[100000]; char *get(void) { return large; }' | "
        "cc -xc - -shared -fPIC %s -o liblarge.so && "
        "printf '%%s\\n' '#ifdef FROM_EXECUTABLE' 'extern __thread char large[]; char *use(void) { "
        "return large; }' '#endif' >>main.c && "
        "cc main.c %s -Wl,--no-as-needed,-rpath,$PWD -L. -llarge -o large",
        cases[_i][0], cases[_i][1]);
    ck_assert_str_eq(RUN_CHECKED(REBLAS_RUN "%s ./large last", cases[_i][2]), "last 1\n");
}
END_TEST

/* Asserts that the command `child` prints the same output without the launcher, under launchers
 * installed in paths with and without a space, and with an old glibc. */
static void assert_child_is_unaffected(const char *child)
{
    const char *expected = RUN_CHECKED("%s", child);
    RUN_CHECKED("rm -rf 'a b' && mkdir 'a b' && cp -a \"$BUILD/bin\" \"$BUILD/lib\" 'a b'");
    ck_assert_str_eq(RUN_CHECKED(REBLAS_RUN "sh -c '%s'", child), expected);
    ck_assert_str_eq(RUN_CHECKED("'a b/bin/reblas' run sh -c '%s'", child), expected);
    ck_assert_str_eq(RUN_CHECKED("LD_PRELOAD=" CLIENT("libold_glibc.so") REBLAS_RUN
                                 "sh -c 'LD_PRELOAD=${LD_PRELOAD#*:} %s'",
                                 child),
                     expected);
}

START_TEST(child_of_32_bits_runs) { assert_child_is_unaffected("/lib32/libc.so.6"); }
END_TEST

START_TEST(c_library_runs_as_a_program)
{
    ASSERT_CONTAINS(RUN_CHECKED(REBLAS_RUN "%s \"$(cc -print-file-name=libc.so.6)\"",
                                _i ? "--only cublas" : ""),
                    "GNU C Library");
}
END_TEST

START_TEST(malloc_wrapper_with_thread_local_state_runs)
{
    RUN_CHECKED(
        "echo 'void *__libc_malloc(unsigned long); __thread int count; void *malloc(unsigned long "
        "size) "
        "{ ++count; return __libc_malloc(size); }' | cc -xc - -shared -fPIC -o libwrapper.so");
    assert_client_dispatched(
        RUN_CHECKED(
            NO_GPU REBLAS_RUN
            "sh -c 'LD_PRELOAD=./libwrapper.so:$LD_PRELOAD exec \"$0\" libcublas.so.10' " CLIENT(
                "dlopen_client")),
        RELEASE_10);
}
END_TEST

START_TEST(valgrind_reports_no_error)
{
    ck_assert_str_eq(RUN_CHECKED(REBLAS_RUN "valgrind -q --error-exitcode=1 true"), "");
}
END_TEST

START_TEST(child_linked_to_musl_runs)
{
    RUN_CHECKED(MAIN_SOURCE "musl-gcc main.c -o with_musl");
    assert_child_is_unaffected("./with_musl last");
}
END_TEST

START_TEST(inner_launcher_replaces_the_outer_one)
{
    const char *only = _i ? "--only cublas" : "";
    ck_assert_str_eq(RUN_CHECKED(REBLAS_RUN REBLAS_COMMAND "env %s", only),
                     RUN_CHECKED(REBLAS_COMMAND "env %s", only));
    assert_client_dispatched(
        RUN_CHECKED(NO_GPU REBLAS_RUN REBLAS_RUN "%s " CLIENT("linked-10"), only), RELEASE_10);
}
END_TEST

START_TEST(child_that_replaces_the_library_path_is_intercepted)
{
    RUN_CHECKED("rm -rf 'a b' && mkdir 'a b' && cp -a \"$BUILD/bin\" \"$BUILD/lib\" 'a b'");
    assert_client_dispatched(
        RUN_CHECKED(NO_GPU "'a b/bin/reblas' run env LD_LIBRARY_PATH=/missing " CLIENT(
            "dlopen_client") "libcublas.so.10"),
        RELEASE_10);
}
END_TEST

START_TEST(only_blas_option_does_not_intercept_cublas)
{
    ck_assert_str_eq(
        RUN_CHECKED("LD_LIBRARY_PATH=" OLD_DIRECTORY " " REBLAS_RUN "--only blas " CLIENT(
            "loader_probe") "open libnvblas.so.11 open libcublas.so.11 call cublasCreate_v2"),
        "cublasCreate_v2 = 4200\n");
}
END_TEST

START_TEST(old_glibc_gets_the_preloaded_shims)
{
#define OLD_GLIBC_RUN NO_GPU "LD_PRELOAD=" CLIENT("libold_glibc.so") REBLAS_RUN
    ck_assert_str_eq(RUN_CHECKED(OLD_GLIBC_RUN "printenv LD_AUDIT"), "\n");
    for (int i = 0; i < COUNT_OF(releases); ++i)
        assert_client_dispatched(RUN_CHECKED(OLD_GLIBC_RUN CLIENT("linked-%s"), releases[i].suffix),
                                 i);
    ASSERT_CONTAINS(RUN_CHECKED(OLD_GLIBC_RUN CLIENT("loader_probe") "default cublasLtGetVersion"),
                    "= " CUDA_MAJOR_TEXT);
    ck_assert_str_eq(RUN_CHECKED(MAIN_SOURCE
                                 "cc main.c -fsanitize=address -o sanitized && export "
                                 "ASAN_OPTIONS=detect_leaks=0; " OLD_GLIBC_RUN
                                 "sh -c 'LD_PRELOAD=${LD_PRELOAD#*:} ./sanitized last'"),
                     "last 1\n");
}
END_TEST

SUITE(ON_HOST, TEST_IF(program_sees_only_the_libraries_that_it_requested, has_audit_module),
      REPEATED_IF(library_opened_by_any_path_is_intercepted, 6, has_audit_module),
      TEST(missing_path_fails_as_without_reblas),
      REPEATED_IF(requested_copy_gets_the_forwarded_calls, 2, has_audit_module),
      TEST(current_soname_is_intercepted_after_an_old_shim_loads_cublas),
      TEST_IF(unversioned_lt_name_resolves_to_a_versioned_file, can_hide_loader_cache),
      REPEATED_IF(cublas_is_found_in_an_inactive_virtual_environment, 4, has_python),
      REPEATED_IF(sanitized_executable_runs, 4, has_audit_module),
      REPEATED(library_with_large_static_tls_loads, 4),
      TEST_IF(child_of_32_bits_runs, has_32_bit_libc), TEST_IF(child_linked_to_musl_runs, has_musl),
      REPEATED(c_library_runs_as_a_program, 2), TEST(malloc_wrapper_with_thread_local_state_runs),
      TEST_IF(valgrind_reports_no_error, has_valgrind),
      REPEATED(inner_launcher_replaces_the_outer_one, 2),
      TEST_IF(child_that_replaces_the_library_path_is_intercepted, has_audit_module),
      TEST_IF(only_blas_option_does_not_intercept_cublas, has_audit_module),
      TEST(old_glibc_gets_the_preloaded_shims))
