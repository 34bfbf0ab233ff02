/* Benchmarks of user maps, reductions and loops. */
#include "bench.h"
#include "programs.h"

#include <dlfcn.h>
#include <limits.h>
#include <math.h>

#define F32 REBLAS_R_32F
#define F64 REBLAS_R_64F

static struct {
    reblas_program program;
    int count;
    reblas_tensor tensors[3];
    int64_t n;
} job;

static int (*cub_sum)(const void *, void *, long, void *, size_t);
static int (*cub_add)(const void *, const void *, void *, long);

DEFINE_TIMED(run_job, ASSERT_SUCCESS(reblas_program_run(NULL, job.program, job.count, job.tensors)))
DEFINE_TIMED(run_cub_sum,
             REQUIRE(cub_sum(buffers[0], buffers[2], job.n, buffers[2] + 256, 1 << 20)))
DEFINE_TIMED(run_cub_add, REQUIRE(cub_add(buffers[0], buffers[1], buffers[2], job.n)))

/* Each operand is a string with one letter per axis, in order of decreasing stride. */
static const struct tensor_layout {
    const char *operands[3]; /* two for a sum, three for x + y */
    int64_t extents[4];      /* for 4-byte elements; extents[0] is scaled for other sizes */
    int offset;
} contiguous[] = {{{"a", ""}, {400000000}, 0},
                  {{"a", ""}, {399999997}, 1},
                  {{"a", "a", "a"}, {400000000}, 0},
                  {{"a", "a", "a"}, {399999997}, 1}},
  strided[] = {
      {{"ab", "ba", "ab"}, {16384, 8192}, 0},
      {{"ba", "ba", "ab"}, {10001, 13007}, 0},
      {{"ab", "b", "ab"}, {16384, 8192}, 0},
      {{"ab", "a", "ab"}, {10001, 13007}, 0},
      {{"a", "b", "ab"}, {10001, 13007}, 0},
      {{"ab", "b", "ab"}, {40000000, 3}, 0},
      {{"ba", "b", "ab"}, {40000000, 3}, 0},
      {{"acdb", "b", "abcd"}, {160, 64, 112, 112}, 0},
      {{"dbca", "abcd", "abcd"}, {101, 103, 107, 109}, 0},
      {{"ab", "a"}, {16384, 8192}, 0},
      {{"ab", "b"}, {16384, 8192}, 0},
      {{"ab", "a"}, {10001, 13007}, 0},
      {{"ab", "b"}, {10001, 13007}, 0},
      {{"ab", "a"}, {40000000, 3}, 0},
      {{"ab", "b"}, {40000000, 3}, 0},
      {{"ab", "a"}, {3000000, 40}, 0},
      {{"ab", "b"}, {3000000, 40}, 0},
      {{"ba", "b"}, {20000000, 7}, 0},
      {{"ba", ""}, {10000, 13000}, 0},
      {{"abcd", "b"}, {160, 64, 112, 112}, 0},
      {{"abc", "ac"}, {501, 503, 509}, 0},
};

/* Creates job.tensors[operand_index], and returns its size in bytes. */
static double create_operand(const struct tensor_layout *layout, int operand_index,
                             reblas_type type)
{
    const int rank = (int)max_i64((int64_t)strlen(layout->operands[0]),
                                  layout->operands[2] ? (int64_t)strlen(layout->operands[2]) : 0);
    const char *letters = layout->operands[operand_index] ? layout->operands[operand_index] : "";
    int64_t extents[4] = {1, 1, 1, 1}, strides[4] = {0}, size = 1;
    for (int i = (int)strlen(letters) - 1; i >= 0; --i) {
        const int axis = letters[i] - 'a';
        extents[axis] =
            axis ? layout->extents[axis]
                 : layout->extents[0] * 4 / get_type_size(type) | (layout->extents[0] & 1);
        strides[axis] = size;
        size *= extents[axis];
    }
    job.n = operand_index == 0 ? size : job.n;
    ASSERT_SUCCESS(
        reblas_tensor_destroy(job.tensors[operand_index]) ||
        reblas_tensor_create(&job.tensors[operand_index], type, rank, extents, strides,
                             buffers[operand_index == job.count - 1 ? 2 : operand_index] +
                                 (ptrdiff_t)layout->offset * get_type_size(type)));
    return (double)size * get_type_size(type);
}

