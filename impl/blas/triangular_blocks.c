#include "blas/triangular_blocks.h"

/* Splitting at a multiple of gemm's tile size also keeps the alignment of the operands. */
enum { SPLIT_MULTIPLE = 128 };

struct triangle_halves split_triangle(const struct call *call, struct index_range range)
{
    const int64_t middle = range.begin + round_up((range.end - range.begin) / 2, SPLIT_MULTIPLE);
    const struct index_range first = {range.begin, middle}, second = {middle, range.end};
    return is_effectively_lower(call) ? (struct triangle_halves){first, second}
                                      : (struct triangle_halves){second, first};
}

cublasStatus_t multiply_off_diagonal_block(const struct subcall_context *context,
                                           struct triangle_halves halves,
                                           const struct operand *alpha, const struct operand *beta)
{
    _Static_assert(TRSM_A == TRMM_A && TRSM_B == TRMM_B,
                   "trsm and trmm must have the same operand indices");
    const struct call *call = context->parent;
    const int64_t operation = call->parameters[PARAMETER_TRANSA];
    const struct operand a = call->operands[TRSM_A], b = call->operands[TRSM_B],
                         c = *call_get_output(call);
    const int64_t input = halves.independent.begin, output = halves.dependent.begin;
    struct gemm_subcall gemm = {.m = call->parameters[PARAMETER_M],
                                .n = call->parameters[PARAMETER_N],
                                .k = halves.independent.end - input,
                                .alpha = *alpha,
                                .beta = *beta};
    if (call->parameters[PARAMETER_SIDE] == CUBLAS_SIDE_LEFT) {
        gemm.transa = operation;
        gemm.m = halves.dependent.end - output;
        gemm.a = get_submatrix(a, operation != CUBLAS_OP_N, output, input);
        gemm.b = get_submatrix(b, false, input, 0);
        gemm.c = get_submatrix(c, false, output, 0);
    } else {
        gemm.transb = operation;
        gemm.n = halves.dependent.end - output;
        gemm.a = get_submatrix(b, false, 0, input);
        gemm.b = get_submatrix(a, operation != CUBLAS_OP_N, input, output);
        gemm.c = get_submatrix(c, false, 0, output);
    }
    return run_gemm_subcall(context, &gemm);
}
