/* Reads a call's arguments as the machine words that cuBLAS's functions take. */
#ifndef REBLAS_CALL_RAW_ARGUMENTS_H
#define REBLAS_CALL_RAW_ARGUMENTS_H

#include "call/call.h"

static inline raw_argument get_raw_argument(const struct call *call,
                                            const struct argument *argument)
{
    switch (argument->kind) {
    case ARGUMENT_VALUE:
        return call->parameters[argument->index];
    case ARGUMENT_DATA:
        return (raw_argument)call->operands[argument->index].data;
    case ARGUMENT_INCREMENT:
    case ARGUMENT_LEADING:
        return call->operands[argument->index].ld_or_inc;
    case ARGUMENT_STRIDE:
        return call->operands[argument->index].batch_stride;
    default:
        return call->operands[argument->index].type;
    }
}

/* Returns text such as "n=3, x=0x...", which the caller frees, or null if allocation fails. */
char *format_arguments(const struct call *call, const struct signature *signature);

#endif
