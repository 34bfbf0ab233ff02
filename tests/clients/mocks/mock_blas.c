/* A mock BLAS whose dgemm prints its arguments. CMake defines INTEGER, NAME, CBLAS_NAME and TAG. */
#include <stdint.h>
#include <stdio.h>

INTEGER NAME(isamax)(const INTEGER *n) { return *n > 0 ? 2 : 0; }

void NAME(dgemm)(const char *transa, const char *transb, const INTEGER *m, const INTEGER *n,
                 const INTEGER *k, const double *alpha, const double *a, const INTEGER *lda,
                 const double *b, const INTEGER *ldb, const double *beta, double *c,
                 const INTEGER *ldc)
{
    printf(TAG " %c%c %ld %ld %ld %ld %ld %ld\n", *transa, *transb, (long)*m, (long)*n, (long)*k,
           (long)*lda, (long)*ldb, (long)*ldc);
    *c = *alpha * *a * *b + *beta * *c;
}

/* Like the reference CBLAS, this function calls the library's own Fortran symbol. */
void CBLAS_NAME(int order, int transa, int transb, INTEGER m, INTEGER n, INTEGER k, double alpha,
                const double *a, INTEGER lda, const double *b, INTEGER ldb, double beta, double *c,
                INTEGER ldc)
{
    printf("cblas %d %d %d ", order, transa, transb);
    NAME(dgemm)("N", "N", &m, &n, &k, &alpha, a, &lda, b, &ldb, &beta, c, &ldc);
}
