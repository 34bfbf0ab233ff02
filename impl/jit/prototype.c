#include "jit/prototype.h"

#include "base/common.h"
#include "base/text.h"
#include "jit/cache.h"
#include "jit/compile.h"
#include "jit/isolated_link.h"
#include "jit/jit_libraries.h"

#include <stdio.h>
#include <stdlib.h>

const char *ptx_skip_blanks(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\r\n");
        const char *end = starts_with(text, "/*") ? strstr(text + 2, "*/") : NULL;
        if (starts_with(text, "//"))
            text += strcspn(text, "\n");
        else if (starts_with(text, "/*"))
            text = end ? end + 2 : text + strlen(text);
        else
            return text;
    }
}

/* A token is an identifier with an optional leading dot, a quoted file name, or one other
 * character. */
static size_t get_token_length(const char *text)
{
    if (*text == '"') {
        const size_t end_index = 1 + strcspn(text + 1, "\"\n");
        return end_index + (text[end_index] == '"');
    }
    const size_t length =
        (*text == '.') + strspn(text + (*text == '.'), IDENTIFIER_CHARACTERS "$%");
    return length ? length : *text != '\0';
}

static const char *skip_token(const char *text)
{
    return ptx_skip_blanks(text + get_token_length(text));
}

static bool is_token(const char *text, const char *word)
{
    return get_token_length(text) == strlen(word) && starts_with(text, word);
}

/* Parses a list such as "(.param .b32 a, .param .align 8 .b8 b[16])", if one starts at `cursor`. */
static const char *parse_parameter_list(const char *cursor, int *sizes, int *count)
{
    enum { MAX_PARAMETER_BYTES = 1 << 20 };
    *count = 0;
    if (*cursor != '(')
        return cursor;
    for (int size = 0; *cursor && *cursor != ')';) {
        cursor = skip_token(cursor);
        if (*cursor == '.' && cursor[1] && strchr("bsuf", cursor[1]) && cursor[2] >= '1' &&
            cursor[2] <= '9')
            size = (int)min_i64(strtol(cursor + 2, NULL, 10), 128) / 8;
        else if (*cursor == '[')
            size = (int)min_i64(
                size * max_i64(0, min_i64(strtol(cursor + 1, NULL, 0), MAX_PARAMETER_BYTES)),
                MAX_PARAMETER_BYTES);
        else if ((*cursor == ',' || *cursor == ')') && size > 0 && *count < MAX_PARAMETERS)
            sizes[(*count)++] = size;
    }
    return skip_token(cursor);
}

/* Finds the definition of the function `name`; declarations are skipped. */
static bool find_function_sizes(const char *ptx, const char *name, struct prototype_sizes *sizes)
{
    for (const char *cursor = ptx_skip_blanks(ptx); *cursor; cursor = skip_token(cursor)) {
        if (!is_token(cursor, ".func"))
            continue;
        int results[MAX_PARAMETERS], result_count;
        cursor = parse_parameter_list(skip_token(cursor), results, &result_count);
        if (!is_token(cursor, name))
            continue;
        cursor = parse_parameter_list(skip_token(cursor), sizes->parameters, &sizes->count);
        sizes->result = result_count ? results[0] : 0;
        while (*cursor && *cursor != ';' && *cursor != '{')
            cursor = skip_token(cursor);
        if (*cursor == '{')
            return true;
    }
    return false;
}

enum { SIZES_TEXT_BYTES = 16 * MAX_PARAMETERS };

static const char *format_sizes(const struct prototype_sizes *sizes, char *text)
{
    char *end = text + sprintf(text, "%d (", sizes->result);
    for (int i = 0; i < sizes->count; ++i)
        end += sprintf(end, i ? ", %d" : "%d", sizes->parameters[i]);
    memcpy(end, ")", sizeof ")");
    return text;
}

