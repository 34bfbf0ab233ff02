/* Runs user functions in the map and reduce templates. */
#include "programs.h"

#include "numbers.h"
#include "runtime.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static const int64_t lengths[] = {1, 777, 1300003};

START_TEST(map_supports_mixed_types_a_parameter_and_the_index)
{
    reblas_program program = build_for_test(
        make_program(REBLAS_MAP,
                     DEVICE_FUNCTION
                     "double f(short a, float b, long long i, double p) { return a * p + b + i; }",
                     ARGUMENTS(IN(REBLAS_R_16I), IN(REBLAS_R_32F), INDEX, PARAMETER(REBLAS_R_64F),
                               OUT(REBLAS_R_64F))));
    const int64_t n = lengths[_i];
    short *a = malloc((n + 1) * sizeof *a);
    double *result = malloc(n * sizeof *result);
    for (int64_t i = 0; i <= n; ++i)
        a[i] = (short)(i % 1001 - 500);
    /* The layouts are: aligned, unaligned, negative stride with a broadcast, and all on the
     * host. */
    for (int layout = 0; layout < 4; ++layout) {
        const enum memory kind = layout == 3 ? HOST : DEVICE;
        const int64_t stride = layout == 2 ? -1 : 1, first = layout == 2 ? n : layout % 3;
        reset_arenas();
        const short *a_copy = allocate_copy(kind, a, (n + 1) * sizeof *a);
        const float *b = layout == 2 ? FLOATS(kind, 0) : (float *)allocate_doubles(kind, n, 0);
        double *out = allocate_doubles(kind, n + 1, -1);
        OK(RUN(NULL, program, make_vector_tensor(REBLAS_R_16I, a_copy + first, n, stride),
               make_vector_tensor(REBLAS_R_32F, b, layout == 2 ? 1 : n, 1),
               make_scalar_tensor(REBLAS_R_64F, DOUBLES(layout % 2, 0.5)),
               make_vector_tensor(REBLAS_R_64F, out, n, 1)));
        copy_to_host_memory(result, kind, out, n * sizeof *result);
        int64_t mismatch_count = read_double(out + n) != -1;
        for (int64_t i = 0; i < n; ++i)
            mismatch_count += result[i] != a[first + i * stride] * 0.5 + (double)i;
        ck_assert_int_eq(mismatch_count, 0);
    }
    OK(reblas_program_destroy(program));
    free(a);
    free(result);
}
END_TEST

START_TEST(map_runs_in_place_and_in_a_graph_that_outlives_its_program)
{
    reblas_program program = build_for_test(make_program(
        REBLAS_MAP, DEVICE_FUNCTION "double2 f(double2 z) { return make_double2(-z.y, z.x); }",
        ARGUMENTS(IN(REBLAS_C_64F), OUT(REBLAS_C_64F))));
    double host[2] = {1, 2}, *device = DOUBLES(DEVICE, 1, 2);
    reblas_tensor tensor = make_vector_tensor(REBLAS_C_64F, host, 1, 1);
    OK(RUN(NULL, program, tensor, tensor));
    ck_assert(host[0] == -2 && host[1] == 1);
    OK(reblas_tensor_set_data(tensor, device + 1));
    ck_assert_int_eq(RUN(NULL, program, tensor, tensor), REBLAS_INVALID_VALUE);

    reblas_context context;
    cudaStream_t stream = create_test_stream();
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(reblas_context_create(&context));
    OK(reblas_context_set_device(context, 0));
    OK(reblas_context_set_stream(context, stream));
    OK(reblas_tensor_set_data(tensor, device));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(RUN(context, program, tensor, tensor));
    OK(cudaStreamEndCapture(stream, &graph));
    OK(reblas_program_destroy(program));
    OK(cudaGraphInstantiate(&executable, graph, 0));
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphLaunch(executable, stream));
    OK(reblas_context_synchronize(context));
    ck_assert(read_double(device) == -1 && read_double(device + 1) == -2);
}
END_TEST

