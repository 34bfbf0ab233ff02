/* Validates and stores a build's inputs and options. */
#include "build/build.h"

#include "base/common.h"
#include "base/files.h"
#include "jit/normalize.h"
#include "jit/translation_unit.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

static void free_input(struct input *input)
{
    free(input->name);
    free(input->path);
    free(input->text);
    free(input);
}

static cublasStatus_t add_input(struct build *build, enum input_kind kind, const char *name,
                                const char *path, const char *text)
{
    struct input *input = malloc(sizeof *input);
    if (!input)
        return FAIL_NO_HOST_MEMORY();
    *input = (struct input){kind, strdup(name), path ? strdup(path) : NULL,
                            text ? normalize_lines(text) : NULL, NULL};
    if (input->name && !path == !input->path && !text == !input->text) {
        LL_APPEND(build->inputs, input);
        return CUBLAS_STATUS_SUCCESS;
    }
    free_input(input);
    return FAIL_NO_HOST_MEMORY();
}

cublasStatus_t build_add_source(struct build *build, const char *name, const char *source)
{
    TRY(check_size_limit(name, strnlen(source, MAX_SOURCE_BYTES + 1), MAX_SOURCE_BYTES));
    return add_input(build, INPUT_CUDA, name, NULL, source);
}

/* Matches names such as libm.so and libm.so.6. */
static bool is_shared_library(const char *path)
{
    for (const char *cursor = path; (cursor = strstr(cursor, ".so")); ++cursor) {
        const char *version = cursor + strlen(".so");
        if (!*version || (*version == '.' && !version[strspn(version, ".0123456789")]))
            return true;
    }
    return false;
}

cublasStatus_t build_add_file(struct build *build, const char *path)
{
    const char *dot = strrchr(path, '.'), *extension = dot ? dot : "";
    char absolute[PATH_MAX], *text;
    size_t size;
    TRY(make_absolute(path, absolute));
    const bool is_shared = is_shared_library(path);
    if (is_shared || strcmp(extension, ".o") == 0 || strcmp(extension, ".a") == 0)
        return access(path, R_OK) == 0
                   ? add_input(build, is_shared ? INPUT_SHARED : INPUT_OBJECT_OR_ARCHIVE, path,
                               absolute, NULL)
                   : FAIL(CUBLAS_STATUS_INVALID_VALUE, "cannot read %s: %s", path, strerror(errno));
    TRY(file_read(path, MAX_SOURCE_BYTES, &text, &size));
    const cublasStatus_t status =
        strlen(text) < size ? FAIL(CUBLAS_STATUS_INVALID_VALUE,
                                   "%s is not source; text must be UTF-8, not UTF-16", path)
                            : add_input(build, strcmp(extension, ".c") == 0 ? INPUT_C : INPUT_CUDA,
                                        path, absolute, text);
    free(text);
    return status;
}

static const char *validate_option_value(reblas_build_option option, const char *text)
{
    const size_t digits = strspn(text, "0123456789");
    if (!*text && (option < REBLAS_SYSTEM_INCLUDE_FOLDER || option > REBLAS_DEFAULT_OPTION))
        return "is empty";
    switch (option) {
    case REBLAS_ARCHITECTURE:
        return digits >= 2 && digits <= 3 &&
                       strlen(text) <= digits + (strspn(text + digits, "af") > 0)
                   ? NULL
                   : "is not an architecture such as 90 or sm_90a";
    case REBLAS_DEFINE:
        return get_identifier_length(text) && strchr("=(", text[get_identifier_length(text)]) &&
                       !strpbrk(text, "\r\n")
                   ? NULL
                   : "is not NAME or NAME=VALUE on one line";
    case REBLAS_LIBRARY:
    case REBLAS_SYSTEM_LIBRARY:
        return text[strspn(text, IDENTIFIER_CHARACTERS "+-.:")]
                   ? "is not a library name; add a library's path as an input file"
                   : NULL;
    case REBLAS_OUTPUT_NAME:
        return strchr(text, '/') ? "is a path, expected a file name; set its directory with "
                                   "REBLAS_TARGET_FOLDER or --target-folder"
                                 : NULL;
    case REBLAS_TOOLKIT:
    case REBLAS_HOST_COMPILER:
        return is_safe_for_nvcc(text)
                   ? NULL
                   : "has one of \" $ ` \\, which nvcc does not support in this path";
    default:
        return NULL;
    }
}

cublasStatus_t build_set_option(struct build *build, reblas_build_option option, const char *text)
{
    struct strings *list = &build->options[option];
    char absolute[PATH_MAX];
    const bool is_path =
        option == REBLAS_INCLUDE_FOLDER || option == REBLAS_LIBRARY_FOLDER ||
        option == REBLAS_SYSTEM_INCLUDE_FOLDER ||
        (option > REBLAS_OUTPUT_NAME && (option != REBLAS_HOST_COMPILER || strchr(text, '/')));
    const char *value =
        option == REBLAS_ARCHITECTURE && starts_with(text, "sm_") ? text + strlen("sm_") : text;
    if (is_path && *value) {
        TRY(make_absolute(value, absolute));
        value = absolute;
    }
    const char *error_message = validate_option_value(option, value);
    if (error_message)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "\"%.500s\" %s", text, error_message);
    struct strings new_list = option >= REBLAS_OUTPUT_NAME ? (struct strings){0} : *list;
    strings_add(&new_list, "%s", value);
    if (new_list.allocation_failed)
        return FAIL_NO_HOST_MEMORY();
    if (option >= REBLAS_OUTPUT_NAME)
        free(list->text);
    *list = new_list;
    return CUBLAS_STATUS_SUCCESS;
}

void build_free(struct build *build)
{
    for (struct input *input = build->inputs, *next; input; input = next) {
        next = input->next;
        free_input(input);
    }
    for (int i = 0; i < BUILD_OPTION_COUNT; ++i)
        free(build->options[i].text);
    free(build->log);
    free(build);
}
