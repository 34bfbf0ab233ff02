#include "native_dispatch.h"

#include "context.h"
#include "dispatch/dispatch.h"

reblas_status dispatch_native(const struct native_function *native, reblas_context context,
                              reblas_type type, const raw_argument *raw_arguments)
{
    const struct call_context call_context = make_call_context(context, native->name);
    for (const struct entry *const *entry = native->entries; *entry; ++entry)
        if ((reblas_type)(*entry)->types->types[(*entry)->routine->primary_operand] == type)
            return dispatch_entry(&call_context, *entry, native->signature, raw_arguments);
    if (!get_type_info(type))
        return FAIL(REBLAS_INVALID_VALUE, "%s: type = %d, expected a reblas_type constant",
                    native->name, type);
    return FAIL(REBLAS_NOT_SUPPORTED, "%s: type = %s, which this routine does not support",
                native->name, get_type_info(type)->name);
}
