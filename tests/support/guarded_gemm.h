/* Checks a gemm of any real type and size against an exact integer product from the host. The
 * inputs repeat with prime periods, so the reference needs few operations. Every sum is exact in
 * float, so a 16-bit result must be rounded exactly once. */
#ifndef REBLAS_TESTS_GUARDED_GEMM_H
#define REBLAS_TESTS_GUARDED_GEMM_H

#include "blas/kernel_spec.h"
#include "test_problem.h"

struct gemm_types {
    cudaDataType_t inputs, output, scalars;
    cublasComputeType_t compute;
};

enum batching { UNBATCHED, STRIDED_BATCH, POINTER_BATCH };

/* In elements. Every element outside the matrices has all bits set, which is a NaN. */
struct matrix_padding {
    int offset, ld_padding, stride_padding;
    int trailing_guard; /* 0 lets compute-sanitizer detect a read beyond the matrix */
};

struct guarded_gemm {
    struct gemm_types types;
    enum batching batching;
    bool transa, transb, broadcasts_b;
    int64_t m, n, k, batch_count;
    int alpha, beta;
    struct matrix_padding matrices[3]; /* A, B and C */
    bool has_device_scalars, is_captured;

    /* These apply only with has_epilogue. */
    bool has_epilogue, has_distinct_addend, has_bias;
    enum activation activation;
};

/* Chooses everything but m, n and k. */
struct guarded_gemm make_random_gemm(struct gemm_types types, enum batching batching);

/* Also asserts that the selection rules choose `expected_kernel`. */
void check_guarded_gemm(const struct guarded_gemm *gemm, const struct kernel_spec *expected_kernel);

/* Whether the GPU uses the rule table that was measured on sm_90. */
bool has_sm90_rules(void);

#endif
