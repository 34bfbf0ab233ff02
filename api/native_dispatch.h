/* Dispatches the generated functions of reblas_routines.h. */
#ifndef REBLAS_API_NATIVE_DISPATCH_H
#define REBLAS_API_NATIVE_DISPATCH_H

#include "call/call.h"

#include <reblas.h>

struct native_function {
    const char *name;
    const struct signature *signature;
    const struct entry *const *entries; /* one for each type, null-terminated */
};

/* Runs the entry of `native` whose primary operand has `type`. */
reblas_status dispatch_native(const struct native_function *native, reblas_context context,
                              reblas_type type, const raw_argument *raw_arguments);

#endif
