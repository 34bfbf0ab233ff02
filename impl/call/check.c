#include "call/check.h"

#include "call/raw_arguments.h"

#include <inttypes.h>
#include <stdio.h>

static _Thread_local int invalid_position;

int get_last_invalid_argument(void) { return invalid_position; }
void clear_invalid_argument(void) { invalid_position = 0; }

enum { CONSTRAINT_BYTES = 32 };

static const char *get_transpose_constraint(const struct call *call)
{
    if (call->routine->symmetry == SYMMETRY_HERMITIAN)
        return "N (0) or C (2)";
    return call->routine->symmetry == SYMMETRY_SYMMETRIC && type_is_complex(call_get_type(call))
               ? "N (0) or T (1)"
               : "N (0), T (1) or C (2)";
}

/* Describes the values that is_valid_argument accepts. The result may be in `buffer`. */
static const char *format_constraint(const struct call *call, const struct argument *argument,
                                     char buffer[CONSTRAINT_BYTES])
{
    if (argument->kind == ARGUMENT_INCREMENT)
        return "!= 0";
    if (argument->kind == ARGUMENT_LEADING) {
        snprintf(buffer, CONSTRAINT_BYTES, ">= %" PRId64,
                 max_i64(1, call_get_footprint(call, argument->index).height));
        return buffer;
    }
    if (argument->index <= PARAMETER_BATCH)
        return ">= 0";
    if (argument->index <= PARAMETER_TRANSB)
        return get_transpose_constraint(call);
    const char *letters = get_flag_letters(argument->index);
    snprintf(buffer, CONSTRAINT_BYTES, "%c (0) or %c (1)", letters[0], letters[1]);
    return buffer;
}

cublasStatus_t reject_argument(const struct call *call, int position)
{
    const struct argument *argument = &call->routine->signature.arguments[position - 1];
    invalid_position = position;
    if (call->parameters[PARAMETER_INFO])
        *(int *)call->parameters[PARAMETER_INFO] = -position;
    char constraint[CONSTRAINT_BYTES];
    set_last_error("%s: invalid argument %d: %s = %" PRIdPTR ", expected %s", call->context.name,
                   position, argument->name, get_raw_argument(call, argument),
                   format_constraint(call, argument, constraint));
    /* cuBLAS also prints the argument, since its interface has no error message. */
    if (call->context.has_cublas_semantics)
        print_last_error();
    return CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t reject_null_operand(const struct call *call, int operand)
{
    const struct signature *signature = &call->routine->signature;
    for (int i = 0; i < signature->count; ++i)
        if (signature->arguments[i].kind == ARGUMENT_DATA &&
            signature->arguments[i].index == operand)
            invalid_position = i + 1;
    return FAIL(CUBLAS_STATUS_INVALID_VALUE, "%s: %s is a null pointer", call->context.name,
                call_get_spec(call, operand)->name);
}
