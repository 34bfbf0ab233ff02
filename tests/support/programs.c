#include "programs.h"

#include <stdio.h>
#include <stdlib.h>

/* Also prints the message, because the benchmarks have no Check runner to report it. */
void assert_success(reblas_status status, const char *call, int line)
{
    if (status == REBLAS_SUCCESS)
        return;
    fprintf(stderr, "%s\n", reblas_message());
    ck_abort_msg("line %d: %.200s: %.1500s", line, call, reblas_message());
}

reblas_program add_test_fragment(reblas_program program, reblas_fragment fragment)
{
    ASSERT_SUCCESS(reblas_program_add_fragment(program, fragment));
    ASSERT_SUCCESS(reblas_fragment_release(fragment));
    return program;
}

reblas_program make_program(reblas_program_kind kind, const char *source,
                            const struct argument_spec *arguments)
{
    static const char *const functions[][2] = {
        {" f(", "f"}, {" combine(", "combine"}, {" identity(", "identity"}, {" finish(", "finish"}};
    reblas_fragment fragment;
    reblas_program program;
    ASSERT_SUCCESS(reblas_program_create(&program, kind));
    for (; arguments->kind >= 0; ++arguments)
        ASSERT_SUCCESS(
            arguments->intent
                ? reblas_loop_add_array(program, arguments->intent, arguments->type,
                                        REBLAS_RUN_TIME_EXTENT)
                : reblas_program_add_argument(program, arguments->kind, arguments->type));
    if (!source)
        return program;
    for (int role = 0; role < COUNT_OF(functions); ++role)
        if (strstr(source, functions[role][0]))
            ASSERT_SUCCESS(reblas_program_set_function(program, role, functions[role][1]));
    ASSERT_SUCCESS(reblas_fragment_create(&fragment, "user.cu", source));
    return add_test_fragment(program, fragment);
}

reblas_program set_test_expression(reblas_program program, reblas_function_role role,
                                   const char *expression)
{
    ASSERT_SUCCESS(reblas_program_set_expression(program, role, expression, NULL));
    return program;
}

reblas_program set_test_accumulator(reblas_program program, reblas_type type)
{
    ASSERT_SUCCESS(reblas_program_set_accumulator(program, type));
    return program;
}

reblas_program build_for_test(reblas_program program)
{
    ASSERT_SUCCESS(reblas_program_build(program, has_gpu() ? 0 : 90));
    return program;
}

reblas_type declare_struct_type(int64_t bytes, int64_t alignment)
{
    reblas_type type;
    ASSERT_SUCCESS(reblas_type_struct(bytes, alignment, &type));
    return type;
}

reblas_tensor make_vector_tensor(reblas_type type, const void *data, int64_t n, int64_t stride)
{
    reblas_tensor tensor;
    ASSERT_SUCCESS(reblas_tensor_create(&tensor, type, 1, &n, &stride, data));
    return tensor;
}

reblas_tensor make_scalar_tensor(reblas_type type, const void *data)
{
    reblas_tensor tensor;
    ASSERT_SUCCESS(reblas_tensor_create(&tensor, type, 0, NULL, NULL, data));
    return tensor;
}
