#include "native.h"

#include "jit/fragment.h"

/* A reblas_fragment is an opaque alias of struct fragment. */
static struct fragment *unwrap_fragment(reblas_fragment fragment)
{
    return (struct fragment *)fragment;
}

reblas_status reblas_fragment_create(reblas_fragment *fragment, const char *name,
                                     const char *source)
{
    REQUIRE_NON_NULL(source);
    return reblas_fragment_load(fragment, name, source,
                                (int64_t)strnlen(source, MAX_CODE_BYTES + 1));
}

reblas_status reblas_fragment_load(reblas_fragment *fragment, const char *name, const void *code,
                                   int64_t bytes)
{
    REQUIRE_NON_NULL(fragment);
    REQUIRE_NON_NULL(name);
    REQUIRE_NON_NULL(code);
    REQUIRE_RANGE(bytes, 0, INT64_MAX);
    struct fragment *created;
    TRY(fragment_create(name, code, bytes, &created));
    *fragment = (reblas_fragment)created;
    return REBLAS_SUCCESS;
}

reblas_status reblas_fragment_read(reblas_fragment *fragment, const char *path)
{
    REQUIRE_NON_NULL(fragment);
    REQUIRE_NON_NULL(path);
    struct fragment *loaded;
    TRY(fragment_read(path, &loaded));
    *fragment = (reblas_fragment)loaded;
    return REBLAS_SUCCESS;
}

reblas_status reblas_fragment_add_header(reblas_fragment fragment, const char *name,
                                         const char *text)
{
    REQUIRE_NON_NULL(fragment);
    REQUIRE_NON_NULL(name);
    REQUIRE_NON_NULL(text);
    return fragment_add_option(unwrap_fragment(fragment), OPTION_HEADER, name, text);
}

reblas_status reblas_fragment_add_include_path(reblas_fragment fragment, const char *folder)
{
    REQUIRE_NON_NULL(fragment);
    REQUIRE_NON_NULL(folder);
    return fragment_add_option(unwrap_fragment(fragment), OPTION_INCLUDE_PATH, folder, "");
}

reblas_status reblas_fragment_define(reblas_fragment fragment, const char *name, const char *value)
{
    REQUIRE_NON_NULL(fragment);
    REQUIRE_NON_NULL(name);
    return fragment_add_option(unwrap_fragment(fragment), OPTION_DEFINE, name, value ? value : "1");
}

reblas_status reblas_fragment_set_precompiled_headers(reblas_fragment fragment, int used)
{
    REQUIRE_NON_NULL(fragment);
    TRY(fragment_require_source(unwrap_fragment(fragment)));
    unwrap_fragment(fragment)->precompiles_headers = used;
    return REBLAS_SUCCESS;
}

reblas_status reblas_fragment_compile(reblas_fragment fragment, int architecture)
{
    REQUIRE_NON_NULL(fragment);
    REQUIRE_RANGE(architecture, 0, INT16_MAX);
    return fragment_compile(unwrap_fragment(fragment), architecture);
}

reblas_status reblas_fragment_log(reblas_fragment fragment, const char **log)
{
    REQUIRE_NON_NULL(fragment);
    REQUIRE_NON_NULL(log);
    *log = unwrap_fragment(fragment)->log ? unwrap_fragment(fragment)->log : "";
    return REBLAS_SUCCESS;
}

reblas_status reblas_fragment_code(reblas_fragment fragment, const void **code, int64_t *bytes)
{
    REQUIRE_NON_NULL(fragment);
    REQUIRE_NON_NULL(code);
    REQUIRE_NON_NULL(bytes);
    if (!unwrap_fragment(fragment)->code.data)
        return FAIL(REBLAS_INVALID_VALUE, "%s: fragment %s is not compiled", __func__,
                    unwrap_fragment(fragment)->name);
    *code = unwrap_fragment(fragment)->code.data;
    *bytes = (int64_t)unwrap_fragment(fragment)->code.size;
    return REBLAS_SUCCESS;
}

reblas_status reblas_fragment_retain(reblas_fragment fragment)
{
    REQUIRE_NON_NULL(fragment);
    ++unwrap_fragment(fragment)->references;
    return REBLAS_SUCCESS;
}

reblas_status reblas_fragment_release(reblas_fragment fragment)
{
    if (fragment)
        fragment_release(unwrap_fragment(fragment));
    return REBLAS_SUCCESS;
}
