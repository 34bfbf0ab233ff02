/* The loader builds the program with the same functions as the public API, so the same validation
 * applies. */
#include "program/plan_load.h"

#include "base/files.h"
#include "base/types.h"
#include "program/build.h"
#include "program/json_node.h"

#include <errno.h>
#include <stdlib.h>

#define CHECK_OBJECT(node, ...) TRY(check_object(node, (const char *const[]){__VA_ARGS__, NULL}))

static cublasStatus_t read_type(const struct json_node *node, int *type)
{
    if (json_is_object(node->value)) {
        json_int_t bytes, alignment;
        CHECK_OBJECT(node, "bytes", "alignment");
        TRY(read_integer(node, "bytes", &bytes));
        TRY(read_integer(node, "alignment", &alignment));
        return add_node_path(node, make_struct_type(bytes, alignment, type));
    }
    const char *name = jansson.json_string_value(node->value);
    for (*type = 0; name && *type < TYPE_LIMIT; ++*type)
        if (get_type_info(*type) && strcmp(get_type_info(*type)->name, name) == 0)
            return CUBLAS_STATUS_SUCCESS;
    return reject_node(node, "a type name such as \"CUDA_R_64F\", or an object with \"bytes\" and "
                             "\"alignment\"");
}

static cublasStatus_t read_argument(const struct json_node *node, void *program)
{
    static const char *const kinds[] = {"", "parameter", "index", "", "array"};
    const struct json_node type = get_member(node, "type");
    const char *unused_intent;
    json_int_t extent = NONE;
    int kind;
    CHECK_OBJECT(node, "kind", "type", "intent", "extent");
    TRY(read_keyword(node, "kind", kinds, COUNT_OF(kinds), &kind));
    if (has_member(node, "extent"))
        TRY(read_integer(node, "extent", &extent));
    struct program_argument argument = {kind, CUDA_R_64I, .extent = extent};
    if (kind != REBLAS_INDEX || type.value)
        TRY(read_type(&type, &argument.type));
    if (kind == PROGRAM_LOOP_ARRAY)
        TRY(read_keyword(node, "intent", plan_intents, COUNT_OF(plan_intents), &argument.access));
    else if (has_member(node, "intent"))
        TRY(read_string(node, "intent", &unused_intent));
    return add_node_path(node, program_add_argument(program, argument));
}

static cublasStatus_t read_array(const struct json_node *object, const char *key,
                                 cublasStatus_t (*read_element)(const struct json_node *, void *),
                                 void *destination)
{
    const struct json_node array = get_member(object, key);
    if (!json_is_array(array.value))
        return reject_node(&array, "an array");
    for (size_t i = 0; i < jansson.json_array_size(array.value); ++i) {
        const struct json_node element = get_element(&array, i);
        TRY(read_element(&element, destination));
    }
    return CUBLAS_STATUS_SUCCESS;
}

/* The caller frees bytes->data, even after a failure. */
static cublasStatus_t read_bytes(const struct json_node *object, const char *key, bool allows_nul,
                                 struct blob *bytes)
{
    const struct json_node member = get_member(object, key);
    if (!member.value || !json_decode_bytes(member.value, &bytes->data, &bytes->size))
        return reject_node(&member,
                           "a string, or {\"hex\": ...} with pairs of lowercase hex digits");
    return allows_nul || strlen(bytes->data) == bytes->size
               ? CUBLAS_STATUS_SUCCESS
               : reject_node(&member, "text without a NUL byte");
}

static cublasStatus_t read_option(const struct json_node *node, void *fragment)
{
    int kind;
    CHECK_OBJECT(node, "kind", "name", "text");
    TRY(read_keyword(node, "kind", plan_options, OPTION_KIND_COUNT, &kind));
    struct blob name = {0}, text = {0};
    cublasStatus_t status = read_bytes(node, "name", false, &name);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = read_bytes(node, "text", false, &text);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = add_node_path(node, fragment_add_option(fragment, kind, name.data, text.data));
    free(name.data);
    free(text.data);
    return status;
}

static cublasStatus_t complete_fragment(const struct json_node *node, struct fragment *fragment,
                                        struct program *program)
{
    json_int_t architecture;
    TRY(read_integer(node, "architecture", &architecture));
    TRY(read_boolean(node, "precompiled_headers", &fragment->precompiles_headers));
    TRY(read_array(node, "options", read_option, fragment));
    if (architecture)
        TRY(add_node_path(
            node, fragment_compile(fragment, (int)max_i64(1, min_i64(architecture, INT16_MAX)))));
    return add_node_path(node, program_add_fragment(program, fragment));
}

static cublasStatus_t read_fragment(const struct json_node *node, void *program)
{
    CHECK_OBJECT(node, "name", "contents", "options", "architecture", "precompiled_headers");
    struct blob name = {0}, contents = {0};
    struct fragment *fragment = NULL;
    cublasStatus_t status = read_bytes(node, "name", false, &name);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = read_bytes(node, "contents", true, &contents);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = add_node_path(node,
                               fragment_create(name.data, contents.data, contents.size, &fragment));
    free(name.data);
    free(contents.data);
    TRY(status);
    status = complete_fragment(node, fragment, program);
    fragment_release(fragment);
    return status;
}

