/* Math modes, emulation, batch invariance and logging. Each test runs in a separate process. */
#include "numbers.h"
#include "runtime.h"
#include "suite.h"

#include <stdlib.h>

enum { ORDER = 128, ELEMENT_COUNT = ORDER * ORDER };

/* These constants are defined here because the CUDA 12 headers lack them. */
enum { EMULATE_SINGLE = 4, EMULATE_DOUBLE = 8, EAGER_STRATEGY = 2, COMPUTE_64F_EMULATED = 79 };

static bool has_double_emulation(void) { return REBLAS_CUDA_MAJOR >= 13; }

static void set_handle_option(int vendor_function, intptr_t value)
{
    cublasStatus_t (*set)(cublasHandle_t, intptr_t) = vendor_functions[vendor_function];
    OK(set(get_shared_handle(), value));
}

static void *create_random_matrix(cudaDataType_t type)
{
    static double storage[ELEMENT_COUNT];
    for (int i = 0; i < ELEMENT_COUNT; ++i)
        store_number(type, type == CUDA_R_64F ? (void *)&storage[i] : (float *)storage + i,
                     get_random_real());
    return allocate_copy(DEVICE, storage, sizeof storage);
}

START_TEST(emulated_dgemm_writes_its_mantissa_bit_count)
{
    enum { BY_MATH_MODE, BY_ENVIRONMENT_VARIABLE, BY_COMPUTE_TYPE };
    const double one = 1, zero = 0;
    int bit_counts[2];
    if (_i == BY_ENVIRONMENT_VARIABLE)
        setenv("CUBLAS_EMULATE_DOUBLE_PRECISION", "1", 1);
    cublasHandle_t handle = get_shared_handle();
    double *a = create_random_matrix(CUDA_R_64F), *c = allocate_doubles(DEVICE, ELEMENT_COUNT, 0);
    if (_i == BY_MATH_MODE)
        OK(cublasSetMathMode(handle, (cublasMath_t)EMULATE_DOUBLE));
    set_handle_option(VENDOR_cublasSetEmulationStrategy, EAGER_STRATEGY);
    for (int uses_cublas = 0; uses_cublas < 2; ++uses_cublas) {
        int *bit_count = allocate_copy(DEVICE, &(int){-2}, sizeof(int));
        set_handle_option(VENDOR_cublasSetFixedPointEmulationMantissaBitCountPointer,
                          (intptr_t)bit_count);
        OK(_i == BY_COMPUTE_TYPE
               ? LIBRARY_FUNCTION(uses_cublas, cublasGemmEx)(
                     handle, 0, 0, ORDER, ORDER, ORDER, &one, a, CUDA_R_64F, ORDER, a, CUDA_R_64F,
                     ORDER, &zero, c, CUDA_R_64F, ORDER, (cublasComputeType_t)COMPUTE_64F_EMULATED,
                     CUBLAS_GEMM_DEFAULT)
               : LIBRARY_FUNCTION(uses_cublas, cublasDgemm_v2)(
                     handle, 0, 0, ORDER, ORDER, ORDER, &one, a, ORDER, a, ORDER, &zero, c, ORDER));
        copy_to_host_memory(&bit_counts[uses_cublas], DEVICE, bit_count, sizeof(int));
    }
    ck_assert_int_gt(bit_counts[1], 0);
    ck_assert_int_eq(bit_counts[0], bit_counts[1]);
}
END_TEST

/* A built-in kernel accumulates in a different order or precision, so its result differs bitwise
 * from cuBLAS's. */
static bool is_sgemm_identical_to_cublas(void)
{
    static char results[2][ELEMENT_COUNT * sizeof(float)];
    const float one = 1, zero = 0, *a = create_random_matrix(CUDA_R_32F);
    float *c = allocate_floats(DEVICE, ELEMENT_COUNT, 0);
    for (int uses_cublas = 0; uses_cublas < 2; ++uses_cublas) {
        OK(LIBRARY_FUNCTION(uses_cublas, cublasSgemm_v2)(get_shared_handle(), 0, 0, ORDER, ORDER,
                                                         ORDER, &one, a, ORDER, a, ORDER, &zero, c,
                                                         ORDER));
        copy_to_host_memory(results[uses_cublas], DEVICE, c, sizeof *results);
    }
    return memcmp(results[0], results[1], sizeof *results) == 0;
}

START_TEST(math_mode_selects_the_arithmetic_of_cublas)
{
    static const struct {
        int mode;
        bool is_forwarded;
    } cases[] = {{CUBLAS_DEFAULT_MATH, false},
                 {EMULATE_DOUBLE, false},
                 {EMULATE_SINGLE, true},
                 {CUBLAS_PEDANTIC_MATH, true},
                 {CUBLAS_PEDANTIC_MATH | EMULATE_DOUBLE, true},
                 {CUBLAS_PEDANTIC_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, true}};
    for (int i = 0; i < COUNT_OF(cases); ++i) {
        OK(cublasSetMathMode(get_shared_handle(), cases[i].mode));
        ck_assert_msg(is_sgemm_identical_to_cublas() == cases[i].is_forwarded, "math mode %d",
                      cases[i].mode);
    }
}
END_TEST

START_TEST(variable_selects_the_arithmetic_of_cublas)
{
    const bool is_enabled = _i % 2;
    setenv(_i / 2 ? "CUBLAS_BATCH_INVARIANCE_FLAGS" : "CUBLAS_EMULATE_SINGLE_PRECISION",
           is_enabled ? "1" : "0", 1);
    ck_assert(is_sgemm_identical_to_cublas() == is_enabled);
}
END_TEST

static int logged_axpy_count;

static void count_axpy(const char *message)
{
    logged_axpy_count += !!strstr(message, "cublasDaxpy");
}

START_TEST(logger_receives_every_call)
{
    cublasHandle_t handle = get_shared_handle();
    double *x = DOUBLES(DEVICE, 1), *y = DOUBLES(DEVICE, 2);
    OK(cublasLoggerConfigure(1, 0, 0, NULL));
    OK(cublasSetLoggerCallback(count_axpy));
    OK(LIBRARY_FUNCTION(_i, cublasDaxpy_v2)(handle, 1, &(double){3}, x, 1, y, 1));
    ck_assert_double_eq(read_double(y), 5);
    ck_assert_int_eq(logged_axpy_count, 1);
}
END_TEST

SUITE(ON_GPU, REPEATED_IF(emulated_dgemm_writes_its_mantissa_bit_count, 3, has_double_emulation),
      TEST_IF(math_mode_selects_the_arithmetic_of_cublas, has_double_emulation),
      REPEATED(variable_selects_the_arithmetic_of_cublas, 4),
      REPEATED(logger_receives_every_call, 2))
