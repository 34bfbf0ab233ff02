/* Translates or rejects the attributes of cuBLASLt 11 and 12 that were removed in 13. */
#include "vendor/library.h"

#include <cublasLt.h>
#include <stdbool.h>
#include <string.h>

enum {
    PREFERENCE_MATH_MODE_MASK = 2,
    PREFERENCE_GAUSSIAN_MODE_MASK = 4,
    PREFERENCE_POINTER_MODE_MASK = 10,
    PREFERENCE_EPILOGUE_MASK = 11,
    PREFERENCE_SM_COUNT_TARGET = 13,
    CAPABILITY_MATH_MODE = 8,
    CAPABILITY_GAUSSIAN = 9,
    CAPABILITY_ATOMIC_SYNC = 20,
    DESCRIPTOR_FIRST_ATOMIC_COUNT = 27,
    DESCRIPTOR_FIRST_ATOMIC_POINTER = 29,
    DESCRIPTOR_LAST_ATOMIC_POINTER = 30,
};

#define TENSOR_CORE_FLAGS CUBLASLT_NUMERICAL_IMPL_FLAGS_TENSOR_OP_MASK
#define GAUSSIAN_FLAG CUBLASLT_NUMERICAL_IMPL_FLAGS_GAUSSIAN

/* Writes `value` as cuBLASLt's getters do: if `size` is 0, only `*written` is set. */
static cublasStatus_t write_attribute(uint64_t value, size_t bytes, void *buffer, size_t size,
                                      size_t *written)
{
    if (size == 0 ? !written : !buffer || size != bytes)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (size > 0)
        memcpy(buffer, &value, bytes);
    if (written)
        *written = bytes;
    return CUBLAS_STATUS_SUCCESS;
}

/* Returns the bits of the implementation mask that replace `attribute`, or 0. */
static uint64_t get_mask_bits(int attribute)
{
    if (attribute == PREFERENCE_MATH_MODE_MASK)
        return TENSOR_CORE_FLAGS;
    return attribute == PREFERENCE_GAUSSIAN_MODE_MASK ? GAUSSIAN_FLAG : 0;
}

/* These attributes only restricted the heuristic, which now reads the operation's descriptor. */
static bool is_removed_hint(int attribute)
{
    return attribute == PREFERENCE_POINTER_MODE_MASK || attribute == PREFERENCE_EPILOGUE_MASK ||
           attribute == PREFERENCE_SM_COUNT_TARGET;
}

static cublasStatus_t get_implementation_mask(cublasLtMatmulPreference_t preference, uint64_t *mask)
{
    size_t written;
    return VENDOR(cublasLtMatmulPreferenceGetAttribute)(preference, CUBLASLT_MATMUL_PREF_IMPL_MASK,
                                                        mask, sizeof *mask, &written);
}

cublasStatus_t override_cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                             int attribute, const void *buffer,
                                                             size_t size)
{
    TRY(vendor_require(LIBRARY_CUBLASLT));
    const uint64_t bits = get_mask_bits(attribute);
    if (!bits && !is_removed_hint(attribute))
        return VENDOR(cublasLtMatmulPreferenceSetAttribute)(preference, attribute, buffer, size);
    uint32_t allowed;
    uint64_t mask;
    if (!buffer || size != sizeof allowed)
        return CUBLAS_STATUS_INVALID_VALUE;
    memcpy(&allowed, buffer, size);
    TRY(get_implementation_mask(preference, &mask));
    mask = allowed & 1U ? mask | bits : mask & ~bits;
    return VENDOR(cublasLtMatmulPreferenceSetAttribute)(preference, CUBLASLT_MATMUL_PREF_IMPL_MASK,
                                                        &mask, sizeof mask);
}

cublasStatus_t override_cublasLtMatmulPreferenceGetAttribute(cublasLtMatmulPreference_t preference,
                                                             int attribute, void *buffer,
                                                             size_t size, size_t *written)
{
    TRY(vendor_require(LIBRARY_CUBLASLT));
    if (is_removed_hint(attribute))
        return CUBLAS_STATUS_NOT_SUPPORTED;
    const uint64_t bits = get_mask_bits(attribute);
    if (!bits)
        return VENDOR(cublasLtMatmulPreferenceGetAttribute)(preference, attribute, buffer, size,
                                                            written);
    uint64_t mask;
    TRY(get_implementation_mask(preference, &mask));
    return write_attribute((mask & bits) != 0, sizeof(uint32_t), buffer, size, written);
}

cublasStatus_t override_cublasLtMatmulAlgoCapGetAttribute(const cublasLtMatmulAlgo_t *algorithm,
                                                          int attribute, void *buffer, size_t size,
                                                          size_t *written)
{
    TRY(vendor_require(LIBRARY_CUBLASLT));
    __typeof__(&cublasLtMatmulAlgoCapGetAttribute) get_capability =
        VENDOR(cublasLtMatmulAlgoCapGetAttribute);
    if (attribute != CAPABILITY_MATH_MODE && attribute != CAPABILITY_GAUSSIAN &&
        attribute != CAPABILITY_ATOMIC_SYNC)
        return get_capability(algorithm, attribute, buffer, size, written);
    uint64_t flags;
    size_t flag_bytes;
    TRY(get_capability(algorithm, CUBLASLT_ALGO_CAP_NUMERICAL_IMPL_FLAGS, &flags, sizeof flags,
                       &flag_bytes));
    const bool is_capable = (attribute == CAPABILITY_MATH_MODE && (flags & TENSOR_CORE_FLAGS)) ||
                            (attribute == CAPABILITY_GAUSSIAN && (flags & GAUSSIAN_FLAG));
    return write_attribute(is_capable, sizeof(int32_t), buffer, size, written);
}

/* Returns the size of a removed atomic synchronization attribute, or 0 for any other. */
static size_t get_atomic_attribute_bytes(int attribute)
{
    if (attribute < DESCRIPTOR_FIRST_ATOMIC_COUNT || attribute > DESCRIPTOR_LAST_ATOMIC_POINTER)
        return 0;
    return attribute < DESCRIPTOR_FIRST_ATOMIC_POINTER ? sizeof(int32_t) : sizeof(void *);
}

cublasStatus_t override_cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t descriptor,
                                                       int attribute, const void *buffer,
                                                       size_t size)
{
    TRY(vendor_require(LIBRARY_CUBLASLT));
    const size_t bytes = get_atomic_attribute_bytes(attribute);
    if (!bytes)
        return VENDOR(cublasLtMatmulDescSetAttribute)(descriptor, attribute, buffer, size);
    if (!descriptor || !buffer || size != bytes)
        return CUBLAS_STATUS_INVALID_VALUE;
    const uint64_t disabled = 0;
    return memcmp(buffer, &disabled, size) == 0 ? CUBLAS_STATUS_SUCCESS
                                                : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t override_cublasLtMatmulDescGetAttribute(cublasLtMatmulDesc_t descriptor,
                                                       int attribute, void *buffer, size_t size,
                                                       size_t *written)
{
    TRY(vendor_require(LIBRARY_CUBLASLT));
    const size_t bytes = get_atomic_attribute_bytes(attribute);
    if (!bytes)
        return VENDOR(cublasLtMatmulDescGetAttribute)(descriptor, attribute, buffer, size, written);
    return descriptor ? write_attribute(0, bytes, buffer, size, written)
                      : CUBLAS_STATUS_INVALID_VALUE;
}
