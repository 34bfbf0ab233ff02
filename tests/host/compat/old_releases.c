/* The overrides in the shims of old sonames: version queries and cuBLASLt's removed attributes. */
#include "shim_functions.h"

#include <cublasLt.h>
#include <cublas_v2.h>

#define CUDA_11_FUNCTION(name) SHIM_FUNCTION("11", name)

enum { MATH_MODE_MASK = 2, GAUSSIAN_MODE_MASK = 4, EPILOGUE_MASK = 11, ATOMIC_ROWS = 27 };

START_TEST(versions_match_the_soname)
{
    int major = 0, minor = 0, patch = 0;
    OK(SHIM_FUNCTION("10", cublasGetProperty)(MAJOR_VERSION, &major));
    OK(CUDA_11_FUNCTION(cublasLtGetProperty)(MINOR_VERSION, &minor));
    OK(SHIM_FUNCTION("12", cublasGetProperty)(PATCH_LEVEL, &patch));
    ck_assert_int_eq(major * 10000 + minor * 100 + patch, 101103);
    ck_assert_int_eq(SHIM_FUNCTION("10", cublasGetCudartVersion)(), 10020);
    ck_assert_int_eq(CUDA_11_FUNCTION(cublasLtGetVersion)(), 111103);
    ck_assert_int_eq(SHIM_FUNCTION("12", cublasLtGetVersion)(), 120903);
    ck_assert_int_eq(CUDA_11_FUNCTION(cublasGetProperty)(3, &major), CUBLAS_STATUS_INVALID_VALUE);
    OK(cublasGetProperty(MAJOR_VERSION, &major));
    ck_assert_int_eq(major, CUBLAS_VER_MAJOR);
    ck_assert_str_eq(CUDA_11_FUNCTION(cublasGetStatusName)(7), "CUBLAS_STATUS_INVALID_VALUE");
}
END_TEST

START_TEST(old_preferences_become_the_implementation_mask)
{
    cublasLtMatmulPreference_t preference;
    const uint32_t off = 0;
    uint32_t allowed = 0;
    uint64_t mask = 0;
    size_t written = 0;
    __typeof__(&cublasLtMatmulPreferenceSetAttribute) set_attribute =
        CUDA_11_FUNCTION(cublasLtMatmulPreferenceSetAttribute);
    __typeof__(&cublasLtMatmulPreferenceGetAttribute) get_attribute =
        CUDA_11_FUNCTION(cublasLtMatmulPreferenceGetAttribute);
    OK(CUDA_11_FUNCTION(cublasLtMatmulPreferenceCreate)(&preference));
    OK(set_attribute(preference, (int)MATH_MODE_MASK, &off, sizeof off));
    OK(set_attribute(preference, (int)EPILOGUE_MASK, &off, sizeof off));
    OK(get_attribute(preference, CUBLASLT_MATMUL_PREF_IMPL_MASK, &mask, sizeof mask, &written));
    ck_assert_uint_eq(~mask, CUBLASLT_NUMERICAL_IMPL_FLAGS_TENSOR_OP_MASK);
    OK(get_attribute(preference, (int)GAUSSIAN_MODE_MASK, &allowed, sizeof allowed, &written));
    ck_assert(allowed == 1 && written == sizeof allowed);
    OK(get_attribute(preference, (int)MATH_MODE_MASK, &allowed, sizeof allowed, &written));
    ck_assert_uint_eq(allowed, 0);
    ck_assert_int_eq(
        get_attribute(preference, (int)EPILOGUE_MASK, &allowed, sizeof allowed, &written),
        CUBLAS_STATUS_NOT_SUPPORTED);
    ck_assert_int_eq(set_attribute(preference, (int)MATH_MODE_MASK, &mask, sizeof mask),
                     CUBLAS_STATUS_INVALID_VALUE);
    OK(CUDA_11_FUNCTION(cublasLtMatmulPreferenceDestroy)(preference));
}
END_TEST

START_TEST(atomic_synchronization_can_only_be_off)
{
    cublasLtMatmulDesc_t descriptor;
    int32_t value = 0;
    size_t written = 0;
    __typeof__(&cublasLtMatmulDescSetAttribute) set_attribute =
        SHIM_FUNCTION("12", cublasLtMatmulDescSetAttribute);
    OK(SHIM_FUNCTION("12", cublasLtMatmulDescCreate)(&descriptor, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    OK(set_attribute(descriptor, (int)ATOMIC_ROWS, &value, sizeof value));
    value = CUBLAS_OP_T;
    ck_assert_int_eq(set_attribute(descriptor, (int)ATOMIC_ROWS, &value, sizeof value),
                     CUBLAS_STATUS_NOT_SUPPORTED);
    OK(set_attribute(descriptor, CUBLASLT_MATMUL_DESC_TRANSA, &value, sizeof value));
    OK(SHIM_FUNCTION("12", cublasLtMatmulDescGetAttribute)(descriptor, (int)ATOMIC_ROWS, &value,
                                                           sizeof value, &written));
    ck_assert_int_eq(value, 0);
}
END_TEST

/* cuBLASLt 11's descriptor is 23 64-bit words, and callers allocate it on the stack. */
START_TEST(old_descriptor_on_the_stack_is_not_overrun)
{
    enum { OLD_WORD_COUNT = 23, GUARD = 0x5a };
    uint64_t words[2 * OLD_WORD_COUNT], guard_words[OLD_WORD_COUNT];
    memset(words, GUARD, sizeof words);
    memset(guard_words, GUARD, sizeof guard_words);
    cublasLtMatmulDesc_t descriptor = (cublasLtMatmulDesc_t)words;
    OK(CUDA_11_FUNCTION(cublasLtMatmulDescInit_internal)(descriptor, sizeof guard_words,
                                                         CUBLAS_COMPUTE_32F, CUDA_R_32F));
    const uint64_t zero = 0;
    for (int attribute = 0; attribute <= CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE; ++attribute)
        for (size_t size = 1; size <= sizeof zero; size *= 2)
            CUDA_11_FUNCTION(cublasLtMatmulDescSetAttribute)(descriptor, attribute, &zero, size);
    ck_assert_mem_eq(words + OLD_WORD_COUNT, guard_words, sizeof guard_words);
}
END_TEST

START_TEST(private_lt_functions_return_not_supported)
{
    int (*function)(void) = get_shim_function("reblas/libcublasLt.so.12", "cublasLtCtxInit");
    ck_assert_int_eq(function(), CUBLAS_STATUS_NOT_SUPPORTED);
}
END_TEST

SUITE(ON_HOST, TEST(versions_match_the_soname),
      TEST(old_preferences_become_the_implementation_mask),
      TEST(atomic_synchronization_can_only_be_off),
      TEST(old_descriptor_on_the_stack_is_not_overrun),
      TEST(private_lt_functions_return_not_supported))
