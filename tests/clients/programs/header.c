/* Compiles reblas.h as C99 and as C++, with CUDA's headers included before it, after it and not at
 * all. */
#ifdef CUDA_BEFORE
#include <cublas_v2.h>
#endif
#include <reblas.h>
#ifdef CUDA_AFTER
#include <cublas_v2.h>
#endif

#define ASSERT_EQUAL(a, b)                                                                         \
    case (int)(a) == (int)(b) ? __LINE__:                                                          \
        0:

/* A mismatch duplicates the case label 0, which is a compile error. */
int compare_constants(int line)
{
    switch (line) {
    case 0:
        ASSERT_EQUAL(REBLAS_TYPE_OF(double), REBLAS_R_64F)
        ASSERT_EQUAL(REBLAS_TYPE_OF(const float), REBLAS_R_32F)
        ASSERT_EQUAL(REBLAS_TYPE_OF(int64_t), REBLAS_R_64I)
#if defined(CUDA_BEFORE) || defined(CUDA_AFTER)
        ASSERT_EQUAL(REBLAS_TYPE_OF(cuDoubleComplex), CUDA_C_64F)
        ASSERT_EQUAL(REBLAS_TYPE_OF(cuComplex), CUDA_C_32F)
        ASSERT_EQUAL(REBLAS_TYPE_OF(uint16_t), CUDA_R_16U)
        ASSERT_EQUAL(REBLAS_R_16BF, CUDA_R_16BF)
        ASSERT_EQUAL(REBLAS_UPPER, CUBLAS_FILL_MODE_UPPER)
        ASSERT_EQUAL(REBLAS_NOT_SUPPORTED, CUBLAS_STATUS_NOT_SUPPORTED)
        return reblas_gemv(0, CUDA_R_32F, CUBLAS_OP_N, 0, 0, 0, 0, 1, 0, 1, 0, 0, 1);
#endif
    default:
        return 0;
    }
}
