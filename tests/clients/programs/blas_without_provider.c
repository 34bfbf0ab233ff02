/* Calls BLAS symbols that this program's BLAS library, OpenBLAS, does not export. */
#include <stdio.h>

typedef const void *input;

void dgemm(input transa, input transb, input m, input n, input k, input alpha, input a, input lda,
           input b, input ldb, input beta, double *c, input ldc);
void scipy_cblas_dgemm(int order, int transa, int transb, int m, int n, int k, double alpha,
                       input a, int lda, input b, int ldb, double beta, double *c, int ldc);

enum { ROW_MAJOR = 101, NO_TRANSPOSE = 111 };

static double run_row_major_gemm(int m, int lda)
{
    double c = 0;
    scipy_cblas_dgemm(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, m, 1, 1, 1, &(double){4}, lda,
                      &(double){5}, 1, 0, &c, 1);
    return c;
}

int main(void)
{
    const int size = 1;
    double c = 0;
    dgemm("n", "n", &size, &size, &size, &(double){1}, &(double){2}, &size, &(double){3}, &size,
          &(double){0}, &c, &size);
    fprintf(stderr, "%g %g\n", c, run_row_major_gemm(1, 1));
    run_row_major_gemm(-1, 1);
    run_row_major_gemm(1, 0);
    return 0;
}
