/* Computes the Cholesky factor of [[4, 2], [2, 5]] with cuSOLVER, which creates its own cuBLAS
 * handles. */
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <stdio.h>

int main(void)
{
    enum { WORKSPACE_LENGTH = 4096 };
    double a[4] = {4, 2, 2, 5}, *on_device;
    int *info;
    cusolverDnHandle_t solver;
    if (cusolverDnCreate(&solver) ||
        cudaMalloc((void **)&on_device, (4 + WORKSPACE_LENGTH) * sizeof(double)) ||
        cudaMalloc((void **)&info, sizeof *info) ||
        cudaMemcpy(on_device, a, sizeof a, cudaMemcpyDefault) ||
        cusolverDnDpotrf(solver, CUBLAS_FILL_MODE_LOWER, 2, on_device, 2, on_device + 4,
                         WORKSPACE_LENGTH, info) ||
        cudaMemcpy(a, on_device, sizeof a, cudaMemcpyDefault))
        return 1;
    printf("factor %g %g %g\n", a[0], a[1], a[3]);
    return 0;
}