START_TEST(reduction_applies_transform_and_finish)
{
    reblas_program program = make_program(
        REBLAS_REDUCE,
        DEVICE_FUNCTION
        "long long f(double x, double y, long long i) { return (x - y) * i; }" DEVICE_FUNCTION
        "long long combine(long long a, long long b) { return a + b; }" DEVICE_FUNCTION
        "long long identity() { return 0; }" DEVICE_FUNCTION
        "long long negate(long long a) { return -a; }",
        ARGUMENTS(IN(REBLAS_R_64F), IN(REBLAS_R_64F), INDEX, OUT(REBLAS_R_64I)));
    OK(reblas_program_set_function(program, REBLAS_FINISH, "negate"));
    build_for_test(program);
    const int64_t n = lengths[_i];
    for (enum memory kind = HOST; kind <= DEVICE; ++kind) {
        reset_arenas();
        int64_t *result = (int64_t *)DOUBLES(kind, 1), total;
        OK(RUN(NULL, program, make_vector_tensor(REBLAS_R_64F, allocate_doubles(kind, n, 5), n, 1),
               make_vector_tensor(REBLAS_R_64F, allocate_doubles(DEVICE, n + 1, 3) + 1, n, 1),
               make_scalar_tensor(REBLAS_R_64I, result)));
        copy_to_host_memory(&total, kind, result, sizeof total);
        ck_assert_int_eq(total, -n * (n - 1));
    }
}
END_TEST

START_TEST(int8_reduction_writes_one_byte_and_uses_its_identity)
{
    reblas_program program = build_for_test(make_program(
        REBLAS_REDUCE,
        DEVICE_FUNCTION "char combine(char a, char b) { return a > b ? a : b; }" DEVICE_FUNCTION
                        "char identity() { return -128; }",
        ARGUMENTS(IN(REBLAS_R_8I), OUT(REBLAS_R_8I))));
    static signed char values[100001];
    signed char result[2] = {0, 55};
    memset(values, -9, sizeof values);
    values[77777] = -2;
    OK(RUN(NULL, program, make_vector_tensor(REBLAS_R_8I, values, sizeof values, 1),
           make_scalar_tensor(REBLAS_R_8I, result)));
    ck_assert(result[0] == -2 && result[1] == 55);
    OK(RUN(NULL, program, make_vector_tensor(REBLAS_R_8I, NULL, 0, 1),
           make_scalar_tensor(REBLAS_R_8I, result)));
    ck_assert_int_eq(result[0], -128);
}
END_TEST

START_TEST(struct_reduction_returns_maximum_and_index)
{
    struct peak {
        float value;
        int64_t index;
    } peak;
    reblas_program program = build_for_test(
        make_program(REBLAS_REDUCE,
                     "struct peak { float value; long index; };" DEVICE_FUNCTION
                     "peak f(float x, long i) { return {x, i}; }" DEVICE_FUNCTION
                     "peak combine(const peak &a, const peak &b) { return b.value > a.value ? b "
                     ": a; }" DEVICE_FUNCTION "peak identity() { return {-1e38f, -1}; }",
                     ARGUMENTS(IN(REBLAS_R_32F), INDEX, OUT(STRUCT_TYPE(struct peak)))));
    ASSERT_SUCCESS(RUN_VECTORS(NULL, program, 4, FLOATS(DEVICE, -5, -2, -2, -9), &peak));
    ck_assert(peak.value == -2 && peak.index == 1);
    ASSERT_SUCCESS(RUN_VECTORS(NULL, program, 0, NULL, &peak));
    ck_assert(peak.value == -1e38F && peak.index == -1);
}
END_TEST

START_TEST(maximum_size_struct_works_as_parameter_and_accumulator)
{
    enum { BIN_COUNT = 32, N = 200000 };
    struct bins {
        double values[BIN_COUNT];
    } weights, totals;
    const reblas_type bins = STRUCT_TYPE(struct bins);
    reblas_program histogram = build_for_test(make_program(
        REBLAS_REDUCE,
        "struct bins { double values[32]; };" DEVICE_FUNCTION
        "bins f(double x, long i, bins w) { bins r = {}; r.values[i % 32] = x * w.values[i "
        "% 32]; return r; }" DEVICE_FUNCTION
        "bins combine(bins a, bins b) { for (int i = 0; i < 32; ++i) a.values[i] += "
        "b.values[i]; return a; }" DEVICE_FUNCTION "bins identity() { return {}; }",
        ARGUMENTS(IN(REBLAS_R_64F), INDEX, PARAMETER(bins), OUT(bins))));
    for (int i = 0; i < BIN_COUNT; ++i)
        weights.values[i] = i;
    for (enum memory kind = HOST; kind <= DEVICE; ++kind) {
        void *result = allocate_copy(kind, &weights, sizeof weights);
        ASSERT_SUCCESS(RUN_VECTORS(NULL, histogram, N, allocate_doubles(DEVICE, N, 2),
                                   allocate_copy(kind, &weights, sizeof weights), result));
        copy_to_host_memory(&totals, kind, result, sizeof totals);
        for (int i = 0; i < BIN_COUNT; ++i)
            ck_assert_double_eq(totals.values[i], 2.0 * i * N / BIN_COUNT);
    }
}
END_TEST

