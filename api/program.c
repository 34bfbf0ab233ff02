/* The API functions that describe and build programs. */
#include "context.h"
#include "programs.h"

#include "program/build.h"

reblas_status reblas_program_create(reblas_program *program, reblas_program_kind kind)
{
    REQUIRE_NON_NULL(program);
    REQUIRE_RANGE(kind, REBLAS_MAP, REBLAS_LOOP);
    struct program *created;
    TRY(program_create(kind, &created));
    *program = (reblas_program)created;
    return REBLAS_SUCCESS;
}

reblas_status reblas_program_add_fragment(reblas_program program, reblas_fragment fragment)
{
    REQUIRE_UNBUILT(program);
    REQUIRE_NON_NULL(fragment);
    return add_function_name(
        __func__, program_add_fragment(unwrap_program(program), (struct fragment *)fragment));
}

reblas_status reblas_program_add_argument(reblas_program program, reblas_argument_kind kind,
                                          reblas_type type)
{
    REQUIRE_UNBUILT(program);
    REQUIRE_RANGE(kind, REBLAS_INPUT, REBLAS_OUTPUT);
    return add_function_name(
        __func__, program_add_argument(unwrap_program(program),
                                       (struct program_argument){.kind = kind, .type = type}));
}

reblas_status reblas_program_set_accumulator(reblas_program program, reblas_type type)
{
    REQUIRE_UNBUILT(program);
    return add_function_name(__func__, program_set_accumulator(unwrap_program(program), type));
}

reblas_status reblas_program_set_function(reblas_program program, reblas_function_role role,
                                          const char *name)
{
    REQUIRE_UNBUILT(program);
    REQUIRE_RANGE(role, REBLAS_TRANSFORM, REBLAS_FINISH);
    REQUIRE_NON_NULL(name);
    return add_function_name(__func__, program_set_function(unwrap_program(program), role, name));
}

reblas_status reblas_program_set_convention(reblas_program program, reblas_function_role role,
                                            reblas_convention convention)
{
    REQUIRE_UNBUILT(program);
    REQUIRE_RANGE(role, REBLAS_TRANSFORM, REBLAS_FINISH);
    REQUIRE_RANGE(convention, REBLAS_BY_VALUE, REBLAS_BY_POINTER);
    unwrap_program(program)->functions[role].convention = convention;
    return REBLAS_SUCCESS;
}

reblas_status reblas_program_set_expression(reblas_program program, reblas_function_role role,
                                            const char *expression, const char *names)
{
    REQUIRE_UNBUILT(program);
    REQUIRE_RANGE(role, REBLAS_TRANSFORM, REBLAS_FINISH);
    REQUIRE_NON_NULL(expression);
    return add_function_name(
        __func__, program_set_expression(unwrap_program(program), role, expression, names));
}

reblas_status reblas_program_build(reblas_program program, int architecture)
{
    REQUIRE_NON_NULL(program);
    REQUIRE_RANGE(architecture, 0, INT16_MAX);
    if (architecture)
        return program_build(unwrap_program(program), architecture, false);
    SCOPED_QUEUE(queue);
    TRY(open_context_queue(NULL, &queue));
    return program_build(unwrap_program(program), queue.gpu->architecture, true);
}

reblas_status reblas_program_destroy(reblas_program program)
{
    if (program)
        program_destroy(unwrap_program(program));
    return REBLAS_SUCCESS;
}

static cublasStatus_t build_reduction(reblas_program program, int inputs, reblas_type input_type,
                                      reblas_type result_type, const char *const *expressions)
{
    for (int i = 0; i < inputs; ++i)
        TRY(reblas_program_add_argument(program, REBLAS_INPUT, input_type));
    TRY(reblas_program_add_argument(program, REBLAS_OUTPUT, result_type));
    for (int role = REBLAS_TRANSFORM; role <= REBLAS_IDENTITY; ++role)
        if (expressions[role])
            TRY(reblas_program_set_expression(program, role, expressions[role], NULL));
    return reblas_program_build(program, 0);
}

reblas_status reblas_reduction_create(reblas_program *program, int inputs, reblas_type input_type,
                                      reblas_type result_type, const char *transform,
                                      const char *combine, const char *identity)
{
    REQUIRE_NON_NULL(program);
    reblas_program created;
    TRY(reblas_program_create(&created, REBLAS_REDUCE));
    const cublasStatus_t status = build_reduction(created, inputs, input_type, result_type,
                                                  (const char *[]){transform, combine, identity});
    if (status == CUBLAS_STATUS_SUCCESS)
        *program = created;
    else
        program_destroy(unwrap_program(created));
    return status;
}
