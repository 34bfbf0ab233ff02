/* gemm on host arrays. reblas runs each call on the CPU or the GPU, whichever it estimates is
 * faster, transfers included. */
#include <reblas.h>
#include <stdio.h>

enum { MAX_ORDER = 2000 };

int main(void)
{
    static double ones[MAX_ORDER * MAX_ORDER], product[MAX_ORDER * MAX_ORDER];
    const double one = 1, zero = 0;
    for (int i = 0; i < MAX_ORDER * MAX_ORDER; ++i)
        ones[i] = 1;
    for (int n = MAX_ORDER / 100; n <= MAX_ORDER; n *= 100) {
        if (reblas_gemm(NULL, REBLAS_TYPE_OF(double), REBLAS_OP_N, REBLAS_OP_N, n, n, n, &one, ones,
                        n, ones, n, &zero, product, n)) {
            fprintf(stderr, "%s\n", reblas_message());
            return 1;
        }
        printf("each element of the square of a %d by %d matrix of ones is %g\n", n, n,
               product[n * n - 1]);
    }
    return 0;
}
