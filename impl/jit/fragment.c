#include "jit/fragment.h"

#include "base/common.h"
#include "base/files.h"
#include "jit/compile.h"
#include "jit/container.h"
#include "jit/prototype.h"

#include <elf.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LTO_IR_MAGIC "\xed\x43\x4e\x7f"
#define FATBIN_MAGIC "\x50\xed\x55\xba"

static cublasStatus_t classify_text(struct fragment *fragment)
{
    struct blob *code = &fragment->code;
    const size_t length = strlen(code->data);
    for (size_t offset = length; offset < code->size; ++offset)
        if (code->data[offset])
            return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                        "%s is not LTO-IR, a fatbin, PTX or source; text must be UTF-8, not UTF-16",
                        fragment->name);
    const char *text = skip_byte_order_mark(code->data);
    code->size = strlen(text) + 1;
    memmove(code->data, text, code->size);
    if (starts_with(ptx_skip_blanks(code->data), ".version")) {
        fragment->format = FORMAT_PTX;
        return CUBLAS_STATUS_SUCCESS;
    }
    TRY(check_size_limit(fragment->name, length, MAX_SOURCE_BYTES));
    fragment->source = code->data;
    *code = (struct blob){0};
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t detect_format(struct fragment *fragment)
{
    const char *bytes = fragment->code.data;
    if (starts_with(bytes, ELFMAG))
        return FAIL(CUBLAS_STATUS_NOT_SUPPORTED,
                    "%s is a cubin or an object file, expected LTO-IR, a fatbin, PTX or source",
                    fragment->name);
    fragment->format = starts_with(bytes, LTO_IR_MAGIC)   ? FORMAT_LTO_IR
                       : starts_with(bytes, FATBIN_MAGIC) ? FORMAT_FATBIN
                                                          : FORMAT_SOURCE;
    if ((fragment->format == FORMAT_FATBIN && !is_valid_fatbin(&fragment->code)) ||
        (fragment->format == FORMAT_LTO_IR && !is_valid_lto_ir(&fragment->code)))
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "%s is truncated or corrupt", fragment->name);
    return fragment->format == FORMAT_SOURCE ? classify_text(fragment) : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t fragment_create(const char *name, const void *bytes, size_t size,
                               struct fragment **result)
{
    TRY(check_size_limit(name, size, MAX_CODE_BYTES));
    struct fragment *fragment = malloc(sizeof *fragment);
    if (!fragment)
        return FAIL_NO_HOST_MEMORY();
    *fragment = (struct fragment){.references = 1,
                                  .name = strdup(name),
                                  .precompiles_headers = true,
                                  .code = {calloc(size + 1, 1), size}};
    const bool is_allocated = fragment->name && fragment->code.data;
    if (is_allocated)
        memcpy(fragment->code.data, bytes, size);
    const cublasStatus_t status = is_allocated ? detect_format(fragment) : FAIL_NO_HOST_MEMORY();
    if (status == CUBLAS_STATUS_SUCCESS)
        *result = fragment;
    else
        fragment_release(fragment);
    return status;
}

cublasStatus_t fragment_read(const char *path, struct fragment **result)
{
    struct blob file;
    struct fragment *fragment;
    TRY(file_read(path, MAX_CODE_BYTES, &file.data, &file.size));
    cublasStatus_t status = fragment_create(path, file.data, file.size, &fragment);
    free(file.data);
    TRY(status);
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s", path);
    if (fragment->source)
        status = fragment_add_option(fragment, OPTION_INCLUDE_PATH, dirname(directory), "");
    if (status == CUBLAS_STATUS_SUCCESS)
        *result = fragment;
    else
        fragment_release(fragment);
    return status;
}

cublasStatus_t fragment_require_source(const struct fragment *fragment)
{
    if (fragment->code.data || fragment->is_in_program)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "%s is already %s", fragment->name,
                    fragment->code.data ? "compiled" : "in a program");
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t check_option(enum option_kind kind, const char *name, const char *text)
{
    if (!*name || strnlen(name, PATH_MAX) == PATH_MAX)
        return FAIL(
            CUBLAS_STATUS_INVALID_VALUE,
            "invalid header name, macro name or include path \"%.80s\": expected 1 to %d bytes",
            name, PATH_MAX - 1);
    TRY(check_size_limit(name, strnlen(text, MAX_SOURCE_BYTES + 1), MAX_SOURCE_BYTES));
    if (kind == OPTION_DEFINE && (name[get_identifier_length(name)] || strpbrk(text, "\r\n")))
        return FAIL(
            CUBLAS_STATUS_INVALID_VALUE,
            "cannot define \"%.80s\": expected a C identifier as the name and a single-line value",
            name);
    return CUBLAS_STATUS_SUCCESS;
}

