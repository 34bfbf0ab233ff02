/* The native API's argument checks, contexts, types and scalar helpers, without a GPU. */
#include "numbers.h"
#include "suite.h"

#include <reblas.h>

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

static const double one = 1, zero = 0;

static int get_invalid_argument_position(void)
{
    int position = -1;
    OK(reblas_bad_argument(&position));
    return position;
}

START_TEST(invalid_argument_is_reported_and_nothing_is_written)
{
    double a[4] = {1, 2, 3, 4}, c[4] = {5, 5, 5, 5};
    ck_assert_int_eq(reblas_gemm(NULL, REBLAS_R_64F, 0, 0, 2, 2, 2, &one, a, 1, a, 2, &zero, c, 2),
                     REBLAS_INVALID_VALUE);
    ck_assert_str_eq(reblas_message(), "reblas_gemm: invalid argument 8: lda = 1, expected >= 2");
    ck_assert_int_eq(get_invalid_argument_position(), 8);
    ck_assert_int_eq(reblas_gemm(NULL, REBLAS_R_64F, 0, 3, 2, 2, 2, &one, a, 2, a, 2, &zero, c, 2),
                     REBLAS_INVALID_VALUE);
    ck_assert_int_eq(get_invalid_argument_position(), 2);
    ck_assert_int_eq(reblas_gemm(NULL, REBLAS_R_64F, 0, 0, 2, 2, 2, NULL, a, 2, a, 2, &zero, c, 2),
                     REBLAS_INVALID_VALUE);
    ASSERT_CONTAINS(reblas_message(), "alpha is a null pointer");
    ck_assert_int_eq(reblas_axpy(NULL, REBLAS_R_64F, 2, &one, NULL, 1, c, 1), REBLAS_INVALID_VALUE);
    ck_assert_int_eq(reblas_axpy(NULL, 99, 2, &one, a, 1, c, 1), REBLAS_INVALID_VALUE);
    ck_assert_int_eq(reblas_axpy(NULL, REBLAS_R_32I, 2, &one, a, 1, c, 1), REBLAS_NOT_SUPPORTED);
    ck_assert_int_eq(reblas_gemm_ex(NULL, 0, 0, 1, 1, 1, &one, a, REBLAS_R_64F, 1, a, REBLAS_R_64F,
                                    1, &zero, c, REBLAS_R_64F, 1, REBLAS_R_8I),
                     REBLAS_NOT_SUPPORTED);
    ck_assert_int_eq(reblas_gemm_ex(NULL, 0, 0, 1, 1, 1, &one, a, REBLAS_R_32F, 1, a, REBLAS_R_32F,
                                    1, &zero, c, REBLAS_R_32F, 1, 66),
                     REBLAS_NOT_SUPPORTED);
    ck_assert_double_eq(c[0] + c[1] + c[2] + c[3], 20);
    OK(reblas_gemm_ex(NULL, 0, 0, 1, 1, 1, &one, a + 1, REBLAS_R_64F, 1, a + 2, REBLAS_R_64F, 1,
                      &zero, c, REBLAS_R_64F, 1, REBLAS_R_64F));
    ck_assert_double_eq(c[0], 6);
    ck_assert_int_eq(get_invalid_argument_position(), 0);
}
END_TEST

static void *read_pointer_mode(void *mode)
{
    reblas_context_get_pointer_mode(NULL, mode);
    return (void *)(uintptr_t)*reblas_message();
}

START_TEST(each_thread_has_its_own_context_and_message)
{
    reblas_context context;
    reblas_pointer_mode mode = -1;
    void *stream = NULL, *first_character;
    int device = 0;
    pthread_t thread;
    OK(reblas_context_set_pointer_mode(NULL, REBLAS_POINTER_MODE_DEVICE));
    ck_assert_int_eq(reblas_context_set_pointer_mode(NULL, 2), REBLAS_INVALID_VALUE);
    OK(pthread_create(&thread, NULL, read_pointer_mode, &mode));
    OK(pthread_join(thread, &first_character));
    ck_assert(mode == REBLAS_POINTER_MODE_HOST && !first_character);
    OK(reblas_context_get_pointer_mode(NULL, &mode));
    ck_assert_int_eq(mode, REBLAS_POINTER_MODE_DEVICE);
    OK(reblas_context_create(&context));
    OK(reblas_context_synchronize(context));
    OK(reblas_context_set_stream(context, &mode));
    OK(reblas_context_get_stream(context, &stream));
    ck_assert_int_ne(reblas_context_set_device(context, 63), REBLAS_SUCCESS);
    OK(reblas_context_get_device(context, &device));
    ck_assert(stream == &mode && device == REBLAS_CURRENT_DEVICE);
    OK(reblas_context_destroy(context));
}
END_TEST