static cublasStatus_t read_body(const struct json_node *plan, struct program *program)
{
    const struct json_node body = get_member(plan, "body");
    const char *text, *names = NULL;
    int convention = REBLAS_BY_VALUE;
    CHECK_OBJECT(&body, "function", "convention", "expression", "names");
    const bool is_function = has_member(&body, "function");
    if (is_function == has_member(&body, "expression"))
        return reject_node(&body, "exactly one of the keys \"function\" and \"expression\"");
    TRY(read_string(&body, is_function ? "function" : "expression", &text));
    if (has_member(&body, "convention"))
        TRY(read_keyword(&body, "convention", plan_conventions, CONVENTION_COUNT, &convention));
    if (has_member(&body, "names"))
        TRY(read_string(&body, "names", &names));
    program->functions[REBLAS_TRANSFORM].convention = convention;
    return add_node_path(
        &body, is_function ? program_set_function(program, REBLAS_TRANSFORM, text)
                           : program_set_expression(program, REBLAS_TRANSFORM, text, names));
}

static cublasStatus_t read_bounds(const struct json_node *plan, struct program *program)
{
    const struct json_node bounds = get_member(plan, "bounds");
    json_int_t start, end, step;
    if (!bounds.value)
        return CUBLAS_STATUS_SUCCESS;
    CHECK_OBJECT(&bounds, "start", "end", "step");
    TRY(read_integer(&bounds, "start", &start));
    TRY(read_integer(&bounds, "end", &end));
    TRY(read_integer(&bounds, "step", &step));
    return add_node_path(&bounds, program_set_bounds(program, (struct bounds){start, end, step}));
}

/* A newer version may have other keys, so this check comes first. */
static cublasStatus_t check_format(const struct json_node *plan)
{
    const struct json_node version_node = get_member(plan, "version");
    int index;
    json_int_t version;
    const cublasStatus_t status =
        read_keyword(plan, "format", (const char *const[]){PLAN_FORMAT}, 1, &index);
    if (status != CUBLAS_STATUS_SUCCESS)
        return FAIL(status, "the file is not a " PLAN_FORMAT ": %s", get_last_error());
    TRY(read_integer(plan, "version", &version));
    if (version > PLAN_VERSION)
        return FAIL(CUBLAS_STATUS_NOT_SUPPORTED,
                    "version = %lld, expected <= %d: the plan needs a newer reblas", version,
                    PLAN_VERSION);
    return version >= 1 ? CUBLAS_STATUS_SUCCESS : reject_node(&version_node, ">= 1");
}

static cublasStatus_t read_plan(const struct json_node *plan, struct program *program)
{
    const struct json_node block_size_node = get_member(plan, "block_size");
    json_int_t block_size;
    TRY(check_format(plan));
    CHECK_OBJECT(plan, "format", "version", "block_size", "arguments", "body", "fragments",
                 "bounds");
    TRY(read_bounds(plan, program));
    TRY(read_integer(plan, "block_size", &block_size));
    TRY(add_node_path(&block_size_node, program_set_block_size(program, block_size)));
    TRY(read_array(plan, "arguments", read_argument, program));
    TRY(read_body(plan, program));
    TRY(read_array(plan, "fragments", read_fragment, program));
    return program_check(program);
}

/* Limits the JSON values in `text`, since Jansson allocates up to 100 times a value's text size.
 * The limits on a loop's arguments, fragments and options keep a valid plan below
 * MAX_VALUE_COUNT. */
static cublasStatus_t check_value_count(const char *text, size_t size)
{
    enum { MAX_VALUE_COUNT = 1 << 20 };
    bool is_in_string = false;
    for (size_t offset = 0, count = 0; offset < size; ++offset) {
        is_in_string ^= text[offset] == '"';
        if (is_in_string)
            offset += text[offset] == '\\';
        else if ((text[offset] == ',' || text[offset] == '[' || text[offset] == '{') &&
                 ++count > MAX_VALUE_COUNT)
            return FAIL(CUBLAS_STATUS_NOT_SUPPORTED,
                        "too many JSON values, expected at most %d values", MAX_VALUE_COUNT);
    }
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t parse_plan(const struct blob *file, struct program *program)
{
    TRY(check_value_count(file->data, file->size));
    const char *text = skip_byte_order_mark(file->data);
    json_t *plan;
    TRY(json_parse(text, file->size - (text - file->data), &plan));
    errno = 0;
    const cublasStatus_t status = read_plan(&(struct json_node){.value = plan}, program);
    json_free(plan);
    return status && errno == ENOMEM ? FAIL_NO_HOST_MEMORY() : status;
}

cublasStatus_t plan_load(const char *path, struct program **loaded)
{
    struct blob file;
    struct program *program = NULL;
    TRY(json_open());
    TRY(file_read(path, MAX_PLAN_BYTES, &file.data, &file.size));
    cublasStatus_t status = program_create(REBLAS_LOOP, &program);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = parse_plan(&file, program);
    free(file.data);
    if (status == CUBLAS_STATUS_SUCCESS) {
        *loaded = program;
        return status;
    }
    if (program)
        program_destroy(program);
    return FAIL(status, "cannot load %s: %s", path, get_last_error());
}