START_TEST(structs_are_transposed)
{
    enum { ROWS = 70, COLUMNS = 45 };
    static struct point {
        float x, y, z;
    } in[ROWS][COLUMNS], out[COLUMNS][ROWS];
    const reblas_type point = STRUCT_TYPE(struct point);
    const int64_t extents[] = {ROWS, COLUMNS};
    reblas_tensor input, output;
    for (int i = 0; i < ROWS * COLUMNS; ++i)
        in[i / COLUMNS][i % COLUMNS] = (struct point){(float)i, 1, 2};
    OK(reblas_tensor_create(&input, point, 2, extents, NULL, in));
    OK(reblas_tensor_create(&output, point, 2, extents, (int64_t[]){1, ROWS}, out));
    reblas_program rotate_components = build_for_test(
        make_program(REBLAS_MAP, DEVICE_FUNCTION "float3 f(float3 p) { return {p.y, p.z, p.x}; }",
                     ARGUMENTS(IN(point), OUT(point))));
    ASSERT_SUCCESS(RUN(NULL, rotate_components, input, output));
    for (int i = 0; i < ROWS * COLUMNS; ++i)
        ck_assert(out[i % COLUMNS][i / COLUMNS].z == i && out[i % COLUMNS][i / COLUMNS].y == 2);
}
END_TEST

START_TEST(reduction_create_returns_a_runnable_program)
{
    reblas_program distance;
    double result;
    ASSERT_SUCCESS(reblas_reduction_create(&distance, 2, REBLAS_R_32F, REBLAS_R_64F,
                                           "(x - y) * (x - y)", NULL, NULL));
    ASSERT_SUCCESS(
        RUN_VECTORS(NULL, distance, 2, FLOATS(HOST, 1, 2), FLOATS(DEVICE, 4, 6), &result));
    OK(reblas_program_destroy(distance));
    ck_assert_double_eq(result, 25);
}
END_TEST

START_TEST(conjugate_gradient_update_fuses_map_and_reduction)
{
    const int64_t n = lengths[_i] / 2 + 1;
    const struct argument_spec in = IN(REBLAS_R_64F), out = OUT(REBLAS_R_64F);
    reblas_program update = make_program(
        REBLAS_REDUCE, NULL, ARGUMENTS(PARAMETER(REBLAS_R_64F), in, in, in, in, out, out, out));
    ASSERT_SUCCESS(reblas_program_set_expression(update, REBLAS_TRANSFORM,
                                                 "x + a * p, r - a * q, (r - a * q) * (r - a * q)",
                                                 "a, x, p, r, q"));
    reset_arenas();
    double *x = allocate_doubles(HOST, n, 1), *r = allocate_doubles(DEVICE, n, 10), norm;
    ASSERT_SUCCESS(RUN_VECTORS(NULL, build_for_test(update), n, DOUBLES(DEVICE, 2), x,
                               allocate_doubles(DEVICE, n, 3), r, allocate_doubles(DEVICE, n, 4), x,
                               r, &norm));
    ck_assert(x[n - 1] == 7 && read_double(r + n - 1) == 2 && norm == 4.0 * (double)n);
}
END_TEST

