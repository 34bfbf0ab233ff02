/* Pageable host arrays: cuBLAS's copy functions, thunked gemm and the conjugate-gradient
 * example. */
#include "bench.h"
#include "commands.h"
#include "suite.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_ORDER = 8192 };

void cublas_dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
                   const double *alpha, const double *a, const int *lda, const double *b,
                   const int *ldb, const double *beta, double *c, const int *ldc);

static const double one = 1, half = 0.5;
static double *host[BUFFER_COUNT], *pinned;
static double pinned_bandwidth;

#define COPY(name, function, source, destination)                                                  \
    static void name(const void *order)                                                            \
    {                                                                                              \
        const int n = *(const int *)order;                                                         \
        REQUIRE(function(n, n, sizeof(double), source, n, destination, n));                        \
    }
COPY(baseline_set_matrix, VENDOR(cublasSetMatrix), host[0], buffers[0])
COPY(shim_set_matrix, cublasSetMatrix, host[0], buffers[0])
COPY(baseline_get_matrix, VENDOR(cublasGetMatrix), buffers[0], host[2])
COPY(shim_get_matrix, cublasGetMatrix, buffers[0], host[2])

/* Copies n * n elements, with a non-unit increment on either the host or the device. */
#define VECTOR_COPY(name, function, source, source_inc, destination, destination_inc)              \
    static void name(const void *order)                                                            \
    {                                                                                              \
        const int n = *(const int *)order;                                                         \
        REQUIRE(function(n *n, sizeof(double), source, source_inc, destination, destination_inc)); \
    }
VECTOR_COPY(baseline_set_vector, VENDOR(cublasSetVector), host[0], 3, buffers[0], 1)
VECTOR_COPY(shim_set_vector, cublasSetVector, host[0], 3, buffers[0], 1)
VECTOR_COPY(baseline_get_vector, VENDOR(cublasGetVector), buffers[0], 3, host[2], 1)
VECTOR_COPY(shim_get_vector, cublasGetVector, buffers[0], 3, host[2], 1)

#define PINNED_DGEMM(name, function)                                                               \
    static void name(const void *order)                                                            \
    {                                                                                              \
        const int n = *(const int *)order;                                                         \
        const size_t size = (size_t)n * n;                                                         \
        REQUIRE(function(problem_handle, 0, 0, n, n, n, &one, pinned, n, pinned + size, n, &half,  \
                         pinned + 2 * size, n));                                                   \
    }
PINNED_DGEMM(baseline_pinned_dgemm, VENDOR(cublasDgemm_v2))
PINNED_DGEMM(shim_pinned_dgemm, cublasDgemm)

/* Emulates the toolkit's thunking wrapper: allocate, upload, compute, download and free. */
static void run_toolkit_dgemm(const void *order)
{
    const int n = *(const int *)order;
    double *device[BUFFER_COUNT];
    for (int i = 0; i < BUFFER_COUNT; ++i) {
        REQUIRE(cudaMalloc((void **)&device[i], sizeof(double) * n * n));
        REQUIRE(VENDOR(cublasSetMatrix)(n, n, sizeof(double), host[i], n, device[i], n));
    }
    REQUIRE(VENDOR(cublasDgemm_v2)(problem_handle, 0, 0, n, n, n, &one, device[0], n, device[1], n,
                                   &half, device[2], n));
    REQUIRE(VENDOR(cublasGetMatrix)(n, n, sizeof(double), device[2], n, host[2], n));
    for (int i = 0; i < BUFFER_COUNT; ++i)
        REQUIRE(cudaFree(device[i]));
}

static void run_thunked_dgemm(const void *n)
{
    cublas_dgemm_("N", "N", n, n, n, &one, host[0], n, host[1], n, &half, host[2], n);
}

static void copy_pinned(const void *unused)
{
    (void)unused;
    REQUIRE(cudaMemcpy(buffers[0], pinned, 1 << 27, cudaMemcpyDefault));
}

