/* Calls cublasLtMatmul with null arguments, and with USES_CUBLAS a function of cuBLAS. Any
 * argument enables cuBLASLt's logger. */
#include <cublasLt.h>

int main(int count, char **arguments)
{
    (void)arguments;
    if (count > 1)
        cublasLtLoggerSetLevel(1);
    printf("matmul %d\n", cublasLtMatmul(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0));
#ifdef USES_CUBLAS
    printf("cublas %zu\n", cublasGetCudartVersion());
#endif
    return 0;
}