START_TEST(tensors_may_have_more_than_2_to_the_31_elements)
{
    const int64_t dimension = 46400, extents[] = {dimension, dimension};
    char *memory;
    int64_t total = 0;
    reblas_tensor by_rows, by_columns;
    OK(cudaMalloc((void **)&memory, dimension * dimension));
    OK(reblas_tensor_create(&by_rows, REBLAS_R_8I, 2, extents, NULL, memory));
    OK(reblas_tensor_create(&by_columns, REBLAS_R_8I, 2, extents, (int64_t[]){1, dimension},
                            memory));
    ASSERT_SUCCESS(RUN(NULL,
                       build_for_test(set_test_expression(
                           make_program(REBLAS_MAP, NULL, ARGUMENTS(INDEX, OUT(REBLAS_R_8I))),
                           REBLAS_TRANSFORM, "i / 46400 % 4")),
                       by_columns));
    reblas_program count = build_for_test(set_test_expression(
        make_program(REBLAS_REDUCE, NULL, ARGUMENTS(IN(REBLAS_R_8I), INDEX, OUT(REBLAS_R_64I))),
        REBLAS_TRANSFORM, "x == i % 4"));
    ASSERT_SUCCESS(RUN(NULL, count, by_rows, make_scalar_tensor(REBLAS_R_64I, &total)));
    ck_assert_int_eq(total, dimension * dimension);
    OK(cudaFree(memory));
}
END_TEST

enum { THREAD_COUNT = 6, COLUMN_COUNT = 24, ROW_COUNT = 9000 };

struct column_sum_job {
    reblas_program program;
    const double *matrix;
    double *sums;
    int stride;
    bool uses_graph;
};

static void *sum_columns(void *pointer)
{
    const struct column_sum_job *job = pointer;
    reblas_tensor matrix, sums;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    bool failed =
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) ||
        reblas_context_set_stream(NULL, stream) ||
        reblas_tensor_create(&matrix, REBLAS_R_64F, 2, (int64_t[]){ROW_COUNT, COLUMN_COUNT},
                             (int64_t[]){job->stride, job->stride == 1 ? ROW_COUNT : 1},
                             job->matrix) ||
        reblas_tensor_create(&sums, REBLAS_R_64F, 1, (int64_t[]){COLUMN_COUNT}, NULL, job->sums);
    if (!failed && job->uses_graph)
        failed = cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal) ||
                 RUN(NULL, job->program, matrix, sums) || cudaStreamEndCapture(stream, &graph) ||
                 cudaGraphInstantiate(&executable, graph, 0);
    for (int i = 0; i < 200 && !failed; ++i)
        failed = job->uses_graph ? (int)cudaGraphLaunch(executable, stream)
                                 : RUN(NULL, job->program, matrix, sums);
    return failed || reblas_context_synchronize(NULL) ? pointer : NULL;
}

/* Each thread links a kernel on first use, and needs a workspace between the two reduction
 * stages. */
START_TEST(threads_and_graphs_share_a_program)
{
    reblas_program sum = build_for_test(
        make_program(REBLAS_REDUCE, NULL, ARGUMENTS(IN(REBLAS_R_64F), OUT(REBLAS_R_64F))));
    struct column_sum_job jobs[THREAD_COUNT];
    pthread_t threads[THREAD_COUNT];
    reset_arenas();
    for (int i = 0; i < THREAD_COUNT; ++i)
        jobs[i] = (struct column_sum_job){
            sum, allocate_doubles(DEVICE, (int64_t)COLUMN_COUNT * ROW_COUNT, i),
            allocate_doubles(DEVICE, COLUMN_COUNT, -1), i % 2 ? 1 : COLUMN_COUNT, i % 3 == 0};
    for (int i = 0; i < THREAD_COUNT; ++i)
        OK(pthread_create(&threads[i], NULL, sum_columns, &jobs[i]));
    void *failed[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; ++i)
        OK(pthread_join(threads[i], &failed[i]));
    for (int i = 0; i < THREAD_COUNT; ++i) {
        ck_assert_ptr_null(failed[i]);
        ck_assert_double_eq(read_double(jobs[i].sums + COLUMN_COUNT - 1), (double)i * ROW_COUNT);
    }
}
END_TEST

