/* A client of any cuBLAS from 8.0 on. Prints the library's version and, if there is a GPU, 2 * 3
 * from sgemm, GemmEx and sdot. With OPENS_LIBRARY, the library is dlopen(arguments[1]). */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { R_32F = 0, OLD_COMPUTE_32F = 0, DEFAULT_ALGORITHM = -1 };

int cublasGetVersion_v2(void *handle, int *version);
int cublasCreate_v2(void **handle);
int cublasDestroy_v2(void *handle);
int cublasAlloc(int n, int size, void **memory);
int cublasSetVector(int n, int size, const void *x, int incx, void *y, int incy);
int cublasGetVector(int n, int size, const void *x, int incx, void *y, int incy);
int cublasSdot_v2(void *handle, int n, const float *x, int incx, const float *y, int incy,
                  float *result);
int cublasSgemm_v2(void *handle, int transa, int transb, int m, int n, int k, const float *alpha,
                   const float *a, int lda, const float *b, int ldb, const float *beta, float *c,
                   int ldc);
int cublasGemmEx(void *handle, int transa, int transb, int m, int n, int k, const void *alpha,
                 const void *a, int atype, int lda, const void *b, int btype, int ldb,
                 const void *beta, void *c, int ctype, int ldc, int compute, int algorithm);
int cudaMalloc(void **memory, size_t bytes);

#ifdef OPENS_LIBRARY
static void *library;
#define CUBLAS(name) ((__typeof__(&(name)))dlsym(library, #name))
#else
#define CUBLAS(name) name
#endif

static void *handle;

static void destroy_at_exit(void) { printf("destroyed %d\n", CUBLAS(cublasDestroy_v2)(handle)); }

static int compute_products(void)
{
    float values[5] = {2, 3}, *on_device, one = 1, zero = 0;
#ifdef USES_RUNTIME
    int status = cudaMalloc((void **)&on_device, sizeof values);
#else
    int status = CUBLAS(cublasAlloc)(5, sizeof(float), (void **)&on_device);
#endif
    status |= CUBLAS(cublasSetVector)(2, sizeof(float), values, 1, on_device, 1);
    status |= CUBLAS(cublasSgemm_v2)(handle, 0, 0, 1, 1, 1, &one, on_device, 1, on_device + 1, 1,
                                     &zero, on_device + 2, 1);
    status |=
        CUBLAS(cublasGemmEx)(handle, 0, 0, 1, 1, 1, &one, on_device, R_32F, 1, on_device + 1, R_32F,
                             1, &zero, on_device + 3, R_32F, 1, OLD_COMPUTE_32F, DEFAULT_ALGORITHM);
    status |= CUBLAS(cublasSdot_v2)(handle, 1, on_device, 1, on_device + 1, 1, &values[4]);
    status |= CUBLAS(cublasGetVector)(2, sizeof(float), on_device + 2, 1, values + 2, 1);
    printf("products %g %g %g\n", values[2], values[3], values[4]);
    return status;
}

int main(int count, char **arguments)
{
#ifdef OPENS_LIBRARY
    if (count != 2 || !(library = dlopen(arguments[1], RTLD_NOW))) {
        puts(count == 2 ? dlerror() : "usage: dlopen_client LIBRARY");
        return 1;
    }
#else
    (void)count, (void)arguments;
#endif
    int version = 0;
    CUBLAS(cublasGetVersion_v2)(NULL, &version);
    printf("version %d\n", version);
    const int status = CUBLAS(cublasCreate_v2)(&handle);
    printf("created %d\n", status);
    if (status != 0)
        return 0;
    atexit(destroy_at_exit);
    return compute_products();
}
