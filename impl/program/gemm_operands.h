/* A gemm program's operands, in the form that its kernels take. */
#ifndef REBLAS_PROGRAM_GEMM_OPERANDS_H
#define REBLAS_PROGRAM_GEMM_OPERANDS_H

#include "program/iteration_space.h"

/* The axes of a gemm's iteration spaces. */
enum { AXIS_ROW, AXIS_COLUMN, AXIS_BATCH, GEMM_RANK };

/* Returns the mask of the operands that the epilogue accesses: C and the inputs after B. */
unsigned get_epilogue_array_mask(const struct program *program);

/* Initializes `space` over C, with the arrays of get_epilogue_array_mask. */
void init_epilogue_space(const struct call *call, bool has_accumulators,
                         struct iteration_space *space);

/* Returns A if `input_index` is 0, or the transpose of B if it is 1. */
struct gemm_operand_argument get_gemm_operand(const struct call *call, int input_index);

#endif
