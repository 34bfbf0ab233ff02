/* A kernel's cache key depends on the embedded headers that it includes, and on no others. */
#include "suite.h"

#include "jit/compile.h"

#include <stdlib.h>

/* Returns whether an edit of unit.embedded->headers[index] changes the key of `unit`. */
static bool is_key_changed_by_edit(struct translation_unit unit, int index)
{
    const int count = unit.embedded->count;
    struct embedded_header headers[count];
    memcpy(headers, unit.embedded->headers, sizeof headers);
    headers[index].digest = "edited";
    const cache_key original_key = get_unit_key(&unit);
    unit.embedded = &(struct embedded_headers){count, headers};
    return !XXH128_isEqual(original_key, get_unit_key(&unit));
}

/* a.h includes b.h; b.h and c.h include each other. */
static const struct embedded_header mock_headers[] = {{"a.h", "", "0", 1, (const int[]){1}},
                                                      {"b.h", "", "1", 1, (const int[]){2}},
                                                      {"c.h", "", "2", 1, (const int[]){1}},
                                                      {"sub/d.h", "", "3", 0, NULL}};

static const struct {
    const char *source;
    bool is_fragment;
    const char *expected; /* 1 for each of mock_headers that the key depends on */
} cases[] = {{"int x;", false, "0000"},
             {"#include \"a.h\"\n", false, "1110"},
             {"#include \"c.h\"\n", false, "0110"},
             {" # include <sub/d.h>\n", false, "0001"},
             {"#include \"b.h\"\nint x;\n#include \"sub/d.h\"", false, "0111"},
             /* If the includes cannot be determined, the key depends on every header. */
             {"#define NAME \"a.h\"\n#include NAME\n", false, "1111"},
             {"#include NAME\n#include \"sub/d.h\"\n", false, "1111"},
             {"#include \"a\"\n", false, "1111"},
             {"int x;", true, "1111"}};

START_TEST(key_depends_on_transitive_includes_only)
{
    const struct translation_unit unit = {
        .name = "kernel",
        .source = cases[_i].source,
        .embedded = &(struct embedded_headers){COUNT_OF(mock_headers), mock_headers},
        .is_fragment = cases[_i].is_fragment};
    char actual[COUNT_OF(mock_headers) + 1] = "";
    for (int i = 0; i < COUNT_OF(mock_headers); ++i)
        actual[i] = is_key_changed_by_edit(unit, i) ? '1' : '0';
    ck_assert_str_eq(actual, cases[_i].expected);
}
END_TEST

static bool depends_on(const char *source, const char *header_name)
{
    const struct translation_unit unit = {
        .name = "kernel", .source = source, .embedded = &kernel_headers};
    for (int i = 0; i < kernel_headers.count; ++i)
        if (strcmp(kernel_headers.headers[i].name, header_name) == 0)
            return is_key_changed_by_edit(unit, i);
    ck_abort_msg("%s is not embedded", header_name);
}

START_TEST(generated_include_graph_separates_kernels)
{
    const char *gbmv = "#include \"level2/gbmv.cuh\"\n", *trsm = "#include \"level3/trsm.cuh\"\n";
    ck_assert(depends_on(gbmv, "level2/gbmv.cuh") && !depends_on(trsm, "level2/gbmv.cuh"));
    ck_assert(depends_on(trsm, "level3/warp_mma.cuh") && !depends_on(gbmv, "level3/warp_mma.cuh"));
    ck_assert(depends_on(gbmv, "common/numbers.cuh") && depends_on(trsm, "common/numbers.cuh"));
}
END_TEST

SUITE(ON_HOST, REPEATED(key_depends_on_transitive_includes_only, COUNT_OF(cases)),
      TEST(generated_include_graph_separates_kernels))
