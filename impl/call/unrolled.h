/* Loops over a call's arguments. The generated routine table inlines each loop per signature or
 * routine, where the argument descriptors are constants, so each argument costs one move or
 * comparison. */
#ifndef REBLAS_CALL_UNROLLED_H
#define REBLAS_CALL_UNROLLED_H

#include "call/raw_arguments.h"
#include "call/type_combination.h"

#define UNROLLED static inline __attribute__((always_inline))

UNROLLED cublasStatus_t unpack_arguments(struct call *call, const struct argument *arguments,
                                         int count, const raw_argument *raw_arguments)
{
    bool has_types = false, has_execution = false, has_compute = false;
#pragma GCC unroll MAX_ARGUMENTS
    for (int i = 0; i < count; ++i) {
        const int index = arguments[i].index;
        switch (arguments[i].kind) {
        case ARGUMENT_VALUE:
            call->parameters[index] = raw_arguments[i];
            has_execution |= index == PARAMETER_EXECUTION;
            has_compute |= index == PARAMETER_COMPUTE;
            break;
        case ARGUMENT_DATA:
            call->operands[index].data = (void *)raw_arguments[i];
            break;
        case ARGUMENT_INCREMENT:
        case ARGUMENT_LEADING:
            call->operands[index].ld_or_inc = raw_arguments[i];
            break;
        case ARGUMENT_STRIDE:
            call->operands[index].batch_stride = raw_arguments[i];
            break;
        case ARGUMENT_SHARED_TYPE:
            call->operands[index - 1].type = (cudaDataType_t)raw_arguments[i];
            __attribute__((fallthrough));
        case ARGUMENT_TYPE:
            call->operands[index].type = (cudaDataType_t)raw_arguments[i];
            has_types = true;
        }
    }
    return has_types ? resolve_types(call, has_execution, has_compute) : CUBLAS_STATUS_SUCCESS;
}

UNROLLED int pack_arguments(const struct call *call, const struct argument *arguments, int count,
                            raw_argument *raw_arguments)
{
    int first_overflow = 0;
#pragma GCC unroll MAX_ARGUMENTS
    for (int i = count - 1; i >= 0; --i) {
        const enum argument_kind kind = arguments[i].kind;
        const bool is_size = kind == ARGUMENT_INCREMENT || kind == ARGUMENT_LEADING ||
                             (kind == ARGUMENT_VALUE && arguments[i].index <= PARAMETER_BATCH);
        raw_arguments[i] = get_raw_argument(call, &arguments[i]);
        if (is_size && raw_arguments[i] != (int)raw_arguments[i])
            first_overflow = i + 1;
    }
    return first_overflow;
}

UNROLLED bool is_valid_parameter(const struct call *call, const struct routine *routine,
                                 enum parameter name)
{
    const int64_t value = call->parameters[name];
    if (name <= PARAMETER_BATCH)
        return value >= 0;
    if (name > PARAMETER_TRANSB)
        return name > PARAMETER_DIAG || value == 0 || value == 1;
    if (value == CUBLAS_OP_T)
        return routine->symmetry != SYMMETRY_HERMITIAN;
    if (value == CUBLAS_OP_C)
        return routine->symmetry != SYMMETRY_SYMMETRIC || !type_is_complex(call_get_type(call));
    return value == CUBLAS_OP_N;
}

UNROLLED bool is_valid_argument(const struct call *call, const struct routine *routine,
                                const struct argument *argument)
{
    const int index = argument->index;
    switch (argument->kind) {
    case ARGUMENT_VALUE:
        return is_valid_parameter(call, routine, index);
    case ARGUMENT_INCREMENT:
        return call->operands[index].ld_or_inc != 0 ||
               routine->operand_specs[index].allows_zero_increment;
    case ARGUMENT_LEADING:
        return call->operands[index].ld_or_inc >=
               max_i64(1, routine->get_footprint(call, index).height);
    default:
        return true;
    }
}

UNROLLED int find_invalid_argument(const struct call *call, const struct routine *routine,
                                   const struct argument *arguments, int count)
{
#pragma GCC unroll MAX_ARGUMENTS
    for (int i = 0; i < count; ++i)
        if (!is_valid_argument(call, routine, &arguments[i]))
            return i + 1;
    return 0;
}

#endif
