/* Converts the operands of a level-2 call to kernel arguments. */
#ifndef REBLAS_BLAS_MATRIX_STORAGE_H
#define REBLAS_BLAS_MATRIX_STORAGE_H

#include "call/call.h"
#include "level2_arguments.h"

/* The result includes the main diagonal, even if it is a unit diagonal. */
static inline struct matrix_storage make_matrix_storage(const struct call *call, int index)
{
    const struct operand *operand = &call->operands[index];
    const int64_t n = call->parameters[PARAMETER_N], uplo = call->parameters[PARAMETER_UPLO];
    const bool is_packed = call_get_spec(call, index)->is_vector;
    const bool is_upper = uplo == CUBLAS_FILL_MODE_UPPER;
    const struct footprint shape =
        is_packed ? make_triangular_footprint(n, uplo, CUBLAS_DIAG_NON_UNIT, is_upper ? 0 : n)
                  : call_get_footprint(call, index);
    const int64_t base_offset = max_i64(shape.diagonal_row, 0) * get_type_size(operand->type);
    return (struct matrix_storage){
        .base = (char *)operand->data + base_offset,
        .rows = shape.rows,
        .columns = shape.columns,
        .pitch = shape.pitch - (shape.diagonal_row >= 0),
        .lower_bandwidth = max_i64(min_i64(shape.subdiagonals, shape.rows - 1), 0),
        .upper_bandwidth = max_i64(min_i64(shape.superdiagonals, shape.columns - 1), 0),
        .pitch_increment = is_packed ? (is_upper ? 1 : -1) : 0};
}

static inline struct vector_argument make_vector_argument(const struct call *call, int index,
                                                          int64_t length)
{
    const struct operand *operand = &call->operands[index];
    return (struct vector_argument){get_vector_start(operand, length), operand->ld_or_inc};
}

static inline int get_element_bytes(const struct call *call)
{
    return get_type_size(call_get_type(call));
}

#endif
