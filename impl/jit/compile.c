#include "jit/compile.h"

#include "base/common.h"
#include "jit/cache.h"
#include "jit/jit_libraries.h"
#include "jit/lines.h"
#include "jit/normalize.h"
#include "jit/precompiled.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

/* -minimal omits textures and the device runtime, which saves a third of the compile time. */
static const struct {
    const char *text;
    int min_version; /* of NVRTC */
} common_options[] = {
    {"-dlto", 0}, {"-rdc=true", 0}, {"-std=c++17", 0}, {"-minimal", JIT_VERSION(12, 4)}};

enum { MIN_PRECOMPILED_HEADER_VERSION = JIT_VERSION(12, 8) };

/* Without this option, NVRTC searches the including file's directory, which for a source in memory
 * is the working directory. */
#define NO_SOURCE_INCLUDE "-no-source-include"

cache_key get_unit_key(const struct translation_unit *unit)
{
    cache_key key = {0};
    bool is_selected[unit->embedded->count + 1];
    select_embedded_headers(unit, is_selected);
    for (int i = 0; i < unit->embedded->count; ++i)
        if (is_selected[i])
            key = extend_key_with_text(key, unit->embedded->headers[i].digest);
    for (int i = 0; i < COUNT_OF(common_options); ++i)
        key = extend_key_with_text(key, common_options[i].text);
    key = extend_key_with_text(key, unit->is_fragment ? "" : NO_SOURCE_INCLUDE);
    key = extend_key_with_text(extend_key_with_text(key, unit->name), unit->source);
    return extend_key_with_target(key, unit->target);
}

static int count_options(const struct translation_unit *unit)
{
    int count;
    const struct option *option;
    LL_COUNT(unit->options, option, count);
    return count;
}

/* Returns a normalized copy, which the caller frees. A source in memory has no directory, so each
 * #include "name" becomes #include <name>. */
static char *copy_for_compiler(const char *original)
{
    char *text = normalize_source(original);
    if (!text)
        return NULL;
    for (const char *line = skip_blanks_and_comments(text); *line;
         line = skip_blanks_and_comments(skip_logical_line(line))) {
        char *opening_quote = (char *)match_directive(line, "include");
        char *closing_quote =
            opening_quote && *opening_quote == '"' ? strpbrk(opening_quote + 1, "\">\n") : NULL;
        if (closing_quote && *closing_quote == '"') {
            *opening_quote = '<';
            *closing_quote = '>';
        }
    }
    return text;
}

/* NVRTC searches in-memory headers first, so an embedded header that the user overrides is omitted.
 */
cublasStatus_t compile_with_options(const struct translation_unit *unit, const struct blob *options,
                                    enum output_format format, struct blob *code, char **log)
{
    TRY(load_jit_libraries());
    const int max_count = unit->embedded->count + count_options(unit) + 1;
    const char *names[max_count], *texts[max_count];
    char *source =
        unit->is_fragment ? copy_for_compiler(unit->source) : normalize_source(unit->source);
    bool is_allocated = source;
    int count = 0;
    for (const struct option *option = unit->options; option; option = option->next)
        if (option->kind == OPTION_HEADER) {
            names[count] = option->name;
            is_allocated &= (texts[count++] = copy_for_compiler(option->text)) != NULL;
        }
    int copy_count = count;
    bool is_selected[unit->embedded->count + 1];
    select_embedded_headers(unit, is_selected);
    for (int i = 0; i < unit->embedded->count; ++i)
        if (is_selected[i] && !is_header_overridden(unit, unit->embedded->headers[i].name)) {
            names[count] = unit->embedded->headers[i].name;
            texts[count++] = unit->embedded->headers[i].text;
        }
    const struct nvrtc_call call = {.name = unit->name,
                                    .source = source,
                                    .target = unit->target,
                                    .format = format,
                                    .options = *options,
                                    .header_count = count,
                                    .header_names = names,
                                    .header_texts = texts};
    const cublasStatus_t status = !is_allocated            ? FAIL_NO_HOST_MEMORY()
                                  : unit->normalizes_files ? compile_in_subprocess(&call, code, log)
                                                           : compile_in_process(&call, code, log);
    free(source);
    while (copy_count > 0)
        free((char *)texts[--copy_count]);
    return status;
}

void add_include_option(struct strings *options, const char *directory)
{
    /* NVRTC trims white space from the end of an option. */
    const bool ends_in_space =
        *directory && isspace((unsigned char)directory[strlen(directory) - 1]);
    strings_add(options, "--include-path=%s%s", directory, ends_in_space ? "/" : "");
}

