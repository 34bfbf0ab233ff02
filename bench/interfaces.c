/* Times the same operations through the legacy interface, the native API and user programs. */
#include "bench.h"
#include "programs.h"

#include <math.h>

/* cublas.h cannot be included together with cublas_v2.h, which defines these names as macros. */
#undef cublasDdot
#undef cublasDaxpy
#undef cublasDsymv
#undef cublasDgemm
double cublasDdot(int n, const double *x, int incx, const double *y, int incy);
void cublasDaxpy(int n, double alpha, const double *x, int incx, double *y, int incy);
void cublasDsymv(char uplo, int n, double alpha, const double *a, int lda, const double *x,
                 int incx, double beta, double *y, int incy);

void cublasDgemm(char transa, char transb, int m, int n, int k, double alpha, const double *a,
                 int lda, const double *b, int ldb, double beta, double *c, int ldc);

/* These dimensions are too large for a built-in kernel. */
#define FORWARDED(alpha) 300, 300, 300, alpha, X, 300, Z, 300, alpha, Y, 300

#define X ((double *)buffers[0])
#define Y ((double *)buffers[1])
#define Z ((double *)buffers[2])
#define N (*(const int *)argument)

static const double alpha = -1;
static double result;
static reblas_program map, reduction;
static reblas_tensor tensors[3];

DEFINE_TIMED(legacy_baseline_dot, VENDOR(cublasDdot)(N, X, 1, Y, 1))
DEFINE_TIMED(legacy_baseline_axpy, VENDOR(cublasDaxpy)(N, alpha, X, 1, Y, 1))
DEFINE_TIMED(legacy_baseline_symv, VENDOR(cublasDsymv)('L', N, alpha, X, N, Z, 1, alpha, Y, 1))
DEFINE_TIMED(legacy_dot, cublasDdot(N, X, 1, Y, 1))
DEFINE_TIMED(legacy_axpy, cublasDaxpy(N, alpha, X, 1, Y, 1))
DEFINE_TIMED(legacy_symv, cublasDsymv('L', N, alpha, X, N, Z, 1, alpha, Y, 1))
DEFINE_TIMED(baseline_dot, REQUIRE(VENDOR(cublasDdot_v2)(problem_handle, N, X, 1, Y, 1, &result)))
DEFINE_TIMED(baseline_axpy, REQUIRE(VENDOR(cublasDaxpy_v2)(problem_handle, N, &alpha, X, 1, Y, 1)))
DEFINE_TIMED(baseline_symv, REQUIRE(VENDOR(cublasDsymv_v2)(problem_handle, 0, N, &alpha, X, N, Z, 1,
                                                           &alpha, Y, 1)))
DEFINE_TIMED(native_dot, REQUIRE(reblas_dot(NULL, REBLAS_R_64F, N, X, 1, Y, 1, &result)))
DEFINE_TIMED(native_axpy, REQUIRE(reblas_axpy(NULL, REBLAS_R_64F, N, &alpha, X, 1, Y, 1)))
DEFINE_TIMED(native_symv,
             REQUIRE(reblas_symv(NULL, REBLAS_R_64F, 0, N, &alpha, X, N, Z, 1, &alpha, Y, 1)))
DEFINE_TIMED(legacy_baseline_gemm, VENDOR(cublasDgemm)('N', 'N', FORWARDED(alpha)))
DEFINE_TIMED(legacy_gemm, cublasDgemm('N', 'N', FORWARDED(alpha)))
DEFINE_TIMED(baseline_gemm,
             REQUIRE(VENDOR(cublasDgemm_v2)(problem_handle, 0, 0, FORWARDED(&alpha))))
DEFINE_TIMED(native_gemm, REQUIRE(reblas_gemm(NULL, REBLAS_R_64F, 0, 0, FORWARDED(&alpha))))
DEFINE_TIMED(user_dot, REQUIRE(RUN(NULL, reduction, tensors[0], tensors[1], tensors[2])))
DEFINE_TIMED(user_axpy, REQUIRE(RUN(NULL, map, tensors[0], tensors[1], tensors[1])))

DEFINE_PART(bench_interfaces, "interfaces")
{
    static const struct {
        const char *name;
        timed_function *baseline, *reblas;
        int pass_count; /* vector reads plus writes; 0 for a matrix routine */
    } calls[] = {
        {"legacy ddot", legacy_baseline_dot, legacy_dot, 2},
        {"native dot", baseline_dot, native_dot, 2},
        {"user's dot", baseline_dot, user_dot, 2},
        {"legacy daxpy", legacy_baseline_axpy, legacy_axpy, 3},
        {"native axpy", baseline_axpy, native_axpy, 3},
        {"user's axpy", baseline_axpy, user_axpy, 3},
        {"legacy dsymv", legacy_baseline_symv, legacy_symv, 0},
        {"native symv", baseline_symv, native_symv, 0},
        {"legacy dgemm, forwarded", legacy_baseline_gemm, legacy_gemm, 0},
        {"native gemm, forwarded", baseline_gemm, native_gemm, 0},
    };
    static const int lengths[] = {23, 100003, BUFFER_BYTES / sizeof(double)};
    const struct argument_spec *arguments =
        ARGUMENTS(IN(REBLAS_R_64F), IN(REBLAS_R_64F), OUT(REBLAS_R_64F));
    map = build_for_test(
        set_test_expression(make_program(REBLAS_MAP, NULL, arguments), REBLAS_TRANSFORM, "x + y"));
    reduction = build_for_test(set_test_expression(make_program(REBLAS_REDUCE, NULL, arguments),
                                                   REBLAS_TRANSFORM, "x * y"));
    REQUIRE(cublasSetPointerMode(problem_handle, CUBLAS_POINTER_MODE_HOST));
    REQUIRE(reblas_tensor_create(&tensors[2], REBLAS_R_64F, 0, NULL, NULL, &result));
    section_begin("The legacy and native interfaces, and user functions", "never slower");
    for (int i = 0; i < COUNT_OF(lengths); ++i) {
        for (int t = 0; t < 2; ++t)
            REQUIRE(reblas_tensor_destroy(tensors[t]) ||
                    reblas_tensor_create(&tensors[t], REBLAS_R_64F, 1, &(int64_t){lengths[i]}, NULL,
                                         buffers[t]));
        for (int c = 0; c < COUNT_OF(calls) && (i == 0 || calls[c].pass_count); ++c) {
            section_add_row(time_against_baseline(calls[c].baseline, calls[c].reblas, &lengths[i]),
                            fmax(roofline.launch_latency,
                                 8.0 * calls[c].pass_count * lengths[i] / roofline.copy_bandwidth),
                            "%s n=%d", calls[c].name, lengths[i]);
        }
    }
    section_end();
}
