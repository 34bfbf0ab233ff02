/* An unmodified cuBLAS program. Try `reblas run plain_cublas`. */
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <time.h>

enum { N = 100000, CALL_COUNT = 2000 };

static double get_time_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(void)
{
    static double ones[N];
    for (int i = 0; i < N; ++i)
        ones[i] = 1;
    cublasHandle_t handle;
    double *x, norm = 0;
    if (cublasCreate(&handle) || cudaMalloc((void **)&x, sizeof ones) ||
        cublasSetVector(N, sizeof *x, ones, 1, x, 1) || cublasDnrm2(handle, N, x, 1, &norm)) {
        puts("cublasCreate failed");
        return 1;
    }
    const double start = get_time_seconds();
    for (int i = 0; i < CALL_COUNT; ++i)
        if (cublasDnrm2(handle, N, x, 1, &norm))
            return 1;
    printf("the norm of %d ones is %.6f; %.1f us a call\n", N, norm,
           (get_time_seconds() - start) / CALL_COUNT * 1e6);
    return cublasDestroy(handle);
}
