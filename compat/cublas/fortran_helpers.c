/* The helpers of the toolkit's Fortran wrappers. A device address is held in a 64-bit integer. */
#include "cublas/copies.h"
#include "cublas/legacy.h"
#include "vendor/library.h"

#include <string.h>

/* cublas.h cannot be included together with cublas_v2.h. */
cublasStatus_t cublasAlloc(int n, int size, void **memory);
cublasStatus_t cublasFree(void *memory);

int fortran_init(void) { return override_cublasInit(); }

/* The thunking wrappers initialize the GPU on demand, and also work without one. */
int thunking_init(void) { return CUBLAS_STATUS_SUCCESS; }

int fortran_shutdown(void) { return override_cublasShutdown(); }
int fortran_get_error(void) { return override_cublasGetError(); }

int fortran_alloc(const int *n, const int *size, void **memory)
{
    TRY(vendor_require(LIBRARY_CUBLAS));
    return VENDOR(cublasAlloc)(*n, *size, memory);
}

int fortran_free(void *const *memory)
{
    TRY(vendor_require(LIBRARY_CUBLAS));
    return VENDOR(cublasFree)(*memory);
}

int fortran_set_vector(const int *n, const int *size, const void *x, const int *incx,
                       void *const *y, const int *incy)
{
    return override_cublasSetVector(*n, *size, x, *incx, *y, *incy);
}

int fortran_get_vector(const int *n, const int *size, void *const *x, const int *incx, void *y,
                       const int *incy)
{
    return override_cublasGetVector(*n, *size, *x, *incx, y, *incy);
}

int fortran_set_matrix(const int *m, const int *n, const int *size, const void *a, const int *lda,
                       void *const *b, const int *ldb)
{
    return override_cublasSetMatrix(*m, *n, *size, a, *lda, *b, *ldb);
}

int fortran_get_matrix(const int *m, const int *n, const int *size, void *const *a, const int *lda,
                       void *b, const int *ldb)
{
    return override_cublasGetMatrix(*m, *n, *size, *a, *lda, b, *ldb);
}

/* A Fortran string has no terminator, and a BLAS routine's name has at most six characters. */
void fortran_xerbla(const char *routine, const int *position)
{
    char name[sizeof "DSYR2K"] = {0};
    memccpy(name, routine, '\0', sizeof name - 1);
    if (vendor_require(LIBRARY_CUBLAS) == CUBLAS_STATUS_SUCCESS)
        VENDOR(cublasXerbla)(name, *position);
}
