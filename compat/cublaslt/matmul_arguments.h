/* The arguments of cublasLtMatmul, which computes D = epilogue(alpha op(A) op(B) + beta C). */
#ifndef REBLAS_COMPAT_CUBLASLT_MATMUL_ARGUMENTS_H
#define REBLAS_COMPAT_CUBLASLT_MATMUL_ARGUMENTS_H

#include <cublasLt.h>

enum { MATRIX_A, MATRIX_B, MATRIX_C, MATRIX_D, MATRIX_COUNT };

struct matmul_arguments {
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t operation;
    const void *alpha, *beta;
    const void *matrices[MATRIX_COUNT];
    cublasLtMatrixLayout_t layouts[MATRIX_COUNT];
    const cublasLtMatmulAlgo_t *algorithm; /* null if cuBLASLt selects it */
    void *workspace;
    size_t workspace_bytes;
    cudaStream_t stream;
};

#endif
