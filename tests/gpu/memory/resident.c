/* Resident regions. The tests modify the host copy without notifying reblas, to detect which copy a
 * call uses. */
#include "programs.h"
#include "runtime.h"
#include "shim_functions.h"

#include <reblas.h>
#include <stdlib.h>

enum { N = 1000, BYTES = N * sizeof(double) };

static const double one = 1, two = 2;

static double compute_asum(const double *x, int n)
{
    double sum = 0;
    OK(cublasDasum(get_shared_handle(), n, x, 1, &sum));
    return sum;
}

START_TEST(every_interface_uses_the_device_copy_which_is_downloaded_once)
{
    double *x = allocate_doubles(_i ? PINNED : HOST, N, 1);
    void (*thunked_scal)(const int *, const double *, double *, const int *) =
        get_shim_function("libreblas_thunking.so", "cublas_dscal_");
    OK(reblas_resident_declare(NULL, x, BYTES, REBLAS_IN_OUT));
    x[0] = 100;
    OK(cublasDscal(get_shared_handle(), 10, &two, x + 10, 1));
    OK(reblas_scal(NULL, REBLAS_R_64F, 10, &two, x + 10, 1));
    thunked_scal(&(int){10}, &two, x + 10, &(int){1});
    ck_assert(compute_asum(x, N) == N + 70 && x[10] == 1);
    OK(reblas_resident_to_host(NULL, x, BYTES));
    ck_assert(x[0] == 100 && x[10] == 8 && x[19] == 8 && x[20] == 1);
    x[10] = -1;
    OK(reblas_resident_release(NULL, x));
    ck_assert(x[10] == -1 && compute_asum(x, 1) == 100);
}
END_TEST

START_TEST(subrange_is_copied_in_both_directions)
{
    double *x = allocate_doubles(HOST, N, 1);
    OK(reblas_resident_declare(NULL, x, BYTES, REBLAS_IN_OUT));
    OK(cublasDscal(get_shared_handle(), N, &two, x, 1));
    OK(reblas_resident_to_host(NULL, x + 1, sizeof *x));
    ck_assert(x[0] == 1 && x[1] == 2 && x[2] == 1);
    x[N - 1] = 50;
    OK(reblas_resident_to_device(NULL, x + N - 1, sizeof *x));
    /* A scalar, a result and the operand of a copy may also be in the region. */
    OK(cublasDscal(get_shared_handle(), 1, x + N - 1, x + 5, 1));
    OK(cublasDasum(get_shared_handle(), 2, x + 5, 1, x + 7));
    double *outside_region = DOUBLES(DEVICE, 0);
    OK(cublasSetVector(1, sizeof *x, x + 7, 1, outside_region, 1));
    OK(cublasGetVector(1, sizeof *x, outside_region, 1, x + 8, 1));
    ck_assert_double_eq(read_double(outside_region), 102);
    OK(reblas_resident_release(NULL, x));
    ck_assert(x[0] == 2 && x[5] == 100 && x[7] == 102 && x[8] == 102 && x[N - 1] == 50);
}
END_TEST

START_TEST(copy_with_a_pitch_past_2_gib_uses_the_device_copy)
{
    enum { INCREMENT = (1 << 28) + 1 };
    double *x = calloc(INCREMENT + 1, sizeof *x), *pair = DOUBLES(DEVICE, 0, 0);
    x[INCREMENT] = 3;
    OK(reblas_resident_declare(NULL, x, (INCREMENT + 1) * sizeof *x, REBLAS_IN_OUT));
    OK(cublasDscal(get_shared_handle(), 1, &two, x + INCREMENT, 1));
    OK(cublasSetVector(2, sizeof *x, x, INCREMENT, pair, 1));
    OK(reblas_resident_discard(NULL, x));
    free(x);
    ck_assert_double_eq(read_double(pair + 1), 6);
}
END_TEST

START_TEST(output_region_preserves_unwritten_elements)
{
    double *x = allocate_doubles(HOST, N, 7), a = 3, b = 4;
    OK(reblas_resident_declare(NULL, x, BYTES, REBLAS_OUT));
    if (_i)
        OK(cublasDcopy(get_shared_handle(), N, allocate_doubles(DEVICE, N, 1), 1, x, 1));
    OK(cublasDrotg(get_shared_handle(), &a, &b, x, x + 9));
    OK(reblas_resident_release(NULL, x));
    ck_assert_double_eq_tol(x[0] + x[9] + a, 6.4, 1e-14);
    ck_assert(x[1] == (_i ? 1 : 7) && x[8] == x[1] && x[N - 1] == x[1]);
}
END_TEST

