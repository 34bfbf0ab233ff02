/* Calls cublasDscal with alpha in a CUDA memory pool, whose addresses lie just above a non-PIE
 * executable. */
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <stdio.h>

int main(void)
{
    double values[2] = {6, 7}, *pool_memory;
    cublasHandle_t handle;
    if (cublasCreate(&handle) || cudaMallocAsync((void **)&pool_memory, sizeof values, NULL) ||
        cudaMemcpy(pool_memory, values, sizeof values, cudaMemcpyDefault) ||
        cublasDscal(handle, 1, pool_memory, pool_memory + 1, 1) ||
        cudaMemcpy(values, pool_memory, sizeof values, cudaMemcpyDefault))
        return 1;
    printf("%g\n", values[1]);
    return 0;
}