static cublasStatus_t check_ptx(const char *ptx, const char *input_name,
                                const struct prototype *prototypes, int count)
{
    for (const struct prototype *expected = prototypes; expected < prototypes + count; ++expected) {
        struct prototype_sizes actual;
        char actual_text[SIZES_TEXT_BYTES], expected_text[SIZES_TEXT_BYTES];
        if (find_function_sizes(ptx, expected->name, &actual) &&
            strcmp(format_sizes(&actual, actual_text),
                   format_sizes(&expected->sizes, expected_text)) != 0)
            return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                        "the program needs %s to be: %s. In bytes that is %s, but %s has %s",
                        expected->name, expected->text, expected_text, input_name, actual_text);
    }
    return CUBLAS_STATUS_SUCCESS;
}

/* Compiles kernels that take the functions' addresses, so the linker keeps the functions. */
static cublasStatus_t compile_probe(const struct prototype *prototypes, int count, int architecture,
                                    struct blob *code)
{
    struct blob source;
    FILE *text = open_text_stream(&source.data, &source.size);
    if (!text)
        return FAIL_NO_HOST_MEMORY();
    for (int i = 0; i < count; ++i)
        fprintf(
            text,
            "namespace user { extern \"C\" __device__ void %s(); }\n"
            "extern \"C\" __global__ void reblas_probe_%d(void **p) { *p = (void *)user::%s; }\n",
            prototypes[i].name, i, prototypes[i].name);
    TRY(close_text_stream(text));
    const struct translation_unit unit = {.name = "probe",
                                          .source = source.data,
                                          .target.sm = architecture,
                                          .embedded = &kernel_headers};
    const cublasStatus_t status = compile_uncached(&unit, code);
    free(source.data);
    return status;
}

/* Produces PTX with the definition of each function in `prototypes` that `input` defines. */
static cublasStatus_t link_with_probe(const struct link_input *input,
                                      const struct prototype *prototypes, int count,
                                      int architecture, struct blob *ptx)
{
    struct link_input inputs[] = {{"probe", FORMAT_LTO_IR, {0}}, *input};
    TRY(compile_probe(prototypes, count, architecture, &inputs[0].code));
    const cublasStatus_t status = link_in_subprocess(
        &(struct link_request){inputs, COUNT_OF(inputs), {.sm = architecture}, true}, ptx);
    free(inputs[0].code.data);
    return status;
}

static cublasStatus_t check_compiled_code(const struct link_input *input,
                                          const struct prototype *prototypes, int count,
                                          int architecture)
{
    struct blob ptx = {0};
    cublasStatus_t status = link_with_probe(input, prototypes, count, architecture, &ptx);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = check_ptx(ptx.data, input->name, prototypes, count);
    else if (input->format == FORMAT_FATBIN && strstr(get_last_error(), "all inputs have LTOIR"))
        status = CUBLAS_STATUS_SUCCESS; /* The linker itself checks such a fatbin. */
    free(ptx.data);
    return status;
}

cublasStatus_t check_prototypes(const struct link_input *input, const struct prototype *prototypes,
                                int count, int architecture)
{
    if (input->format == FORMAT_PTX || count == 0)
        return check_ptx(input->code.data, input->name, prototypes, count);
    /* The cache records a passed check, so that the kernels for other layouts do not repeat it. */
    cache_key key = extend_key_with_text((cache_key){0}, "prototype check");
    key = extend_key(key, input->code.data, input->code.size);
    key = extend_key(key, &architecture, sizeof architecture);
    for (int i = 0; i < count; ++i)
        key = extend_key(extend_key_with_text(key, prototypes[i].name), &prototypes[i].sizes,
                         sizeof prototypes[i].sizes);
    TRY(extend_key_with_jit_libraries(&key));
    if (cache_has_marker(key))
        return CUBLAS_STATUS_SUCCESS;
    TRY(check_compiled_code(input, prototypes, count, architecture));
    cache_write_marker(key);
    return CUBLAS_STATUS_SUCCESS;
}
