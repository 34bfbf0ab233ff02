/* Helpers that create user programs and tensors. */
#ifndef REBLAS_TESTS_PROGRAMS_H
#define REBLAS_TESTS_PROGRAMS_H

#include "suite.h"

#include <reblas.h>

#define DEVICE_FUNCTION "extern \"C\" __device__ "

/* Asserts that a native API call succeeds, and prints reblas_message() otherwise. */
#define ASSERT_SUCCESS(call) assert_success(call, #call, __LINE__)
void assert_success(reblas_status status, const char *call, int line);

#define ASSERT_FAILS(call, status, substring)                                                      \
    do {                                                                                           \
        ck_assert_int_eq(call, status);                                                            \
        ASSERT_CONTAINS(reblas_message(), substring);                                              \
    } while (0)

/* `intent` is nonzero only for an array argument of a loop. */
struct argument_spec {
    reblas_argument_kind kind;
    reblas_type type;
    reblas_intent intent;
};

#define IN(type)                                                                                   \
    {                                                                                              \
        REBLAS_INPUT, type, 0                                                                      \
    }
#define OUT(type)                                                                                  \
    {                                                                                              \
        REBLAS_OUTPUT, type, 0                                                                     \
    }
#define PARAMETER(type)                                                                            \
    {                                                                                              \
        REBLAS_PARAMETER, type, 0                                                                  \
    }
#define INDEX                                                                                      \
    {                                                                                              \
        REBLAS_INDEX, REBLAS_R_64I, 0                                                              \
    }
#define ARRAY(intent, type)                                                                        \
    {                                                                                              \
        REBLAS_INPUT, type, intent                                                                 \
    }
#define ARGUMENTS(...) ((const struct argument_spec[]){__VA_ARGS__, {-1, 0, 0}})

/* Creates an unbuilt program. Each of the functions f, combine, identity and finish that `source`
 * defines is assigned its role. `source` may be null. */
reblas_program make_program(reblas_program_kind kind, const char *source,
                            const struct argument_spec *arguments);
reblas_program set_test_expression(reblas_program program, reblas_function_role role,
                                   const char *expression);
reblas_program set_test_accumulator(reblas_program program, reblas_type type);

/* `program` takes ownership of `fragment`. */
reblas_program add_test_fragment(reblas_program program, reblas_fragment fragment);

/* Builds `program` for the current GPU, or for sm_90 if there is none. */
reblas_program build_for_test(reblas_program program);

reblas_type declare_struct_type(int64_t bytes, int64_t alignment);
#define STRUCT_TYPE(type) declare_struct_type(sizeof(type), _Alignof(type))

reblas_tensor make_vector_tensor(reblas_type type, const void *data, int64_t n, int64_t stride);
reblas_tensor make_scalar_tensor(reblas_type type, const void *data);

#define LIST(type, ...) COUNT_OF(((type[]){__VA_ARGS__})), ((type[]){__VA_ARGS__})
#define RUN(context, program, ...)                                                                 \
    reblas_program_run(context, program, LIST(reblas_tensor, __VA_ARGS__))
#define RUN_VECTORS(context, program, n, ...)                                                      \
    reblas_program_run_vectors(context, program, n, LIST(const void *, __VA_ARGS__))

#endif