static void add_options(const struct translation_unit *unit, const char *pch_directory,
                        struct strings *options)
{
    strings_add(options, "-arch=compute_%s", format_target(unit->target).text);
    for (int i = 0; i < COUNT_OF(common_options); ++i)
        if (jit_libraries.compiler_version >= common_options[i].min_version)
            strings_add(options, "%s", common_options[i].text);
    if (!unit->is_fragment)
        strings_add(options, NO_SOURCE_INCLUDE);
    if (pch_directory) {
        strings_add(options, "--pch");
        strings_add(options, "--pch-messages=false");
        strings_add(options, "--pch-dir=%s", pch_directory);
    }
    for (const struct option *option = unit->options; option; option = option->next)
        if (option->kind == OPTION_INCLUDE_PATH)
            add_include_option(options, option->name);
        else if (option->kind == OPTION_DEFINE)
            strings_add(options, "--define-macro=%s=%s", option->name, option->text);
}

static cublasStatus_t compile_to_lto_ir(const struct translation_unit *unit,
                                        const char *pch_directory, struct blob *code, char **log)
{
    TRY(load_jit_libraries());
    struct strings options = {0};
    add_options(unit, pch_directory, &options);
    const cublasStatus_t status =
        options.allocation_failed
            ? FAIL_NO_HOST_MEMORY()
            : compile_with_options(unit, &(struct blob){options.text, options.size}, OUTPUT_LTO_IR,
                                   code, log);
    free(options.text);
    return status;
}

cublasStatus_t compile_uncached(const struct translation_unit *unit, struct blob *code)
{
    char *log = NULL;
    const cublasStatus_t status = compile_to_lto_ir(unit, NULL, code, &log);
    free(log);
    return status;
}

/* Returns the length of the directives before the first code, which NVRTC precompiles, or 0 if none
 * of them is an #include. */
static size_t get_preamble_length(const char *source)
{
    bool includes = false;
    const char *end = source;
    for (const char *line; *(line = skip_blanks_and_comments(end)) == '#';
         end = skip_logical_line(line))
        includes |= match_directive(line, "include") != NULL;
    return includes ? end - source : 0;
}

/* Returns false after any failure, such as a full disk; the caller then compiles without
 * precompiled headers. */
static bool try_compile_with_pch(const struct translation_unit *unit, cache_key includes,
                                 struct blob *code, char **log)
{
    const size_t preamble = unit->precompiles_headers ? get_preamble_length(unit->source) : 0;
    const cache_key key =
        extend_key_with_target(extend_key(includes, unit->source, preamble), unit->target);
    char directory[PATH_MAX];
    if (preamble == 0 || unit->normalizes_files ||
        jit_libraries.compiler_version < MIN_PRECOMPILED_HEADER_VERSION ||
        !acquire_pch_directory(key, directory))
        return false;
    const cublasStatus_t status = compile_to_lto_ir(unit, directory, code, log);
    release_pch_directory();
    if (status == CUBLAS_STATUS_SUCCESS)
        return true;
    free(*log);
    *log = NULL;
    return false;
}

/* A cache entry is the NUL-terminated log followed by the code. */
static bool read_cached_result(cache_key key, struct blob *code, char **log)
{
    struct blob entry;
    if (!cache_read(key, &entry))
        return false;
    if (!(*log = strdup(entry.data))) {
        free(entry.data);
        return false;
    }
    const size_t log_size = strlen(*log) + 1;
    memmove(entry.data, entry.data + log_size, entry.size - log_size);
    *code = (struct blob){entry.data, entry.size - log_size};
    return true;
}

static void write_cached_result(cache_key key, const struct blob *code, const char *log)
{
    const size_t size = strlen(log) + 1 + code->size;
    const struct blob entry = {malloc(size), size};
    if (!entry.data)
        return;
    memcpy(stpcpy(entry.data, log) + 1, code->data, code->size);
    cache_write(key, &entry);
    free(entry.data);
}

cublasStatus_t compile_cached(const struct translation_unit *unit, struct blob *code, char **log)
{
    cache_key key = get_unit_key(unit);
    TRY(extend_key_with_jit_libraries(&key));
    const struct include_scan includes = scan_includes(unit);
    struct translation_unit scanned = *unit;
    scanned.normalizes_files =
        unit->is_fragment && (includes.needs_normalization || !includes.is_complete);
    if (!includes.is_complete)
        return compile_to_lto_ir(&scanned, NULL, code, log);
    key = extend_key(key, &includes.key, sizeof includes.key);
    if (read_cached_result(key, code, log))
        return CUBLAS_STATUS_SUCCESS;
    TRY(load_jit_libraries());
    if (!try_compile_with_pch(&scanned, includes.key, code, log))
        TRY(compile_to_lto_ir(&scanned, NULL, code, log));
    /* A header may have been modified while the compiler ran. */
    const struct include_scan rescan = scan_includes(unit);
    if (rescan.is_complete && XXH128_isEqual(includes.key, rescan.key))
        write_cached_result(key, code, *log);
    return CUBLAS_STATUS_SUCCESS;
}
