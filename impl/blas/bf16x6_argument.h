/* Converts a gemm, a batch of them, a rank-k update, a symm or a trmm to gemm_bf16x6's form. */
#ifndef REBLAS_BLAS_BF16X6_ARGUMENT_H
#define REBLAS_BLAS_BF16X6_ARGUMENT_H

#include "bf16x6_arguments.h"
#include "call/call.h"

/* Leaves the schedule and the workspace unset. For syr2k and her2k, returns the first product. */
struct gemm_bf16x6_argument make_bf16x6_argument(const struct call *call);

/* Rewrites the first product of a syr2k or her2k to add the second product to C. */
void set_second_product(struct gemm_bf16x6_argument *argument);

/* Rewrites a product without triangles to compute the transpose of C. */
void transpose_bf16x6_argument(struct gemm_bf16x6_argument *argument);

#endif