static void bench_orders(const char *name, timed_function *baseline, timed_function *reblas,
                         const int *orders, int count, int matrix_count)
{
    for (int i = 0; i < count; ++i) {
        const double bytes = (double)matrix_count * orders[i] * orders[i] * sizeof(double);
        section_add_row(time_against_baseline(baseline, reblas, &orders[i]),
                        bytes / pinned_bandwidth, "%s n=%d", name, orders[i]);
    }
    section_end();
}

static double parse_step_time(const char *text, const char *array_kind)
{
    const char *line = strstr(text, array_kind);
    return line ? strtod(strstr(line, "steps of ") + strlen("steps of "), NULL) : NAN;
}

static void bench_conjugate_gradient(void)
{
    static const int orders[] = {500, 3000};
    section_begin(
        "A conjugate-gradient step in Fortran: device arrays (baseline) and resident ones",
        "within 10%");
    setenv("SCRATCH", get_build_directory(), 1);
    for (int i = 0; i < COUNT_OF(orders); ++i) {
        const char *text = run_shell("../examples/conjugate_gradient %d", orders[i]).text;
        section_add_row((struct timing){parse_step_time(text, "device arrays"),
                                        parse_step_time(text, "resident arrays")},
                        fmax(2 * roofline.round_trip_latency,
                             8.0 * orders[i] * orders[i] / roofline.copy_bandwidth),
                        "n=%d", orders[i]);
    }
    section_end();
}

DEFINE_PART(bench_staging, "staging")
{
    static const int copy_orders[] = {100, 370, 500, 1001, 2048, 4500, MAX_ORDER};
    static const int gemm_orders[] = {8,   24,  64,   128,  200,  300,      400,
                                      512, 700, 1000, 2000, 4096, MAX_ORDER};
    static const int strided_orders[] = {900, 2000}, pinned_orders[] = {511, 512, 777, 2000};
    REQUIRE(cudaMallocHost((void **)&pinned, 1 << 27));
    memset(pinned, 0x3f, 1 << 27);
    pinned_bandwidth = (1 << 27) / time_against_baseline(copy_pinned, copy_pinned, NULL).reblas;
    for (int i = 0; i < BUFFER_COUNT; ++i) {
        host[i] = malloc(sizeof(double) * MAX_ORDER * MAX_ORDER);
        for (int j = 0; j < MAX_ORDER * MAX_ORDER; ++j)
            host[i][j] = get_random_real();
    }
    REQUIRE(cublasSetPointerMode(problem_handle, CUBLAS_POINTER_MODE_HOST));
    section_begin("cublasSetMatrix from malloc'ed doubles; the roofline is a pinned copy",
                  "4x when large");
    bench_orders("SetMatrix", baseline_set_matrix, shim_set_matrix, copy_orders,
                 COUNT_OF(copy_orders), 1);
    section_begin("cublasGetMatrix to malloc'ed doubles", "2x when large");
    bench_orders("GetMatrix", baseline_get_matrix, shim_get_matrix, copy_orders,
                 COUNT_OF(copy_orders), 1);
    section_begin("cublasSetVector of n * n doubles, with increment 3 on the host", "never slower");
    bench_orders("SetVector", baseline_set_vector, shim_set_vector, strided_orders,
                 COUNT_OF(strided_orders), 1);
    section_begin("cublasGetVector of n * n doubles, with increment 3 on the device",
                  "never slower");
    bench_orders("GetVector", baseline_get_vector, shim_get_vector, strided_orders,
                 COUNT_OF(strided_orders), 1);
    section_begin("dgemm on pinned arrays", "never slower");
    bench_orders("dgemm", baseline_pinned_dgemm, shim_pinned_dgemm, pinned_orders,
                 COUNT_OF(pinned_orders), 4);
    section_begin("Thunked dgemm, against the toolkit's method; the roofline is its four copies",
                  "2x");
    bench_orders("dgemm", run_toolkit_dgemm, run_thunked_dgemm, gemm_orders, COUNT_OF(gemm_orders),
                 4);
    /* OpenBLAS falls back to slow kernels on a CPU that it does not recognize. */
    const char *(*get_core_name)(void) =
        dlsym(dlopen("libopenblas.so.0", RTLD_NOW), "openblas_get_corename");
    printf("OpenBLAS's kernels: %s\n", get_core_name ? get_core_name() : "none");
    bench_conjugate_gradient();
}
