/* The declarations that the manual's C blocks assume. A block may redeclare any of these names. */
#include <cublas_v2.h>
#include <reblas.h>
#include <stdio.h>

int n;
double alpha, result, *a, *b, *c, *x, *y;
cublasHandle_t handle;
reblas_program update;

int main(void)
{
#include "block.c"
}