static void time_layouts(const struct tensor_layout *layouts, int count, bool has_cub_baseline)
{
    static const reblas_type types[] = {F32, F64, REBLAS_R_16F};
    for (const reblas_type *type = types; type < types + COUNT_OF(types); ++type) {
        reblas_program add = build_for_test(set_test_expression(
            make_program(REBLAS_MAP, NULL, ARGUMENTS(IN(*type), IN(*type), OUT(*type))),
            REBLAS_TRANSFORM, "x + y"));
        reblas_program sum =
            build_for_test(make_program(REBLAS_REDUCE, NULL, ARGUMENTS(IN(*type), OUT(*type))));
        for (const struct tensor_layout *layout = layouts; layout < layouts + count; ++layout) {
            const char *const *operands = layout->operands;
            job.program = operands[2] ? add : sum;
            job.count = operands[2] ? 3 : 2;
            double bytes = 0;
            for (int i = 0; i < job.count; ++i)
                bytes += create_operand(layout, i, *type);
            timed_function *baseline = !has_cub_baseline || *type != F32 || layout->offset ? NULL
                                       : operands[2] ? run_cub_add
                                                     : run_cub_sum;
            section_add_row(time_against_baseline(baseline, run_job, NULL),
                            bytes / roofline.copy_bandwidth, "%s %s%s%s -> %s, %ld x %ld",
                            get_type_name(*type).text + strlen("CUDA_R_"), operands[0],
                            operands[2] ? " + " : "", operands[2] ? operands[1] : "",
                            operands[job.count - 1], layout->extents[0], layout->extents[1]);
        }
    }
    section_end();
}

#define VECTOR(i) ((double *)buffers[(i) / 2] + (i) % 2 * (BUFFER_BYTES / 16))

static const double step = 1e-9;
static double norm;

DEFINE_TIMED(
    run_cublas_update,
    REQUIRE(VENDOR(cublasDaxpy_v2)(problem_handle, job.n, &step, VECTOR(0), 1, VECTOR(4), 1) ||
            VENDOR(cublasDaxpy_v2)(problem_handle, job.n, &step, VECTOR(1), 1, VECTOR(5), 1) ||
            VENDOR(cublasDdot_v2)(problem_handle, job.n, VECTOR(5), 1, VECTOR(5), 1, &norm)))
DEFINE_TIMED(run_fused_update,
             ASSERT_SUCCESS(RUN_VECTORS(NULL, job.program, job.n, &step, VECTOR(4), VECTOR(0),
                                        VECTOR(5), VECTOR(1), VECTOR(4), VECTOR(5), &norm)))

static void time_fused_update(void)
{
    static const int lengths[] = {100, 7001, 100003, 500000, 1000000, 50000000};
    const struct argument_spec in = IN(F64), out = OUT(F64);
    job.program =
        make_program(REBLAS_REDUCE, NULL, ARGUMENTS(PARAMETER(F64), in, in, in, in, out, out, out));
    ASSERT_SUCCESS(reblas_program_set_expression(job.program, REBLAS_TRANSFORM,
                                                 "x + a * p, r + a * q, (r + a * q) * (r + a * q)",
                                                 "a, x, p, r, q"));
    build_for_test(job.program);
    REQUIRE(cublasSetPointerMode(problem_handle, CUBLAS_POINTER_MODE_HOST));
    section_begin("The conjugate-gradient update and its norm, against three calls of cuBLAS",
                  "2x up to n = 10^6");
    for (int i = 0; i < COUNT_OF(lengths); ++i) {
        job.n = lengths[i];
        section_add_row(
            time_against_baseline(run_cublas_update, run_fused_update, NULL),
            fmax(roofline.round_trip_latency, 48.0 * lengths[i] / roofline.copy_bandwidth), "n=%d",
            lengths[i]);
    }
    section_end();
}

