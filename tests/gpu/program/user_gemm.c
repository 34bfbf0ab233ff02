/* Known results of gemm and gemv programs with user functions. */
#include "programs.h"

#include "runtime.h"

#include <math.h>
#include <stdlib.h>

static reblas_program make_gemm_program(reblas_type input, reblas_type output, const char *source)
{
    return make_program(REBLAS_PRODUCT, source, ARGUMENTS(IN(input), IN(input), OUT(output)));
}

static void run_gemm(reblas_program program, int64_t m, int64_t n, int64_t k, const void *alpha,
                     const void *a, const void *b, const void *beta, void *c)
{
    ASSERT_SUCCESS(reblas_program_gemm(NULL, program, REBLAS_OP_N, REBLAS_OP_N, m, n, k, alpha, a,
                                       m, 0, b, k, 0, beta, c, m, 0, 1, 0, NULL));
}

/* The graph is a path of n nodes whose edge i has length i + 1. Zero-padded tiles would fail this
 * test. */
START_TEST(min_plus_square_finds_two_edge_paths)
{
    enum { MAX_ORDER = 37 };
    const int n = _i ? MAX_ORDER : 3;
    float a[MAX_ORDER * MAX_ORDER], c[MAX_ORDER * MAX_ORDER];
    reblas_program square = build_for_test(
        make_gemm_program(REBLAS_R_32F, REBLAS_R_32F,
                          "#include <math.h>\n" DEVICE_FUNCTION
                          "float f(float x, float y) { return x + y; }" DEVICE_FUNCTION
                          "float combine(float a, float b) { return fminf(a, b); }" DEVICE_FUNCTION
                          "float identity() { return INFINITY; }"));
    for (int i = 0; i < n * n; ++i)
        a[i] = i % n == i / n ? 0 : i % n + 1 == i / n ? (float)(i % n + 1) : INFINITY;
    run_gemm(square, n, n, n, NULL, a, a, NULL, c);
    for (int i = 0; i < n * n; ++i)
        ck_assert(c[i] == (i % n + 2 == i / n ? (float)(2 * (i % n) + 3) : a[i]));
}
END_TEST

START_TEST(epilogue_is_applied_once_to_the_full_sum)
{
    const int64_t n = _i ? 40 : 1, k = 4096;
    reblas_program silu =
        build_for_test(set_test_expression(make_gemm_program(REBLAS_R_32F, REBLAS_R_32F, NULL),
                                           REBLAS_EPILOGUE, "value / (1 + expf(-value))"));
    float *c = allocate_floats(DEVICE, n * n, NAN);
    run_gemm(silu, n, n, k, NULL, allocate_floats(DEVICE, n * k, 1.0F / 4096),
             allocate_floats(DEVICE, n * k, 1), NULL, c);
    ck_assert_float_eq_tol(read_float(c + n * n - 1), 0.7310586F, 2e-7F);
}
END_TEST

static const int64_t route_shapes[][2] = {{2, 2}, {40, 3}, {40, 301}};

/* The sum 256 + k - 1 is odd and has 9 or more significant bits, so bfloat16 would round it. */
START_TEST(epilogue_receives_the_unrounded_accumulator)
{
    enum { ONE = 0x3f80, TWO_FIFTY_SIX = 0x4380, MAX_ELEMENTS = 40 * 302 };
    static uint16_t a[MAX_ELEMENTS], b[MAX_ELEMENTS], c[MAX_ELEMENTS];
    const int64_t n = route_shapes[_i][0], k = route_shapes[_i][1] / 2 * 2;
    for (int i = 0; i < MAX_ELEMENTS; ++i) {
        a[i] = i < n ? TWO_FIFTY_SIX : ONE;
        b[i] = ONE;
    }
    run_gemm(
        build_for_test(set_test_expression(make_gemm_program(REBLAS_R_16BF, REBLAS_R_16BF, NULL),
                                           REBLAS_EPILOGUE, "fmodf(value, 2)")),
        n, n, k, NULL, a, b, NULL, c);
    ck_assert_int_eq(c[n * n - 1], ONE);
}
END_TEST