START_TEST(type_queries_return_size_name_and_real_type)
{
    int64_t bytes;
    const char *name;
    reblas_type real;
    OK(reblas_type_size(REBLAS_TYPE_OF(double complex), &bytes));
    OK(reblas_type_name(REBLAS_R_16BF, &name));
    OK(reblas_type_real(REBLAS_TYPE_OF(float complex), &real));
    ck_assert(bytes == 16 && real == REBLAS_R_32F);
    ck_assert_str_eq(name, "CUDA_R_16BF");
    ck_assert_int_eq(reblas_type_size(-1, &bytes), REBLAS_INVALID_VALUE);
    ck_assert_str_eq(reblas_status_name(REBLAS_ALLOC_FAILED), "CUBLAS_STATUS_ALLOC_FAILED");
}
END_TEST

START_TEST(scalars_of_any_type_are_read)
{
    double value, parts[2];
    for (unsigned code = 0; code < 2U << 16U; ++code) {
        const uint16_t bits = code;
        const cudaDataType_t type = code >> 16U ? CUDA_R_16F : CUDA_R_16BF;
        const double expected = (double)load_number(type, &bits);
        if (reblas_scalar_read(NULL, type, &bits, REBLAS_R_64F, &value) ||
            (value != expected && !(isnan(value) && isnan(expected))))
            ck_abort_msg("%#x of type %d is %g, expected %g", bits, type, value, expected);
    }
    OK(reblas_scalar_read(NULL, REBLAS_R_16I, &(short){-3}, REBLAS_R_64F, &value));
    ck_assert_double_eq(value, -3);
    OK(reblas_scalar_read(NULL, CUDA_R_8F_E4M3, &(uint8_t){0x7e}, REBLAS_R_64F, &value));
    ck_assert_double_eq(value, 448);
    OK(reblas_scalar_read(NULL, REBLAS_C_32F, (float[]){1, -2}, REBLAS_C_64F, parts));
    ck_assert(parts[0] == 1 && parts[1] == -2);
    ck_assert_int_eq(reblas_scalar_read(NULL, REBLAS_C_64F, parts, REBLAS_R_64F, &value),
                     REBLAS_NOT_SUPPORTED);
    OK(reblas_result_deliver(NULL, REBLAS_R_64F, &parts[1], &value));
    ck_assert_double_eq(value, -2);
    /* `one` is in read-only memory, so a copy onto itself would fault. */
    OK(reblas_result_deliver(NULL, REBLAS_R_64F, &one, (void *)&one));
}
END_TEST

START_TEST(unmapped_pointer_is_unknown)
{
    reblas_location location;
    char *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OK(reblas_pointer_location(page + 9, &location));
    ck_assert_int_eq(location, REBLAS_MEMORY_HOST);
    OK(munmap(page, 4096));
    OK(reblas_pointer_location(page + 9, &location));
    ck_assert_int_eq(location, REBLAS_MEMORY_UNKNOWN);
    OK(reblas_pointer_location(NULL, &location));
    ck_assert_int_eq(location, REBLAS_MEMORY_UNKNOWN);
}
END_TEST

START_TEST(large_host_call_runs_without_a_gpu)
{
    enum { N = 1200 };
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    static float a[N * N], c[N * N];
    for (int i = 0; i < N * N; ++i)
        a[i] = 1;
    OK(reblas_resident_declare(NULL, c, sizeof c, REBLAS_OUT));
    OK(reblas_gemm(NULL, REBLAS_R_32F, 0, 0, N, N, N, a, a, N, a, N, c, c, N));
    OK(reblas_resident_release(NULL, c));
    ck_assert(c[0] == N && c[N * N - 1] == N);
}
END_TEST

START_TEST(unsatisfiable_settings_return_an_error)
{
    double x = 1;
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    setenv(_i ? "REBLAS_CPU_BLAS" : "REBLAS_ROUTE", _i ? "/missing/libblas.so" : "gpu", 1);
    ck_assert_int_eq(reblas_axpy(NULL, REBLAS_R_64F, 1, &one, &one, 1, &x, 1),
                     REBLAS_NOT_INITIALIZED);
    ASSERT_CONTAINS(reblas_message(), _i ? "/missing/libblas.so" : "no usable GPU");
    ck_assert_double_eq(x, 1);
}
END_TEST

SUITE(ON_HOST, TEST(invalid_argument_is_reported_and_nothing_is_written),
      TEST(each_thread_has_its_own_context_and_message),
      TEST(type_queries_return_size_name_and_real_type), TEST(scalars_of_any_type_are_read),
      TEST(unmapped_pointer_is_unknown), TEST(large_host_call_runs_without_a_gpu),
      REPEATED(unsatisfiable_settings_return_an_error, 2))
