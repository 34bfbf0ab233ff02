#include "program/program.h"

#include "program/expression.h"

#include <stdlib.h>

cublasStatus_t program_create(reblas_program_kind kind, struct program **created)
{
    struct program *program = calloc(1, sizeof *program);
    if (!program)
        return FAIL_NO_HOST_MEMORY();
    program->kind = kind;
    program->requested_accumulator_type = NONE;
    program->block_size = DEFAULT_BLOCK_SIZE;
    *created = program;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t program_add_fragment(struct program *program, struct fragment *fragment)
{
    for (int i = 0; i < program->fragment_count; ++i)
        if (program->fragments[i] == fragment)
            return CUBLAS_STATUS_SUCCESS;
    if (program->fragment_count == MAX_FRAGMENTS)
        return FAIL(CUBLAS_STATUS_NOT_SUPPORTED, "too many fragments, expected at most %d",
                    MAX_FRAGMENTS);
    fragment_retain_immutable(fragment);
    program->fragments[program->fragment_count++] = fragment;
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t check_type(int type)
{
    if (!type_is_known(type))
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "type = %d, expected a reblas_type constant or a struct type", type);
    if (!type_is_struct(type) && !get_type_info(type)->user_name)
        return FAIL(CUBLAS_STATUS_NOT_SUPPORTED, "type = %s, which user functions do not support",
                    get_type_name(type).text);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t check_argument(const struct program *program,
                                     const struct program_argument *argument)
{
    const reblas_argument_kind kind = argument->kind;
    const bool is_gemm = program->kind == REBLAS_PRODUCT;
    const int max_index_count = is_gemm ? 2 : 1;
    if (kind != REBLAS_PARAMETER && kind != REBLAS_INDEX &&
        (kind == PROGRAM_LOOP_ARRAY) != (program->kind == REBLAS_LOOP))
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "invalid argument kind for %s: a loop has arrays, and other programs have "
                    "inputs and outputs",
                    get_program_kind_name(program->kind));
    if (program_count_arguments(program, REBLAS_OUTPUT) > 0 && (is_gemm || kind != REBLAS_OUTPUT))
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "argument %d follows an output: %s",
                    program->argument_count,
                    is_gemm ? "REBLAS_PRODUCT has one output, its last argument"
                            : "outputs must be added last");
    if (kind == REBLAS_INDEX && argument->type != CUDA_R_64I)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "type = %s, expected CUDA_R_64I for an index",
                    get_type_name(argument->type).text);
    if (kind == REBLAS_INDEX && program_count_arguments(program, kind) == max_index_count)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "too many index arguments, expected at most %d",
                    max_index_count);
    if (kind == PROGRAM_LOOP_ARRAY && argument->extent < REBLAS_RUN_TIME_EXTENT)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "extent = %lld, expected >= 0 or REBLAS_RUN_TIME_EXTENT",
                    (long long)argument->extent);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t program_add_argument(struct program *program, struct program_argument argument)
{
    TRY(check_type(argument.type));
    TRY(check_argument(program, &argument));
    const int max_tensor_count = MAX_OPERANDS - (program->kind == REBLAS_PRODUCT ? 2 : 0);
    if (argument.kind != REBLAS_INDEX && program->tensor_count == max_tensor_count)
        return FAIL(CUBLAS_STATUS_NOT_SUPPORTED,
                    "too many arguments, expected at most %d besides the index", max_tensor_count);
    argument.operand = argument.kind == REBLAS_INDEX ? NONE : program->tensor_count++;
    program->arguments[program->argument_count++] = argument;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t program_set_accumulator(struct program *program, int type)
{
    TRY(check_type(type));
    if (!program_has_accumulator(program))
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "program kind = %s, expected REBLAS_REDUCE or REBLAS_PRODUCT",
                    get_program_kind_name(program->kind));
    program->requested_accumulator_type = type;
    return CUBLAS_STATUS_SUCCESS;
}

void function_free(const struct user_function *function)
{
    free(function->name);
    free(function->expression);
    free(function->argument_names);
}

/* Takes ownership of the strings of `function`. `is_allocated` is false if copying one of them
 * failed. */
static cublasStatus_t replace_function(struct program *program, reblas_function_role role,
                                       struct user_function function, bool is_allocated)
{
    if (!is_allocated || !program_has_function(program, role)) {
        function_free(&function);
        return is_allocated ? FAIL(CUBLAS_STATUS_INVALID_VALUE,
                                   "role = %d, expected REBLAS_TRANSFORM, the only function of %s",
                                   role, get_program_kind_name(program->kind))
                            : FAIL_NO_HOST_MEMORY();
    }
    function.convention = program->functions[role].convention;
    function_free(&program->functions[role]);
    program->functions[role] = function;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t program_set_function(struct program *program, reblas_function_role role,
                                    const char *name)
{
    /* `name` is pasted into generated source, so it must be a plain identifier. */
    const size_t length = strnlen(name, MAX_NAME_BYTES + 1);
    if (length == 0 || length > MAX_NAME_BYTES || get_identifier_length(name) != length)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "name = \"%.80s\" is not a C name of up to %d characters", name,
                    MAX_NAME_BYTES);
    const struct user_function function = {.name = strdup(name)};
    return replace_function(program, role, function, function.name);
}

cublasStatus_t program_set_expression(struct program *program, reblas_function_role role,
                                      const char *expression, const char *argument_names)
{
    size_t length;
    TRY(expression_check(&expression, &length));
    if (argument_names)
        TRY(expression_check_names(argument_names));
    const struct user_function function = {.expression = strndup(expression, length),
                                           .argument_names =
                                               argument_names ? strdup(argument_names) : NULL};
    return replace_function(program, role, function,
                            function.expression && (function.argument_names || !argument_names));
}

cublasStatus_t program_set_bounds(struct program *program, struct bounds bounds)
{
    if (bounds.step == 0)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "step = 0, expected a nonzero value");
    program->bounds = bounds;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t program_set_block_size(struct program *program, int64_t block_size)
{
    if (block_size < 1 || block_size > MAX_BLOCK_SIZE)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "block size = %lld, expected 1 to %d threads",
                    (long long)block_size, MAX_BLOCK_SIZE);
    program->block_size = (int)block_size;
    return CUBLAS_STATUS_SUCCESS;
}
