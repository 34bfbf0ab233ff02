/* Benchmarks of gemm with user functions. */
#include "bench.h"
#include "programs.h"

#include <cublasLt.h>
#include <dlfcn.h>
#include <math.h>

#define F32 REBLAS_R_32F
#define BF16 REBLAS_R_16BF
#define LT(name) ((__typeof__(&(name)))dlsym(lt.library, #name))
#define BIAS (buffers[1] + BUFFER_BYTES / 2)

static struct {
    reblas_program gemm, map;
    reblas_type type;
    int64_t m, n, k;
    reblas_transpose transa;
    reblas_tensor bias, c;
} job;

static void run_cublas_gemm(const void *unused)
{
    static const double one[2] = {1}, zero[2];
    static const float single_one[2] = {1};
    const bool is_double = get_type_info(job.type)->real == CUDA_R_64F;
    (void)unused;
    REQUIRE(VENDOR(cublasGemmEx_64)(
        problem_handle, job.transa, CUBLAS_OP_N, job.m, job.n, job.k,
        is_double ? (const void *)one : single_one, buffers[0], job.type,
        job.transa ? job.k : job.m, buffers[1], job.type, job.k, zero, buffers[2], job.type, job.m,
        is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

DEFINE_TIMED(run_cublas_gemm_and_map, run_cublas_gemm(NULL),
             ASSERT_SUCCESS(RUN(NULL, job.map, job.c, job.bias, job.c)))
DEFINE_TIMED(run_fused_gemm, ASSERT_SUCCESS(reblas_program_gemm(
                                 NULL, job.gemm, job.transa, REBLAS_OP_N, job.m, job.n, job.k, NULL,
                                 buffers[0], job.transa ? job.k : job.m, 0, buffers[1], job.k, 0,
                                 NULL, buffers[2], job.m, 0, 1, job.bias != NULL, &job.bias)))

static void set_sizes(int64_t m, int64_t n, int64_t k)
{
    job.m = m;
    job.n = n;
    job.k = k;
    ASSERT_SUCCESS(reblas_tensor_destroy(job.bias) || reblas_tensor_destroy(job.c) ||
                   reblas_tensor_create(&job.bias, job.type, 2, (int64_t[]){m, 1}, NULL, BIAS) ||
                   reblas_tensor_create(&job.c, job.type, 2, (int64_t[]){m, n}, (int64_t[]){1, m},
                                        buffers[2]));
}

static void set_epilogue(reblas_type type, const char *expression)
{
    job.type = type;
    job.gemm =
        make_program(REBLAS_PRODUCT, NULL, ARGUMENTS(IN(type), IN(type), IN(type), OUT(type)));
    job.map = make_program(REBLAS_MAP, NULL, ARGUMENTS(IN(type), IN(type), OUT(type)));
    ASSERT_SUCCESS(
        reblas_program_set_expression(job.gemm, REBLAS_EPILOGUE, expression, "v, row, column, b") ||
        reblas_program_set_expression(job.map, REBLAS_TRANSFORM, expression, "v, b"));
    build_for_test(job.gemm);
    build_for_test(job.map);
}

static void time_epilogues(const int (*sizes)[3], int count)
{
    static const reblas_type types[] = {F32, REBLAS_R_64F, BF16, REBLAS_C_32F};
    for (int t = 0; t < COUNT_OF(types); ++t) {
        set_epilogue(types[t], type_is_complex(types[t]) ? "v * b" : "max(v + b, 0.0f)");
        for (const int(*size)[3] = sizes; size < sizes + count; ++size) {
            set_sizes((*size)[0], (*size)[1], (*size)[2]);
            const double elements = (double)(job.m * job.n + job.k * (job.m + job.n));
            section_add_row(time_against_baseline(run_cublas_gemm_and_map, run_fused_gemm, NULL),
                            fmax(roofline.launch_latency,
                                 elements * get_type_size(job.type) / roofline.copy_bandwidth),
                            "%s %ld x %ld x %ld", get_type_name(job.type).text, job.m, job.n,
                            job.k);
        }
    }
    section_end();
}

static struct {
    void *library;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t layout;
    cublasLtMatmulHeuristicResult_t heuristic;
} lt;

enum { LT_WORKSPACE_BYTES = 32 << 20 };

DEFINE_TIMED(run_lt_matmul,
             REQUIRE(LT(cublasLtMatmul)((cublasLtHandle_t)problem_handle, lt.operation, &(float){1},
                                        buffers[0], lt.layout, buffers[1], lt.layout, &(float){0},
                                        buffers[2], lt.layout, buffers[2], lt.layout,
                                        &lt.heuristic.algo, buffers[2] + BUFFER_BYTES / 2,
                                        LT_WORKSPACE_BYTES, NULL)))

static void time_gelu(int64_t n)
{
    const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_GELU_BIAS;
    const void *bias = BIAS;
    cublasLtMatmulPreference_t preference;
    set_sizes(n, n, n);
    REQUIRE(LT(cublasLtMatmulDescCreate)(&lt.operation, CUBLAS_COMPUTE_32F, CUDA_R_32F) ||
            LT(cublasLtMatmulDescSetAttribute)(lt.operation, CUBLASLT_MATMUL_DESC_EPILOGUE,
                                               &epilogue, sizeof epilogue) ||
            LT(cublasLtMatmulDescSetAttribute)(lt.operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                                               &bias, sizeof bias) ||
            LT(cublasLtMatrixLayoutCreate)(&lt.layout, CUDA_R_16BF, n, n, n) ||
            LT(cublasLtMatmulPreferenceCreate)(&preference) ||
            LT(cublasLtMatmulPreferenceSetAttribute)(
                preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                &(uint64_t){LT_WORKSPACE_BYTES}, sizeof(uint64_t)) ||
            LT(cublasLtMatmulAlgoGetHeuristic)((cublasLtHandle_t)problem_handle, lt.operation,
                                               lt.layout, lt.layout, lt.layout, lt.layout,
                                               preference, 1, &lt.heuristic, &(int){0}));
    section_add_row(time_against_baseline(run_lt_matmul, run_fused_gemm, NULL),
                    time_against_baseline(NULL, run_cublas_gemm, NULL).reblas, "n=%ld", n);
}

enum { PEAK_THREAD_COUNT = 1 << 22, PAIRS_PER_THREAD = 64 * 256 };

DEFINE_TIMED(run_add_min_kernel,
             ASSERT_SUCCESS(RUN_VECTORS(NULL, job.map, PEAK_THREAD_COUNT, buffers[0], buffers[2])))

/* Returns the peak rate of add-and-min pairs per microsecond, measured on registers only. */
static double measure_add_min_rate(void)
{
    job.map = build_for_test(make_program(
        REBLAS_MAP,
        DEVICE_FUNCTION
        "float f(float x) { float v[8] = {x, 2 * x, 3 * x, 4 * x, 5 * x, 6 * x, 7 * x, 8 * x};\n"
        "#pragma unroll 1\nfor (int round = 0; round < 256; ++round)\n"
        "#pragma unroll\nfor (int i = 0; i < 64; ++i) v[i % 8] = fminf(v[i % 8], v[(i + 1) % 8] + "
        "x);\n"
        "return v[0]; }",
        ARGUMENTS(IN(F32), OUT(F32))));
    return (double)PEAK_THREAD_COUNT * PAIRS_PER_THREAD /
           time_against_baseline(NULL, run_add_min_kernel, NULL).reblas;
}

static void time_min_plus(void)
{
    static const int sizes[][4] = {
        {4096, 4096, 4096, 0}, {4096, 4096, 4096, 1}, {3001, 3001, 3001, 0}, {1000, 1000, 1000, 0},
        {16384, 1, 16384, 0},  {16384, 1, 16384, 1},  {16001, 1, 15001, 0},  {16001, 1, 15001, 1}};
    const double rate = measure_add_min_rate();
    job.type = F32;
    job.gemm = make_program(REBLAS_PRODUCT, NULL, ARGUMENTS(IN(F32), IN(F32), OUT(F32)));
    set_test_expression(job.gemm, REBLAS_MULTIPLY, "x + y");
    set_test_expression(job.gemm, REBLAS_ADD, "fminf(a, b)");
    build_for_test(set_test_expression(job.gemm, REBLAS_IDENTITY, "INFINITY"));
    section_begin("Min-plus products of floats", "70% of the add-and-min rate at n = 4,096");
    for (int i = 0; i < COUNT_OF(sizes); ++i) {
        set_sizes(sizes[i][0], sizes[i][1], sizes[i][2]);
        ASSERT_SUCCESS(reblas_tensor_destroy(job.bias));
        job.bias = NULL;
        job.transa = sizes[i][3];
        const double elements = (double)(job.m * job.k);
        section_add_row(
            time_against_baseline(NULL, run_fused_gemm, NULL),
            fmax(elements * (double)job.n / rate, 4 * elements / roofline.copy_bandwidth),
            "%c %ld x %ld x %ld", "NT"[job.transa], job.m, job.n, job.k);
    }
    section_end();
}

DEFINE_PART(bench_user_gemm, "user-products")
{
    static const int small_k_sizes[][3] = {{8192, 8192, 4}, {8192, 8192, 16}, {8192, 8192, 32}};
    static const int other_sizes[][3] = {{8191, 8191, 21},  {8192, 8192, 64},   {4096, 4096, 128},
                                         {4096, 4096, 256}, {2001, 2001, 2001}, {500, 500, 100},
                                         {100, 100, 100},   {30, 30, 30},       {9001, 1, 9001},
                                         {20000, 4, 2000},  {24, 24, 200000}};
    REQUIRE(cublasSetPointerMode(problem_handle, CUBLAS_POINTER_MODE_HOST));
    section_begin("gemm with a bias and an activation, against cuBLAS and a map", "2x");
    time_epilogues(small_k_sizes, COUNT_OF(small_k_sizes));
    section_begin("The same in other shapes", "never slower");
    time_epilogues(other_sizes, COUNT_OF(other_sizes));
    section_begin("bfloat16 with a bias and GELU, against cuBLASLt; the roofline is a plain gemm",
                  "0.8x at n = 4,096");
    lt.library = dlopen("libcublasLt.so." EXPANDED_STRING_OF(REBLAS_CUDA_MAJOR), RTLD_NOW);
    set_epilogue(BF16, "0.5f * (v + b) * (1 + __tanhf(0.7978846f * (v + b) * (1 + 0.044715f * (v + "
                       "b) * (v + b))))");
    for (int64_t n = 2048; n <= 8192; n *= 2)
        time_gelu(n);
    section_end();
    time_min_plus();
}
