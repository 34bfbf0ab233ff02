/* gemm and gemv with user functions: binds the operands and selects the algorithm. */
#ifndef REBLAS_PROGRAM_GEMM_H
#define REBLAS_PROGRAM_GEMM_H

#include "program/run.h"

/* A is (batch, m, k) and B is (batch, k, n). C is (batch, m, n), or (batch, m) for gemv, and the
 * epilogue's inputs broadcast to its shape. A null alpha is 1 and a null beta is 0. */
struct gemm_problem {
    struct tensor_view a, b, c;
    bool conjugates_a, conjugates_b;
    const void *alpha, *beta;
};

/* `other_tensors` holds the arguments other than A, B and C, in order. */
cublasStatus_t gemm_run(const struct call_context *call_context, struct deferred_errors *errors,
                        struct program *program, const struct gemm_problem *problem,
                        const struct tensor_view *const *other_tensors);

cublasStatus_t launch_user_gemm(const struct call *call);

#endif
