/* Known results and special values, through the v2 and legacy interfaces. */
#include "memory.h"
#include "shim_functions.h"

#include <cublasLt.h>
#include <math.h>

static const double zero = 0, one = 1, two = 2;

#define LEGACY(name, type, ...)                                                                    \
    ((type(*)(__VA_ARGS__))get_shim_function("reblas/libcublas.so.9.2", name))

static void assert_doubles(const double *actual, const double *expected, int count)
{
    for (int i = 0; i < count; ++i) {
        const double value = read_double(actual + i);
        ck_assert_msg(value == expected[i] || (isnan(value) && isnan(expected[i])),
                      "[%d] is %g, expected %g", i, value, expected[i]);
    }
}

#define ASSERT_DOUBLES(actual, ...)                                                                \
    assert_doubles(actual, (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})))

START_TEST(norms_neither_overflow_nor_underflow)
{
    static const double cases[][3] = {{3e200, 4e200, 5e200},    {3e-200, 4e-200, 5e-200},
                                      {3e-320, 4e-320, 5e-320}, {1e-200, 1, 1},
                                      {0, -INFINITY, INFINITY}, {INFINITY, 1, INFINITY}};
    double norm;
    float single;
    for (int i = 0; i < COUNT_OF(cases); ++i) {
        OK(cublasDnrm2(get_shared_handle(), 2, DOUBLES(DEVICE, cases[i][0], cases[i][1]), 1,
                       &norm));
        ck_assert(norm == cases[i][2] || fabs(norm - cases[i][2]) <= 4e-16 * cases[i][2]);
    }
    OK(cublasDnrm2(get_shared_handle(), 2, DOUBLES(DEVICE, NAN, INFINITY), 1, &norm));
    ck_assert_double_nan(norm);
    for (int exponent = -149; exponent < 125; ++exponent) {
        OK(cublasSnrm2(get_shared_handle(), 2,
                       FLOATS(DEVICE, ldexpf(3, exponent), ldexpf(4, exponent)), 1, &single));
        ck_assert_float_eq(single, ldexpf(5, exponent));
    }
    OK(cublasSnrm2(get_shared_handle(), 2, FLOATS(DEVICE, 3e20F, 4e20F), 1, &single));
    ck_assert_float_eq_tol(single, 5e20F, 1e14F);
    OK(cublasSnrm2(get_shared_handle(), 2, FLOATS(DEVICE, 3e-30F, 4e-30F), 1, &single));
    ck_assert_float_eq_tol(single, 5e-30F, 1e-36F);
}
END_TEST

/* Runs a sample of 4-tuples of special values, with increments 1, 0 and -1, through reblas and
 * cuBLAS. */
START_TEST(special_value_results_match_cublas)
{
    static const double specials[] = {NAN, INFINITY, -2, 0, 2};
    enum { SPECIAL_COUNT = COUNT_OF(specials), RESULT_COUNT = 9 };
    cublasHandle_t handle = get_shared_handle();
    for (int code = 0; code < SPECIAL_COUNT * SPECIAL_COUNT * SPECIAL_COUNT * SPECIAL_COUNT;
         code += 7) {
        const double a = specials[code % SPECIAL_COUNT],
                     b = specials[code / SPECIAL_COUNT % SPECIAL_COUNT],
                     c = specials[code / SPECIAL_COUNT / SPECIAL_COUNT % SPECIAL_COUNT],
                     d = specials[code / SPECIAL_COUNT / SPECIAL_COUNT / SPECIAL_COUNT];
        const int inc = code % 4 == 3 ? -1 : code % 4 == 2 ? 0 : 1;
        double results[2][RESULT_COUNT + 8] = {{0}};
        for (int uses_cublas = 0; uses_cublas < 2; ++uses_cublas) {
#define CALL(name, ...) OK((uses_cublas ? VENDOR(name) : name)(handle, __VA_ARGS__))
            double *x = DOUBLES(DEVICE, a, b, c, d), *y = DOUBLES(DEVICE, d, 1, b, a),
                   *out = results[uses_cublas];
            int indices[4];
            CALL(cublasIdamax_v2, 4, x, inc, &indices[0]);
            CALL(cublasIdamin_v2, 4, x, inc, &indices[1]);
            CALL(cublasIzamax_v2, 2, (cuDoubleComplex *)x, inc, &indices[2]);
            CALL(cublasIzamin_v2, 2, (cuDoubleComplex *)x, inc, &indices[3]);
            for (int i = 0; i < 4; ++i)
                out[i] = indices[i];
            CALL(cublasDasum_v2, 4, x, inc, &out[4]);
            CALL(cublasDnrm2_v2, 2, x, inc, &out[5]);
            CALL(cublasDdot_v2, 2, x, inc, y, 1, &out[6]);
            out[5] = (float)out[5];
            if (code % 3 == 0)
                CALL(cublasDaxpy_v2, 4, &c, x, inc, y, 1);
            if (code % 3 == 1)
                CALL(cublasZdscal_v2, 2, &c, (cuDoubleComplex *)y, inc);
            if (code % 3 == 2)
                CALL(cublasDrot_v2, 2, x, inc, y, 1, &c, &two);
            copy_to_host_memory(out + RESULT_COUNT, DEVICE, x, 4 * sizeof *x);
            copy_to_host_memory(out + RESULT_COUNT + 4, DEVICE, y, 4 * sizeof *y);
        }
        for (int i = 0; i < COUNT_OF(results[0]); ++i)
            ck_assert_msg(results[0][i] == results[1][i] ||
                              (isnan(results[0][i]) && isnan(results[1][i])),
                          "result %d of (%g %g %g %g), increment %d: %g, expected %g", i, a, b, c,
                          d, inc, results[0][i], results[1][i]);
    }
}
END_TEST