DEFINE_TIMED(run_loop, ASSERT_SUCCESS(reblas_loop_run(
                           NULL, job.program, argument,
                           LIST(const void *, &(int){(int)job.n}, buffers[0], buffers[2]),
                           (int64_t[]){1, BUFFER_BYTES / 8, BUFFER_BYTES / 8}, NULL)))

static void time_loops(void)
{
    static const char *const bodies[][2] = {
        {"copy", "v[i] = u[i]"},
        {"3-D stencil", "v[i] = u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n "
                        "* n] - 6 * u[i]"}};
    section_begin("Loops on device arrays", "85% of the copy bandwidth");
    for (int i = 0; i < 4; ++i) {
        const reblas_type type = i % 2 ? F32 : F64;
        job.program = make_program(REBLAS_LOOP, NULL,
                                   ARGUMENTS(INDEX, PARAMETER(REBLAS_R_32I), ARRAY(REBLAS_IN, type),
                                             ARRAY(REBLAS_OUT, type)));
        ASSERT_SUCCESS(reblas_program_set_expression(job.program, REBLAS_BODY, bodies[i / 2][1],
                                                     "i, n, u, v"));
        build_for_test(job.program);
        for (job.n = 512; job.n >= 501; job.n -= 11) {
            const int64_t plane = job.n * job.n, bounds[] = {plane, (job.n - 1) * plane, 1};
            section_add_row(time_against_baseline(NULL, run_loop, bounds),
                            2.0 * get_type_size(type) * (double)(bounds[1] - plane) /
                                roofline.copy_bandwidth,
                            "%s %s, %ld^3", get_type_name(type).text + strlen("CUDA_R_"),
                            bodies[i / 2][0], job.n);
        }
    }
    section_end();
}

DEFINE_TIMED(run_vectors, ASSERT_SUCCESS(RUN_VECTORS(NULL, job.program, 100, buffers[0], buffers[1],
                                                     buffers[2])))

static void time_launches(void)
{
    const struct argument_spec *arguments = ARGUMENTS(IN(F32), IN(F32), OUT(F32));
    section_begin("Running a built program on 100 elements, against an empty kernel launch",
                  "at most 1 us more");
    for (reblas_program_kind kind = REBLAS_MAP; kind <= REBLAS_REDUCE; ++kind) {
        const char *name = kind == REBLAS_MAP ? "map" : "reduction";
        job.program = build_for_test(
            set_test_expression(make_program(kind, NULL, arguments), REBLAS_TRANSFORM, "x * y"));
        job.count = 3;
        for (int i = 0; i < 3; ++i)
            create_operand(
                &(struct tensor_layout){{"ab", "ab", kind == REBLAS_MAP ? "ab" : ""}, {10, 10}, 0},
                i, F32);
        section_add_row(time_against_baseline(launch_empty_kernel, run_job, NULL),
                        roofline.launch_latency, "%s of tensors", name);
        section_add_row(time_against_baseline(launch_empty_kernel, run_vectors, NULL),
                        roofline.launch_latency, "%s of vectors", name);
    }
    section_end();
}

DEFINE_PART(bench_tensors, "tensors")
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/bench/libcub_baseline.so", get_build_directory());
    void *cub = dlopen(path, RTLD_NOW);
    if (cub) {
        cub_sum = dlsym(cub, "cub_sum");
        cub_add = dlsym(cub, "cub_add");
    }
    section_begin("Maps and sums of long contiguous vectors, against CUB",
                  "92% of the copy bandwidth");
    time_layouts(contiguous, COUNT_OF(contiguous), cub);
    section_begin("Transposed, broadcast and by axis; the letters are axes in memory",
                  "70% of the copy bandwidth");
    time_layouts(strided, COUNT_OF(strided), false);
    time_fused_update();
    time_loops();
    time_launches();
}
