// Access to the elements of a matrix_argument, and the type in which their products are
// accumulated.
#pragma once
#include "common/numbers.cuh"
#include "include/level3_arguments.h"

using ComputeType = Widened<T>;

__device__ inline T &get_element(const char *address)
{
    __builtin_assume(__isGlobal(address));
    return *(T *)address;
}

__device__ inline char *get_address(const matrix_argument &matrix, long long row, long long column)
{
    return matrix.first + row * matrix.row_stride + column * matrix.column_stride;
}