START_TEST(unit_triangle_of_order_one_may_start_a_region)
{
    double *a = allocate_doubles(HOST, N, 7), *x = DOUBLES(DEVICE, 3);
    OK(reblas_resident_declare(NULL, a, BYTES, REBLAS_IN));
    OK(cublasDtrsv(get_shared_handle(), CUBLAS_FILL_MODE_UPPER, 0, CUBLAS_DIAG_UNIT, 1, a, 1, x,
                   1));
    OK(reblas_resident_release(NULL, a));
    ck_assert_double_eq(read_double(x), 3);
}
END_TEST

START_TEST(graph_replay_and_batch_outputs_are_copied_back)
{
    double *x = allocate_doubles(HOST, N, 1), *blocks[] = {x + 500, x + 600};
    cudaStream_t stream = create_test_stream();
    cublasHandle_t handle = get_shared_handle();
    OK(reblas_resident_declare(NULL, x, BYTES, REBLAS_IN_OUT));
    OK(cublasDgemmBatched(handle, 0, 0, 1, 1, 1, &two, (const double *[]){&two, &one}, 1,
                          (const double *[]){x, x}, 1, &one, blocks, 1, 2));
    OK(cublasSetStream(handle, stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cublasDscal(handle, 1, &two, x, 1));
    cudaGraphExec_t executable = end_capture(stream);
    OK(cudaGraphLaunch(executable, stream));
    OK(reblas_resident_to_host(NULL, x, BYTES));
    OK(cudaGraphLaunch(executable, stream));
    OK(reblas_resident_release(NULL, x));
    ck_assert(x[0] == 4 && x[500] == 5 && x[600] == 3);
}
END_TEST

START_TEST(host_write_between_two_written_elements_is_kept)
{
    double *x = allocate_doubles(HOST, N, 1);
    OK(reblas_resident_declare(NULL, x, BYTES, REBLAS_IN_OUT));
    OK(cublasDscal(get_shared_handle(), 1, &two, x, 1));
    OK(cublasDscal(get_shared_handle(), 1, &two, x + N - 1, 1));
    x[N / 2] = 7;
    OK(reblas_resident_release(NULL, x));
    ck_assert(x[0] == 2 && x[N / 2] == 7 && x[N - 1] == 2);
}
END_TEST

enum { ORDER = 1200, ELEMENT_COUNT = ORDER * ORDER };
enum write_kind { STRIDED, SUBMATRIX, TRIANGLE, BATCH, COPY, TENSOR, CAPTURED, WRITE_KIND_COUNT };

/* Sets some elements of `c` to 2. On entry, every element must be 1. */
static void write_elements(enum write_kind kind, double *c)
{
    const double *ones = allocate_doubles(DEVICE, ORDER, 1);
    cublasHandle_t handle = get_shared_handle();
    if (kind == STRIDED) {
        OK(cublasDscal(handle, ELEMENT_COUNT / 3, &two, c + 1, 3));
    } else if (kind == SUBMATRIX) {
        OK(cublasDger(handle, 700, 900, &one, ones, 1, ones, 1, c + ORDER + 5, ORDER));
    } else if (kind == TRIANGLE) {
        OK(cublasDsyr(handle, CUBLAS_FILL_MODE_UPPER, ORDER, &one, ones, 1, c, ORDER));
    } else if (kind == BATCH) {
        OK(cublasDgemmStridedBatched(handle, 0, 0, 3, 2, 1, &one, ones, 3, 0, ones, 1, 0, &one,
                                     c + 1000, 5, -11, 50));
    } else if (kind == COPY) {
        OK(cublasGetMatrix(2, 3, sizeof *c, allocate_doubles(DEVICE, 6, 2), 2, c + 1, 7));
    } else if (kind == TENSOR) {
        reblas_tensor tensor;
        reblas_program program = build_for_test(set_test_expression(
            make_program(REBLAS_MAP, NULL, ARGUMENTS(IN(REBLAS_R_64F), OUT(REBLAS_R_64F))),
            REBLAS_TRANSFORM, "2 * x"));
        OK(reblas_tensor_create(&tensor, REBLAS_R_64F, 4, (int64_t[]){3, 4, 5, 6},
                                (int64_t[]){-1000, 200, 2, 20}, c + 5000));
        OK(RUN(NULL, program, tensor, tensor));
    } else {
        cudaStream_t stream = create_test_stream();
        OK(cublasSetStream(handle, stream));
        OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        OK(cublasDscal(handle, 100, &two, c, 5));
        OK(cudaGraphLaunch(end_capture(stream), stream));
    }
}

/* The same call on device memory determines which elements are written. */
START_TEST(only_written_elements_are_copied_back)
{
    static double expected[ELEMENT_COUNT];
    reset_arenas();
    double *reference = allocate_doubles(DEVICE, ELEMENT_COUNT, 1),
           *c = allocate_doubles(HOST, ELEMENT_COUNT, 1);
    write_elements(_i, reference);
    copy_to_host_memory(expected, DEVICE, reference, sizeof expected);
    OK(reblas_resident_declare(NULL, c, sizeof expected, REBLAS_IN_OUT));
    write_elements(_i, c);
    for (int i = 0; i < ELEMENT_COUNT; ++i)
        c[i] = 7;
    OK(reblas_resident_release(NULL, c));
    int mismatch_count = 0, written_count = 0;
    for (int i = 0; i < ELEMENT_COUNT; ++i) {
        written_count += expected[i] == 2;
        mismatch_count += c[i] != (expected[i] == 2 ? 2 : 7);
    }
    ck_assert_int_gt(written_count, 0);
    ck_assert_int_eq(mismatch_count, 0);
}
END_TEST

START_TEST(elements_that_were_copied_back_are_not_copied_again)
{
    double *x = allocate_doubles(HOST, N, 1);
    OK(reblas_resident_declare(NULL, x, BYTES, REBLAS_IN_OUT));
    OK(cublasDscal(get_shared_handle(), N, &two, x, 1));
    OK(reblas_resident_to_host(NULL, x + 10, sizeof *x));
    x[10] += 5;
    OK(reblas_resident_release(NULL, x));
    ck_assert(x[9] == 2 && x[10] == 7 && x[11] == 2);
}
END_TEST

START_TEST(each_of_many_regions_is_found)
{
    enum { REGION_COUNT = 2000, PERMUTATION_STRIDE = 977 };
    double *x = allocate_doubles(HOST, REGION_COUNT, 1);
    for (int i = 0; i < REGION_COUNT; ++i)
        OK(reblas_resident_declare(NULL, x + i * PERMUTATION_STRIDE % REGION_COUNT, sizeof *x,
                                   REBLAS_IN_OUT));
    for (int i = 1; i < REGION_COUNT; ++i)
        OK(reblas_axpy(NULL, REBLAS_R_64F, 1, &one, x + i - 1, 1, x + i, 1));
    for (int i = 0; i < REGION_COUNT; ++i) {
        OK(reblas_resident_release(NULL, x + i));
        ck_assert_double_eq(x[i], i + 1);
    }
}
END_TEST

START_TEST(invalid_use_is_rejected_and_preserves_data)
{
    double *x = allocate_doubles(HOST, N, 1), sum;
    reblas_location location;
    OK(reblas_resident_declare(NULL, x + 100, BYTES / 2, REBLAS_IN));
    OK(reblas_pointer_location(x + 200, &location));
    ck_assert_int_eq(location, REBLAS_MEMORY_RESIDENT);
    ck_assert_int_eq(reblas_resident_declare(NULL, x, BYTES, REBLAS_IN), REBLAS_INVALID_VALUE);
    ck_assert_int_eq(reblas_resident_declare(NULL, DOUBLES(DEVICE, 0), 8, REBLAS_IN),
                     REBLAS_INVALID_VALUE);
    ck_assert_int_eq(reblas_asum(NULL, REBLAS_R_64F, 101, x, 1, &sum), REBLAS_INVALID_VALUE);
    ck_assert_int_eq(reblas_asum(NULL, REBLAS_R_64F, 501, x + 100, 1, &sum), REBLAS_INVALID_VALUE);
    ck_assert_int_eq(reblas_scal(NULL, REBLAS_R_64F, 1, &two, x + 100, 1), REBLAS_INVALID_VALUE);
    ASSERT_CONTAINS(reblas_message(), "resident as an input");
    ck_assert_int_eq(reblas_asum(NULL, REBLAS_C_64F, 1, x + 101, 1, &sum), REBLAS_INVALID_VALUE);
    ck_assert_int_eq(reblas_resident_to_host(NULL, x, 8), REBLAS_INVALID_VALUE);
    ck_assert_int_eq(reblas_resident_release(NULL, x + 101), REBLAS_INVALID_VALUE);
    OK(reblas_resident_release(NULL, x + 100));
    ck_assert_double_eq(compute_asum(x, N), N);
}
END_TEST

SUITE(ON_GPU_SHARED, REPEATED(every_interface_uses_the_device_copy_which_is_downloaded_once, 2),
      TEST(subrange_is_copied_in_both_directions),
      REPEATED(output_region_preserves_unwritten_elements, 2),
      TEST(copy_with_a_pitch_past_2_gib_uses_the_device_copy),
      TEST(unit_triangle_of_order_one_may_start_a_region),
      TEST(graph_replay_and_batch_outputs_are_copied_back),
      TEST(host_write_between_two_written_elements_is_kept),
      REPEATED(only_written_elements_are_copied_back, WRITE_KIND_COUNT),
      TEST(elements_that_were_copied_back_are_not_copied_again),
      TEST(each_of_many_regions_is_found), TEST(invalid_use_is_rejected_and_preserves_data))
