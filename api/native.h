/* Argument checks that the native API's source files share. */
#ifndef REBLAS_API_NATIVE_H
#define REBLAS_API_NATIVE_H

#include "call/call.h"

#include <reblas.h>

#define REQUIRE_NON_NULL(pointer)                                                                  \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return FAIL(REBLAS_INVALID_VALUE, "%s: " #pointer " is a null pointer", __func__);     \
    } while (0)

#define REQUIRE_RANGE(value, minimum, maximum)                                                     \
    do {                                                                                           \
        if ((value) < (minimum))                                                                   \
            return FAIL(REBLAS_INVALID_VALUE, "%s: " #value " = %lld, expected >= %lld", __func__, \
                        (long long)(value), (long long)(minimum));                                 \
        if ((value) > (maximum))                                                                   \
            return FAIL(REBLAS_INVALID_VALUE, "%s: " #value " = %lld, expected <= %lld", __func__, \
                        (long long)(value), (long long)(maximum));                                 \
    } while (0)

#define REQUIRE_TYPE(type)                                                                         \
    do {                                                                                           \
        if (!get_type_info(type))                                                                  \
            return FAIL(REBLAS_INVALID_VALUE,                                                      \
                        "%s: " #type " = %d, expected a reblas_type constant", __func__, type);    \
    } while (0)

#define REQUIRE_TYPE_OR_STRUCT(type)                                                               \
    do {                                                                                           \
        if (!type_is_known(type))                                                                  \
            return FAIL(REBLAS_INVALID_VALUE,                                                      \
                        "%s: " #type " = %d, expected a reblas_type constant or a struct type",    \
                        __func__, type);                                                           \
    } while (0)

/* Prefixes `function_name` to the message of a failed `status`, and returns `status`. */
static inline reblas_status add_function_name(const char *function_name, cublasStatus_t status)
{
    return status ? FAIL(status, "%s: %s", function_name, get_last_error()) : status;
}

#endif