START_TEST(zero_alpha_or_beta_leaves_operands_unreferenced)
{
    const int64_t n = route_shapes[_i / 2][0], k = route_shapes[_i / 2][1];
    const enum memory kind = _i % 2;
    reblas_program negate = build_for_test(set_test_expression(
        make_gemm_program(REBLAS_R_64F, REBLAS_R_64F, NULL), REBLAS_EPILOGUE, "-value"));
    double *ones = allocate_doubles(DEVICE, n * k, 1), *c = allocate_doubles(DEVICE, n * n, NAN);
    run_gemm(negate, n, n, k, DOUBLES(kind, 1), ones, ones, DOUBLES(kind, 0), c);
    ck_assert_double_eq(read_double(c + 1), (double)-k);
    double *unreferenced = allocate_doubles(DEVICE, n * k, NAN);
    c = allocate_doubles(DEVICE, n * n, 5);
    run_gemm(negate, n, n, k, DOUBLES(kind, 0), unreferenced, unreferenced, DOUBLES(kind, 2), c);
    ck_assert_double_eq(read_double(c + 1), -10);
}
END_TEST

START_TEST(integer_gemv_is_exact)
{
    const int32_t a[] = {2, 4, 3, 5}, x[] = {16777217, 1};
    int32_t y[2];
    ASSERT_SUCCESS(reblas_program_gemv(
        NULL, build_for_test(make_gemm_program(REBLAS_R_32I, REBLAS_R_32I, NULL)), REBLAS_OP_N, 2,
        2, NULL, a, 2, 0, x, 1, 0, NULL, y, 1, 0, 1, 0, NULL));
    ck_assert(y[0] == 33554437 && y[1] == 67108873);
}
END_TEST

/* Computes shortest paths with their intermediate node, using a struct accumulator and the k
 * index. */
START_TEST(gemm_supports_struct_accumulators)
{
    enum { N = 50 };
    struct path {
        float length;
        int via_node;
    };
    static float a[N * N];
    static struct path c[N * N];
    const int n = _i ? N : 4;
    reblas_program shortest_paths = build_for_test(set_test_accumulator(
        make_program(
            REBLAS_PRODUCT,
            "struct path { float length; int via_node; };" DEVICE_FUNCTION
            "path f(long k, float x, float y) { return {x + y, (int)k}; }" DEVICE_FUNCTION
            "path combine(path a, path b) { return b.length < a.length ? b : a; }" DEVICE_FUNCTION
            "path identity() { return {1e30f, -1}; }",
            ARGUMENTS(INDEX, IN(REBLAS_R_32F), IN(REBLAS_R_32F), OUT(STRUCT_TYPE(struct path)))),
        STRUCT_TYPE(struct path)));
    for (int i = 0; i < n * n; ++i) {
        const int distance = i % n - i / n;
        a[i] = (float)(distance * distance);
    }
    run_gemm(shortest_paths, n, n, n, NULL, a, a, NULL, c);
    for (int i = 0; i < n * n; ++i)
        ck_assert_int_eq(c[i].via_node, (i % n + i / n) / 2);
}
END_TEST

/* The accumulators exceed one workspace, so the gemm runs in panels. The call is captured in a
 * graph. */
START_TEST(large_gemm_in_panels_can_be_captured)
{
    const int64_t n = 4300, k = 168;
    reblas_program program =
        build_for_test(set_test_expression(make_gemm_program(REBLAS_R_32F, REBLAS_R_32I, NULL),
                                           REBLAS_EPILOGUE, "value + row + 3 * column"));
    int32_t *c, *result = malloc(n * n * sizeof *c);
    OK(cudaMalloc((void **)&c, n * n * sizeof *c));
    float *a = allocate_floats(DEVICE, n * k, 2);
    cudaStream_t stream = create_test_stream();
    OK(reblas_context_set_stream(NULL, stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    run_gemm(program, n, n, k, NULL, a, a, NULL, c);
    cudaGraphExec_t executable = end_capture(stream);
    OK(reblas_context_set_stream(NULL, NULL));
    OK(cudaGraphLaunch(executable, stream));
    copy_to_host_memory(result, DEVICE, c, n * n * sizeof *c);
    int64_t mismatch_count = 0;
    for (int64_t i = 0; i < n * n; ++i)
        mismatch_count += result[i] != 4 * k + i % n + 3 * (i / n);
    ck_assert_int_eq(mismatch_count, 0);
    free(result);
    OK(cudaFree(c));
}
END_TEST

SUITE(ON_GPU_SHARED, REPEATED(min_plus_square_finds_two_edge_paths, 2),
      REPEATED(epilogue_is_applied_once_to_the_full_sum, 2),
      REPEATED(epilogue_receives_the_unrounded_accumulator, COUNT_OF(route_shapes)),
      REPEATED(zero_alpha_or_beta_leaves_operands_unreferenced, 2 * COUNT_OF(route_shapes)),
      TEST(integer_gemv_is_exact), REPEATED(gemm_supports_struct_accumulators, 2),
      TEST(large_gemm_in_panels_can_be_captured))