START_TEST(reduction_over_an_empty_axis_returns_the_identity)
{
    double *results = allocate_doubles(HOST, 3, 0);
    reblas_program maximum;
    reblas_tensor empty;
    ASSERT_SUCCESS(reblas_reduction_create(&maximum, 1, REBLAS_R_64F, REBLAS_R_64F, NULL,
                                           "max(a, b)", "-INFINITY"));
    OK(reblas_tensor_create(&empty, REBLAS_R_64F, 2, (int64_t[]){0, 3}, NULL, NULL));
    ASSERT_SUCCESS(RUN(NULL, maximum, empty, make_vector_tensor(REBLAS_R_64F, results, 3, 1)));
    ck_assert(results[0] == -INFINITY && results[2] == -INFINITY);
}
END_TEST

/* The expressions use reblas's conversions. The user function uses the CUDA toolkit's types, and
 * gives the expected values. */
START_TEST(narrow_float_conversions_match_the_toolkit)
{
    enum { N = 4096 };
    static const struct {
        reblas_type type;
        const char *name, *portable_expression;
    } types[] = {{REBLAS_R_16F, "__half", NULL},
                 {REBLAS_R_16BF, "__nv_bfloat16", NULL},
                 {REBLAS_R_8F_E4M3, "__nv_fp8_e4m3", "decode_e4m3(encode_float8<3>(x))"},
                 {REBLAS_R_8F_E5M2, "__nv_fp8_e5m2",
                  "widen(__builtin_bit_cast(E5M2, encode_float8<2>(x)))"}};
    static float values[N], actual[N], expected[N];
    static uint16_t narrow[2][N];
    const reblas_type type = types[_i].type;
    char source[512];
    seed_random(_i);
    for (int i = 0; i < N; ++i)
        values[i] = ldexpf((float)get_random_between(-4096, 4096), (int)get_random_between(-32, 6));
    values[0] = INFINITY;
    snprintf(source, sizeof source,
             "#include <cuda_fp8.h>\n" DEVICE_FUNCTION
             "float f(float x, %s *to) { *to = (%s)x; return (float)*to; }",
             types[_i].name, types[_i].name);
    const struct argument_spec in = IN(REBLAS_R_32F), out = OUT(REBLAS_R_32F);
    ASSERT_SUCCESS(RUN_VECTORS(
        NULL, build_for_test(make_program(REBLAS_MAP, source, ARGUMENTS(in, OUT(type), out))), N,
        values, narrow[0], expected));
    ASSERT_SUCCESS(RUN_VECTORS(
        NULL,
        build_for_test(set_test_expression(make_program(REBLAS_MAP, NULL, ARGUMENTS(in, OUT(type))),
                                           REBLAS_TRANSFORM, "x")),
        N, values, narrow[1]));
    ASSERT_SUCCESS(RUN_VECTORS(
        NULL,
        build_for_test(set_test_expression(make_program(REBLAS_MAP, NULL, ARGUMENTS(IN(type), out)),
                                           REBLAS_TRANSFORM, "x")),
        N, narrow[1], actual));
    ck_assert_mem_eq(actual, expected, sizeof actual);
    if (!types[_i].portable_expression)
        return;
    ASSERT_SUCCESS(RUN_VECTORS(
        NULL,
        build_for_test(set_test_expression(make_program(REBLAS_MAP, NULL, ARGUMENTS(in, out)),
                                           REBLAS_TRANSFORM, types[_i].portable_expression)),
        N, values, actual));
    ck_assert_mem_eq(actual, expected, sizeof actual);
}
END_TEST

SUITE(ON_GPU_SHARED,
      REPEATED(map_supports_mixed_types_a_parameter_and_the_index, COUNT_OF(lengths)),
      TEST(map_runs_in_place_and_in_a_graph_that_outlives_its_program),
      REPEATED(reduction_applies_transform_and_finish, COUNT_OF(lengths)),
      TEST(int8_reduction_writes_one_byte_and_uses_its_identity),
      TEST(struct_reduction_returns_maximum_and_index),
      TEST(maximum_size_struct_works_as_parameter_and_accumulator), TEST(structs_are_transposed),
      TEST(reduction_create_returns_a_runnable_program),
      REPEATED(conjugate_gradient_update_fuses_map_and_reduction, COUNT_OF(lengths)),
      TEST(tensors_may_have_more_than_2_to_the_31_elements),
      TEST(threads_and_graphs_share_a_program),
      TEST(reduction_over_an_empty_axis_returns_the_identity),
      REPEATED(narrow_float_conversions_match_the_toolkit, 4))