static void free_option(struct option *option)
{
    free(option->name);
    free(option->text);
    free(option);
}

cublasStatus_t fragment_add_option(struct fragment *fragment, enum option_kind kind,
                                   const char *name, const char *text)
{
    TRY(fragment_require_source(fragment));
    TRY(check_option(kind, name, text));
    /* The working directory may change before the source is compiled. */
    char absolute[PATH_MAX];
    if (kind == OPTION_INCLUDE_PATH) {
        TRY(make_absolute(name, absolute));
        name = absolute;
    }
    struct option **link = &fragment->options;
    for (int count = 1; *link && ((*link)->kind != kind || strcmp((*link)->name, name) != 0);
         link = &(*link)->next)
        if (count++ == MAX_OPTIONS)
            return FAIL(CUBLAS_STATUS_NOT_SUPPORTED,
                        "a fragment has at most %d headers, include paths and defines",
                        MAX_OPTIONS);
    struct option *option = malloc(sizeof *option), *replaced = *link;
    if (!option)
        return FAIL_NO_HOST_MEMORY();
    *option = (struct option){kind, strdup(name), strdup(skip_byte_order_mark(text)),
                              replaced ? replaced->next : NULL};
    if (!option->name || !option->text) {
        free_option(option);
        return FAIL_NO_HOST_MEMORY();
    }
    *link = option;
    if (replaced)
        free_option(replaced);
    return CUBLAS_STATUS_SUCCESS;
}

static struct translation_unit make_translation_unit(const struct fragment *fragment,
                                                     int architecture)
{
    return (struct translation_unit){.name = fragment->name,
                                     .source = fragment->source,
                                     .target.sm =
                                         architecture ? architecture : MIN_JIT_ARCHITECTURE,
                                     .embedded = &bundled_headers,
                                     .options = fragment->options,
                                     .precompiles_headers = fragment->precompiles_headers,
                                     .is_fragment = true};
}

cublasStatus_t fragment_compile(struct fragment *fragment, int architecture)
{
    TRY(fragment_require_source(fragment));
    const struct translation_unit unit = make_translation_unit(fragment, architecture);
    free(fragment->log);
    fragment->log = NULL;
    TRY(compile_cached(&unit, &fragment->code, &fragment->log));
    fragment->architecture = architecture;
    return CUBLAS_STATUS_SUCCESS;
}

void fragment_retain_immutable(struct fragment *fragment)
{
    fragment->is_in_program = true;
    ++fragment->references;
}

void fragment_release(struct fragment *fragment)
{
    if (atomic_fetch_sub(&fragment->references, 1) > 1)
        return;
    for (struct option *option = fragment->options, *next; option; option = next) {
        next = option->next;
        free_option(option);
    }
    free(fragment->name);
    free(fragment->source);
    free(fragment->log);
    free(fragment->code.data);
    free(fragment);
}

cublasStatus_t fragment_get_link_input(const struct fragment *fragment, const char *appendix,
                                       int architecture, struct link_input *input)
{
    if (fragment->architecture > architecture)
        return FAIL(CUBLAS_STATUS_ARCH_MISMATCH, "%s was compiled for sm_%d, newer than sm_%d",
                    fragment->name, fragment->architecture, architecture);
    const struct blob *code = &fragment->code;
    *input = (struct link_input){
        fragment->name, fragment->source ? FORMAT_LTO_IR : fragment->format, {0}};
    if (!fragment->source) {
        if (!(input->code.data = malloc(code->size)))
            return FAIL_NO_HOST_MEMORY();
        memcpy(input->code.data, code->data, input->code.size = code->size);
        return CUBLAS_STATUS_SUCCESS;
    }
    char *source, *log = NULL;
    /* Two newlines are needed if the source ends in a backslash. */
    if (asprintf(&source, "%s\n\n%s", fragment->source, appendix) < 0)
        return FAIL_NO_HOST_MEMORY();
    struct translation_unit unit = make_translation_unit(fragment, architecture);
    unit.source = source;
    const cublasStatus_t status = compile_cached(&unit, &input->code, &log);
    if (status != CUBLAS_STATUS_SUCCESS && log && strstr(log, "cannot determine which instance") &&
        strstr(log, "signature check("))
        set_last_error("a function that a program names cannot be overloaded or a template; "
                       "name an extern \"C\" __device__ function that calls it: %s",
                       get_last_error());
    free(source);
    free(log);
    return status;
}
