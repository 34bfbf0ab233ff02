/* A mock of the current cuBLAS, which imports a private and a public function of cuBLASLt. */
#include <cublasLt.h>

int cublasLtOfNewerRelease(void);

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value)
{
    (void)type;
    *value = CUBLAS_VER_MAJOR;
    return CUBLAS_STATUS_SUCCESS;
}

size_t cublasGetCudartVersion(void)
{
    return cublasLtOfNewerRelease() +
           cublasLtMatmul(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
}
