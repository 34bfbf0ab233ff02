/* A plugin that calls the dgemm of mock_blas.c, and is compiled with the same macros as that
 * mock. */
#include <stdint.h>

#define FORTRAN_PARAMETERS                                                                         \
    const char *transa, const char *transb, const INTEGER *m, const INTEGER *n, const INTEGER *k,  \
        const double *alpha, const double *a, const INTEGER *lda, const double *b,                 \
        const INTEGER *ldb, const double *beta, double *c, const INTEGER *ldc

void NAME(dgemm)(FORTRAN_PARAMETERS);
void CBLAS_NAME(int order, int transa, int transb, INTEGER m, INTEGER n, INTEGER k, double alpha,
                const double *a, INTEGER lda, const double *b, INTEGER ldb, double beta, double *c,
                INTEGER ldc);

double run_gemm(void)
{
    const double a = 2, b = 3, one = 1;
    const INTEGER size = 1;
    double c = 0;
    NAME(dgemm)("n", "t", &size, &size, &size, &one, &a, &size, &b, &size, &one, &c, &size);
    CBLAS_NAME(102, 111, 111, 1, 1, 1, 10, &a, 1, &b, 1, 1, &c, 1);
    return c;
}

/* The compiler turns this call into a tail call. */
void forward_gemm(FORTRAN_PARAMETERS)
{
    NAME(dgemm)(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}
