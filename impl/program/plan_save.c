#include "program/plan_save.h"

#include "base/files.h"
#include "base/types.h"
#include "program/build.h"
#include "program/json.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The functions that build JSON values return null if allocation fails, and json_pack returns null
 * if any of its arguments is null. */
static json_t *encode_text(const char *text) { return json_encode_bytes(text, strlen(text)); }

static json_t *append_element(json_t *array, json_t *element)
{
    if (jansson.json_array_append_new(array, element) == 0)
        return array;
    json_free(array);
    return NULL;
}

static json_t *encode_type(int type)
{
    if (!type_is_struct(type))
        return encode_text(get_type_info(type)->name);
    return jansson.json_pack("{s:i, s:i}", "bytes", get_type_size(type), "alignment",
                             get_type_alignment(type));
}

static json_t *encode_argument(const struct program_argument *argument)
{
    if (argument->kind == REBLAS_INDEX)
        return jansson.json_pack("{s:s}", "kind", "index");
    if (argument->kind == REBLAS_PARAMETER)
        return jansson.json_pack("{s:s, s:o}", "kind", "parameter", "type",
                                 encode_type(argument->type));
    return jansson.json_pack(argument->extent == NONE ? "{s:s, s:o, s:s}" : "{s:s, s:o, s:s, s:I}",
                             "kind", "array", "type", encode_type(argument->type), "intent",
                             plan_intents[argument->access], "extent",
                             (json_int_t)argument->extent);
}

static json_t *encode_body(const struct user_function *body)
{
    if (body->name)
        return jansson.json_pack("{s:s, s:s}", "function", body->name, "convention",
                                 plan_conventions[body->convention]);
    return jansson.json_pack("{s:s, s:s*}", "expression", body->expression, "names",
                             body->argument_names);
}

static json_t *encode_fragment(const struct fragment *fragment)
{
    json_t *options = jansson.json_pack("[]");
    for (const struct option *option = fragment->options; option; option = option->next)
        options = append_element(options, jansson.json_pack("{s:s, s:o, s:o}", "kind",
                                                            plan_options[option->kind], "name",
                                                            encode_text(option->name), "text",
                                                            encode_text(option->text)));
    json_t *contents = fragment->source ? encode_text(fragment->source)
                       : fragment->format == FORMAT_PTX
                           ? encode_text(fragment->code.data)
                           : json_encode_bytes(fragment->code.data, fragment->code.size);
    return jansson.json_pack("{s:o, s:o, s:o, s:i, s:b}", "name", encode_text(fragment->name),
                             "contents", contents, "options", options, "architecture",
                             fragment->architecture, "precompiled_headers",
                             fragment->precompiles_headers);
}

static json_t *encode_plan(const struct program *program)
{
    const struct bounds *bounds = &program->bounds;
    json_t *arguments = jansson.json_pack("[]"), *fragments = jansson.json_pack("[]");
    for (int i = 0; i < program->argument_count; ++i)
        arguments = append_element(arguments, encode_argument(&program->arguments[i]));
    for (int i = 0; i < program->fragment_count; ++i)
        fragments = append_element(fragments, encode_fragment(program->fragments[i]));
    return jansson.json_pack(bounds->step ? "{s:s, s:i, s:i, s:o, s:o, s:o, s:{s:I, s:I, s:I}}"
                                          : "{s:s, s:i, s:i, s:o, s:o, s:o}",
                             "format", PLAN_FORMAT, "version", PLAN_VERSION, "block_size",
                             program->block_size, "arguments", arguments, "body",
                             encode_body(&program->functions[REBLAS_TRANSFORM]), "fragments",
                             fragments, "bounds", "start", (json_int_t)bounds->start, "end",
                             (json_int_t)bounds->end, "step", (json_int_t)bounds->step);
}

/* Replaces the target of a symbolic link, not the link, and keeps an existing file's
 * permissions. */
static cublasStatus_t write_plan(const char *path, const char *text)
{
    char resolved_path[PATH_MAX];
    struct stat old_stat;
    const bool exists = realpath(path, resolved_path) && stat(resolved_path, &old_stat) == 0;
    return file_replace(exists ? resolved_path : path,
                        exists ? old_stat.st_mode & DEFAULT_FILE_MODE : DEFAULT_FILE_MODE, text,
                        strlen(text), "\n", 1);
}

cublasStatus_t plan_save(const struct program *program, const char *path)
{
    TRY(program_check(program));
    TRY(json_open());
    errno = 0; /* see json_parse */
    json_t *plan = encode_plan(program);
    char *text = plan ? jansson.json_dumps(plan, JSON_INDENT(2)) : NULL;
    json_free(plan);
    const cublasStatus_t status =
        !text || errno == ENOMEM ? FAIL_NO_HOST_MEMORY()
        : strlen(text) >= MAX_PLAN_BYTES
            ? FAIL(CUBLAS_STATUS_NOT_SUPPORTED, "the plan has %zu bytes, expected fewer than %d",
                   strlen(text), MAX_PLAN_BYTES)
            : write_plan(path, text);
    free(text);
    return status;
}
