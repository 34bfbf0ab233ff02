/* Argument checks and handle conversions that the API functions for user programs share. */
#ifndef REBLAS_API_PROGRAMS_H
#define REBLAS_API_PROGRAMS_H

#include "native.h"

#include "program/run.h"

/* The public handles are opaque aliases of the core's structs. */
static inline struct program *unwrap_program(reblas_program program)
{
    return (struct program *)program;
}

static inline const struct tensor_view *const *unwrap_tensors(const reblas_tensor *tensors)
{
    return (const struct tensor_view *const *)tensors;
}

#define REQUIRE_UNBUILT(program)                                                                   \
    do {                                                                                           \
        REQUIRE_NON_NULL(program);                                                                 \
        if (unwrap_program(program)->is_built)                                                     \
            return FAIL(REBLAS_INVALID_VALUE, "%s: the program is already built", __func__);       \
    } while (0)

#define REQUIRE_BUILT(program)                                                                     \
    do {                                                                                           \
        REQUIRE_NON_NULL(program);                                                                 \
        if (!unwrap_program(program)->is_built)                                                    \
            return FAIL(REBLAS_INVALID_VALUE, "%s: the program is not built", __func__);           \
    } while (0)

static inline cublasStatus_t check_program_kind(const char *function_name, reblas_program program,
                                                reblas_program_kind expected,
                                                reblas_program_kind alternative)
{
    const reblas_program_kind kind = unwrap_program(program)->kind;
    if (kind == expected || kind == alternative)
        return CUBLAS_STATUS_SUCCESS;
    const bool has_alternative = alternative != expected;
    return FAIL(CUBLAS_STATUS_INVALID_VALUE, "%s: program kind = %s, expected %s%s%s",
                function_name, get_program_kind_name(kind), get_program_kind_name(expected),
                has_alternative ? " or " : "",
                has_alternative ? get_program_kind_name(alternative) : "");
}

#define REQUIRE_EITHER_KIND(program, expected, alternative)                                        \
    do {                                                                                           \
        REQUIRE_NON_NULL(program);                                                                 \
        TRY(check_program_kind(__func__, program, expected, alternative));                         \
    } while (0)

#define REQUIRE_KIND(program, expected) REQUIRE_EITHER_KIND(program, expected, expected)

#define REQUIRE_ARRAY(array, count, expected_count)                                                \
    do {                                                                                           \
        if ((count) != (expected_count))                                                           \
            return FAIL(REBLAS_INVALID_VALUE,                                                      \
                        "%s: " #count " = %d, expected %d entries in " #array, __func__, count,    \
                        expected_count);                                                           \
        if ((count) > 0)                                                                           \
            REQUIRE_NON_NULL(array);                                                               \
    } while (0)

#define REQUIRE_TENSORS(tensors, count, expected_count)                                            \
    do {                                                                                           \
        REQUIRE_ARRAY(tensors, count, expected_count);                                             \
        for (int i = 0; i < (count); ++i)                                                          \
            if (!(tensors)[i])                                                                     \
                return FAIL(REBLAS_INVALID_VALUE, "%s: " #tensors "[%d] is a null pointer",        \
                            __func__, i);                                                          \
    } while (0)

#endif
