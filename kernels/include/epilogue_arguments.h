/* What cublasLtMatmul adds to a gemm: D = activation(alpha op(A) op(B) + beta C + bias). */
#ifndef REBLAS_KERNELS_EPILOGUE_ARGUMENTS_H
#define REBLAS_KERNELS_EPILOGUE_ARGUMENTS_H

/* GELU is the tanh approximation, as in cuBLASLt. */
enum activation { ACTIVATION_NONE, ACTIVATION_RELU, ACTIVATION_GELU };

/* The gemm's output operand is D. All arrays are column-major, in device memory and of D's type.
 * Strides are in elements. */
struct epilogue_argument {
    const void *addend; /* C, which may be D; not read if beta is 0 */
    long long addend_ld, addend_batch_stride;
    const void *bias; /* null, or a vector whose element i is added to row i of D */
    long long bias_batch_stride;
    enum activation activation;
};

#endif
