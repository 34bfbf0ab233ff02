/* Text and file names that nvcc accepts compile to the same code with NVRTC. */
#include "fragment_formats.h"

#include "commands.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define COMPILE REBLAS_COMMAND "compile -a 75 "
#define ALPHA "\xce\xb1"

/* Each text defines `value` as 3. */
static const char *const texts[] = {
    "// comment\r\rconstexpr int value = __LINE__;\r",
    "// comment\r\n\r\nconstexpr int value = __LINE__;\r\n",
    "// comment\n\rconstexpr int value = __LINE__;\r\n",
    BYTE_ORDER_MARK "#if 1\n\nconstexpr int value = __LINE__;\n#endif",
    BYTE_ORDER_MARK "/* comment */ #if \\\r1\rconstexpr int value = __LINE__;\r#endif // comment",
    "#if \\ \t\r\n1\r\nconstexpr int value = __LINE__;\r\n#endif\r\n",
    "// comment \\ \nconstexpr int value = 2;\nconstexpr int value = __LINE__;\n",
    "constexpr int value = 3; // comment \\\n",
    "constexpr int value = 3; // Latin-1: caf\xe9\n",
    "constexpr int " ALPHA " = 1'000, value = " ALPHA " - 997; // it's " ALPHA "\n",
    "constexpr int value = '\"' * 0 + sizeof(R\"x(\"" ALPHA "\n" ALPHA ")x\") - 4;\n",
};

static void write_text(const char *name, const char *text)
{
    write_scratch_file(name, text, strlen(text));
}

/* Compiles the file `name`, with the header `header` in memory as "value.h" if it is not null. */
static void assert_compiles(const char *name, const char *header)
{
    reblas_fragment fragment;
    ASSERT_SUCCESS(reblas_fragment_read(&fragment, name));
    if (header)
        ASSERT_SUCCESS(reblas_fragment_add_header(fragment, "value.h", header));
    ASSERT_SUCCESS(reblas_fragment_set_precompiled_headers(fragment, 0));
    ASSERT_SUCCESS(reblas_fragment_compile(fragment, 0));
    OK(reblas_fragment_release(fragment));
}

START_TEST(header_is_read_as_by_nvcc)
{
    OK(chdir(get_scratch_path("")));
    mkdir("nested", 0777);
    write_text("nested/value.h", texts[_i]);
    write_text("nested/outer.h", "#include \"value.h\"\n");
    write_text("value.h", "#error the header of the same name in another directory\n");
    write_text("transitive.cu", "#include \"nested/outer.h\"\nstatic_assert(value == 3);");
    write_text("macro.cu",
               "#define NAME <nested/value.h>\n#include NAME\nstatic_assert(value == 3);");
    write_text("memory.cu", "#include \"value.h\"\nstatic_assert(value == 3);");
    assert_compiles("transitive.cu", NULL);
    assert_compiles("macro.cu", NULL);
    assert_compiles("memory.cu", texts[_i]);
}
END_TEST

static void assert_command_compiles_texts(const char *kind)
{
    for (int i = 0; i < COUNT_OF(texts); ++i) {
        char name[32], *source;
        snprintf(name, sizeof name, "text%d.h", i);
        write_text(name, texts[i]);
        snprintf(name, sizeof name, "text%d.cu", i);
        ck_assert_int_gt(
            asprintf(&source,
                     "%s\n\nstatic_assert(value == 3);\n#undef value\n"
                     "namespace header%d {\n#include \"text%d.h\"\nstatic_assert(value == 3);\n}\n"
                     "#define value source%d\n",
                     texts[i], i, i, i),
            0);
        write_text(name, source);
        free(source);
    }
    RUN_CHECKED("echo '#define value source' >first.cu && " COMPILE "-k %s first.cu text*.cu",
                kind);
}

START_TEST(command_reads_sources_and_headers_as_nvcc_does) { assert_command_compiles_texts("ptx"); }
END_TEST

/* A fatbin is compiled by nvcc, so this test validates the expected values in `texts`. */
START_TEST(nvcc_gives_the_expected_values) { assert_command_compiles_texts("fatbin"); }
END_TEST

START_TEST(normalized_header_keeps_pragma_once_and_is_never_stale)
{
    OK(chdir(get_scratch_path("")));
    mkdir("nested", 0777);
    write_text("empty.h", BYTE_ORDER_MARK);
    write_text("once.cu",
               "#include \"once.h\"\n#include \"nested/../once.h\"\n#include \"empty.h\"\n"
               "static_assert(value == 3);");
    write_text("once.h", BYTE_ORDER_MARK "#pragma once\r#include \"inner.h\"\r");
    write_text("inner.h", "constexpr int value = 3;");
    assert_compiles("once.cu", NULL);
    write_text("inner.h", "// comment\r\r#error edited\r");
    reblas_fragment fragment;
    ASSERT_SUCCESS(reblas_fragment_read(&fragment, "once.cu"));
    ASSERT_FAILS(reblas_fragment_compile(fragment, 0), REBLAS_INVALID_VALUE, "inner.h(3)");
}
END_TEST

static const char *const names[] = {"-a",      "--help", "@a",     " a b ", "a\"b'c",
                                    "a,b=c;d", "a\\b\\", "%s$a`b", ALPHA,   "caf\xe9"};

/* Creates NAME/NAME.cu, NAME.cu and NAME/value.h, and sets the variable NAME. */
static void create_named_files(const char *name)
{
    static const char source[] = "#include \"value.h\"\nstatic_assert(value == 3);\n";
    char path[PATH_MAX];
    OK(chdir(get_scratch_path("")) || setenv("NAME", name, 1));
    RUN_CHECKED("rm -f value.h && mkdir -p -- \"$NAME\"");
    snprintf(path, sizeof path, "%s/value.h", name);
    write_text(path, texts[1]);
    snprintf(path, sizeof path, "%s/%s.cu", name, name);
    write_text(path, source);
    snprintf(path, sizeof path, "%s.cu", name);
    write_text(path, source);
}

START_TEST(file_and_directory_names_are_not_options)
{
    char path[PATH_MAX];
    create_named_files(names[_i]);
    snprintf(path, sizeof path, "%s/%s.cu", names[_i], names[_i]);
    assert_compiles(path, NULL);
    snprintf(path, sizeof path, "%s.cu", names[_i]);
    assert_compiles(path, texts[1]);
    RUN_CHECKED(COMPILE "-I \"$NAME\" -- \"$NAME.cu\" && test -s \"./$NAME.ltoir\"");
}
END_TEST

START_TEST(nvcc_compiles_files_of_any_name)
{
    for (int i = 0; i < COUNT_OF(names); ++i)
        create_named_files(names[i]);
    RUN_CHECKED("for directory in */; do echo '#pragma once' >\"./$directory/value.h\"; done; "
                "echo 'constexpr int value = 3;' >first.cu && " COMPILE
                "-k fatbin -- first.cu */*.cu");
}
END_TEST

SUITE(ON_HOST, REPEATED(header_is_read_as_by_nvcc, COUNT_OF(texts)),
      TEST(command_reads_sources_and_headers_as_nvcc_does),
      TEST_IF(nvcc_gives_the_expected_values, has_nvcc),
      TEST(normalized_header_keeps_pragma_once_and_is_never_stale),
      REPEATED(file_and_directory_names_are_not_options, COUNT_OF(names)),
      TEST_IF(nvcc_compiles_files_of_any_name, has_nvcc))