START_TEST(level1_edge_cases_give_known_results)
{
    cublasHandle_t handle = get_shared_handle();
    double *x = DOUBLES(_i, 1, 2, 3), *y = DOUBLES(_i, 1, 10, 100), result = 7;
    double *special = DOUBLES(_i, NAN, INFINITY, 1), *on_device = DOUBLES(DEVICE, 7);
    int index = 7;
    OK(cublasDdot(handle, 3, x, -1, y, 1, &result));
    ck_assert_double_eq(result, 123);
    OK(cublasIdamax(handle, 3, DOUBLES(_i, 1, -9, 9), 1, &index));
    ck_assert_int_eq(index, 2);
    OK(cublasIdamax(handle, 0, x, 1, &index));
    OK(cublasDnrm2(handle, 3, x, -1, on_device));
    ck_assert(index == 0 && read_double(on_device) == 0);
    OK(cublasDaxpy(handle, 3, &zero, special, 1, y, 1));
    OK(cublasDaxpy(handle, 3, DOUBLES(DEVICE, 0), special, 1, y, 1));
    OK(cublasDaxpy(handle, 3, &two, x, 0, y, 1));
    ASSERT_DOUBLES(y, 3, 12, 102);
    OK(cublasDaxpy(handle, 3, &one, x, 1, y, 0));
    OK(cublasDaxpy(handle, 3, &one, y, 1, y, 1));
    ASSERT_DOUBLES(y, 18, 24, 204);
    OK(cublasDscal(handle, 3, &two, special, -1));
    OK(cublasDscal(handle, 3, &zero, special, 1));
    ASSERT_DOUBLES(special, NAN, NAN, 0);
}
END_TEST

START_TEST(trmm_is_correct_in_each_interface)
{
    const double *a = DOUBLES(_i, 1, NAN, 2, 3), *alpha = DOUBLES(DEVICE, 1);
    double *b = DOUBLES(_i, 1, 1), *c = DOUBLES(_i, NAN, NAN), *legacy = DOUBLES(_i, 1, 1);
    OK(cublasDtrmm(get_shared_handle(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, 0, 0, 2, 1, alpha,
                   a, 2, b, 2, c, 2));
    ASSERT_DOUBLES(c, 3, 3);
    ASSERT_DOUBLES(b, 1, 1);
    OK(cublasDtrmm(get_shared_handle(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, 0, 0, 2, 1, alpha,
                   a, 2, b, 2, b, 2));
    ASSERT_DOUBLES(b, 3, 3);
    LEGACY("cublasDtrmm", void, char, char, char, char, int, int, double, const double *, int,
           double *, int)
    ('L', 'u', 'N', 'n', 2, 1, 1, a, 2, legacy, 2);
    ASSERT_DOUBLES(legacy, 3, 3);
}
END_TEST

START_TEST(zero_alpha_or_beta_leaves_operands_unreferenced)
{
    const enum memory arrays = _i % 2, scalars = _i / 2;
    const double *ones = DOUBLES(arrays, 1, 1, 1, 1), *nans = DOUBLES(arrays, NAN, NAN, NAN, NAN);
    double *c = DOUBLES(arrays, NAN, NAN, NAN, NAN), *fives = DOUBLES(arrays, 5, 5, 5, 5);
    const double *values = DOUBLES(scalars, 0, 1, 2);
    OK(cublasDgemm(get_shared_handle(), 0, 0, 2, 2, 2, values + 1, ones, 2, ones, 2, values, c, 2));
    OK(cublasDgemm(get_shared_handle(), 0, 0, 2, 2, 2, values, nans, 2, nans, 2, values + 2, fives,
                   2));
    ASSERT_DOUBLES(c, 2, 2, 2, 2);
    ASSERT_DOUBLES(fives, 10, 10, 10, 10);
    c = DOUBLES(arrays, NAN, NAN);
    OK(cublasDgemmStridedBatched(get_shared_handle(), 0, 0, 1, 1, 0, values + 1, nans, 1, 1, nans,
                                 1, 1, values, c, 1, 1, 2));
    ASSERT_DOUBLES(c, 0, 0);
}
END_TEST

/* N is large enough for the call to be forwarded to cuBLAS: built-in kernels never reduce
 * precision. */
START_TEST(tf32_is_used_only_when_the_math_mode_enables_it)
{
    enum { N = 512 };
    static float identity[N * N], entries[N * N];
    for (int i = 0; i < N * N; ++i) {
        identity[i] = i % (N + 1) == 0;
        entries[i] = 1 + 0x1p-20F;
    }
    const float *a = allocate_copy(DEVICE, identity, sizeof identity),
                *scalars = FLOATS(DEVICE, 1, 0);
    float *c = allocate_copy(DEVICE, identity, sizeof identity);
    /* A call with device scalars in host pointer mode uses a private handle, which must inherit the
     * math mode. */
    for (int iteration = 0; iteration < 3; ++iteration) {
        const bool uses_tf32 = iteration == 1;
        OK(cublasSetMathMode(get_shared_handle(),
                             uses_tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH));
        OK(cublasSgemm(get_shared_handle(), 0, 0, N, N, N, scalars, a, N, entries, N, scalars + 1,
                       c, N));
        struct cudaDeviceProp gpu;
        OK(cudaGetDeviceProperties(&gpu, 0));
        ck_assert_float_eq(read_float(c + 77), uses_tf32 && gpu.major >= 8 ? 1 : entries[0]);
    }
}
END_TEST

START_TEST(old_and_new_sonames_accept_both_compute_type_enums)
{
    const int compute = _i % 2 ? CUBLAS_COMPUTE_32F : CUDA_R_32F;
#define FUNCTION(name) (_i / 2 ? SHIM_FUNCTION("10", name) : (name))
    const float *a = FLOATS(DEVICE, 2), *b = FLOATS(DEVICE, 3), alpha = 1, beta = 0;
    float *c = FLOATS(DEVICE, 0, 0, 0);
    const void *pointers[] = {a, b, c + 2};
    void **arrays = allocate_copy(DEVICE, pointers, sizeof pointers);
    cublasHandle_t handle = get_shared_handle();
    OK(FUNCTION(cublasGemmEx)(handle, 0, 0, 1, 1, 1, &alpha, a, 0, 1, b, 0, 1, &beta, c, 0, 1,
                              compute, -1));
    OK(FUNCTION(cublasGemmStridedBatchedEx)(handle, 0, 0, 1, 1, 1, &alpha, a, 0, 1, 0, b, 0, 1, 0,
                                            &beta, c + 1, 0, 1, 1, 1, compute, -1));
    OK(FUNCTION(cublasGemmBatchedEx)(handle, 0, 0, 1, 1, 1, &alpha, (const void **)arrays, 0, 1,
                                     (const void **)arrays + 1, 0, 1, &beta, arrays + 2, 0, 1, 1,
                                     compute, -1));
    ck_assert_int_eq(FUNCTION(cublasGemmEx)(handle, 0, 0, 1, 1, 1, &alpha, a, 0, 1, a, 0, 1, &beta,
                                            c, 0, 1, (int)CUDA_R_8I, -1),
                     CUBLAS_STATUS_NOT_SUPPORTED);
    for (int i = 0; i < 3; ++i)
        ck_assert_float_eq(read_float(c + i), 6);
}
END_TEST

START_TEST(cublas_handle_is_valid_for_cublaslt)
{
#define LT(name) SHIM_FUNCTION("11", name)
    const float *a = FLOATS(DEVICE, 2), *b = FLOATS(DEVICE, 3), alpha = 1, beta = 0;
    float *c = FLOATS(DEVICE, 0);
    cublasLtHandle_t handle = (cublasLtHandle_t)get_shared_handle();
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t layout;
    cublasLtMatmulPreference_t preference;
    cublasLtMatmulHeuristicResult_t heuristic;
    int count = 0, uses_tensor_cores = -1;
    size_t written;
    OK(LT(cublasLtMatmulDescCreate)(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    OK(LT(cublasLtMatrixLayoutCreate)(&layout, CUDA_R_32F, 1, 1, 1));
    OK(LT(cublasLtMatmulPreferenceCreate)(&preference));
    OK(LT(cublasLtMatmulAlgoGetHeuristic)(handle, operation, layout, layout, layout, layout,
                                          preference, 1, &heuristic, &count));
    OK(LT(cublasLtMatmulAlgoCapGetAttribute)(&heuristic.algo, 8, &uses_tensor_cores, sizeof(int),
                                             &written));
    OK(LT(cublasLtMatmul)(handle, operation, &alpha, a, layout, b, layout, &beta, c, layout, c,
                          layout, &heuristic.algo, NULL, 0, NULL));
    ck_assert(read_float(c) == 6 && uses_tensor_cores == 0);
}
END_TEST

START_TEST(legacy_interface_stores_its_error_and_stream)
{
    int (*get_error)(void) = LEGACY("cublasGetError", int, void);
    void (*gemv)(char, int, int, double, const double *, int, const double *, int, double, double *,
                 int) = get_shim_function("reblas/libcublas.so.8.0", "cublasDgemv");
    double *a = DOUBLES(DEVICE, 1, 2, 3, 4), *y = DOUBLES(DEVICE, 0, 0);
    OK(LEGACY("cublasInit", int, void)());
    gemv('N', 2, 2, 1, a, 1, a, 1, 0, y, 1);
    ck_assert_int_eq(get_error(), CUBLAS_STATUS_INVALID_VALUE);
    OK(get_error());
    gemv('?', 2, 2, 1, a, 2, a, 1, 0, y, 1);
    gemv('t', 2, 2, 1, a, 2, a, 1, 0, y, 1);
    OK(get_error());
    ASSERT_DOUBLES(y, 5, 11);
    const cuDoubleComplex dot = LEGACY("cublasZdotc", cuDoubleComplex, int, double *, int, double *,
                                       int)(1, a, 1, a + 2, 1);
    ck_assert(dot.x == 11 && dot.y == -2);
    ck_assert_int_eq(LEGACY("cublasIdamax", int, int, double *, int)(4, a, 1), 4);
    double r = 3, z = 4, c, s;
    LEGACY("cublasDrotg", void, double *, double *, double *, double *)(&r, &z, &c, &s);
    ck_assert_double_eq_tol(r + c + s, 6.4, 1e-14);

    cudaStream_t stream;
    cudaGraph_t graph;
    size_t node_count = 0;
    OK(cudaStreamCreate(&stream));
    OK(LEGACY("cublasSetKernelStream", int, cudaStream_t)(stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    LEGACY("cublasZscal", void, int, cuDoubleComplex, double *, int)(1, dot, y, 1);
    gemv('N', 2, 2, 1, a, 2, a, 1, 0, y, 1);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphGetNodes(graph, NULL, &node_count));
    ck_assert_int_ge(node_count, 2);
    OK(LEGACY("cublasShutdown", int, void)());
}
END_TEST

SUITE(ON_GPU_SHARED, TEST(norms_neither_overflow_nor_underflow),
      TEST(special_value_results_match_cublas), REPEATED(level1_edge_cases_give_known_results, 2),
      REPEATED(trmm_is_correct_in_each_interface, 2),
      REPEATED(zero_alpha_or_beta_leaves_operands_unreferenced, 4),
      TEST(tf32_is_used_only_when_the_math_mode_enables_it),
      REPEATED(old_and_new_sonames_accept_both_compute_type_enums, 4),
      TEST(cublas_handle_is_valid_for_cublaslt), TEST(legacy_interface_stores_its_error_and_stream))
