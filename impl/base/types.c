#include "base/types.h"

#include "arguments.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define REAL(suffix, size, kernel, user)                                                           \
    [CUDA_R_##suffix] = {"CUDA_R_" #suffix, size, CUDA_R_##suffix, kernel, user}
#define COMPLEX(suffix, size, kernel, user)                                                        \
    [CUDA_C_##suffix] = {"CUDA_C_" #suffix, size, CUDA_R_##suffix, kernel, user}
#define INTEGER(suffix, size, name)                                                                \
    REAL(suffix, size, name, name), COMPLEX(suffix, 2 * (size), NULL, NULL)

const struct type_info type_infos[TYPE_LIMIT] = {
    REAL(8F_E4M3, 1, "E4M3", "__nv_fp8_e4m3"),
    REAL(8F_E5M2, 1, "E5M2", "__nv_fp8_e5m2"),
    REAL(16F, 2, "Half", "__half"),
    REAL(16BF, 2, "BFloat16", "__nv_bfloat16"),
    REAL(32F, 4, "float", "float"),
    REAL(64F, 8, "double", "double"),
    COMPLEX(16F, 4, NULL, NULL),
    COMPLEX(16BF, 4, NULL, NULL),
    COMPLEX(32F, 8, "Complex<float>", "float2"),
    COMPLEX(64F, 16, "Complex<double>", "double2"),
    INTEGER(8I, 1, "signed char"),
    INTEGER(8U, 1, "unsigned char"),
    INTEGER(16I, 2, "short"),
    INTEGER(16U, 2, "unsigned short"),
    INTEGER(32I, 4, "int"),
    INTEGER(32U, 4, "unsigned"),
    INTEGER(64I, 8, "long long"),
    INTEGER(64U, 8, "unsigned long long"),
};

bool is_valid_struct(int64_t size, int64_t alignment)
{
    return size >= 1 && size <= MAX_STRUCT_BYTES && alignment >= 1 && alignment <= VECTOR_BYTES &&
           VECTOR_BYTES % alignment == 0 && size % alignment == 0;
}

cublasStatus_t make_struct_type(int64_t size, int64_t alignment, int *type)
{
    if (!is_valid_struct(size, alignment))
        return FAIL(size > MAX_STRUCT_BYTES ? CUBLAS_STATUS_NOT_SUPPORTED
                                            : CUBLAS_STATUS_INVALID_VALUE,
                    "invalid struct type: size = %lld, alignment = %lld, expected an alignment of "
                    "1, 2, 4, 8 "
                    "or 16 and a size from 1 to %d that is a multiple of it",
                    (long long)size, (long long)alignment, MAX_STRUCT_BYTES);
    *type = (int)(size << STRUCT_SIZE_SHIFT | alignment);
    return CUBLAS_STATUS_SUCCESS;
}

static struct type_text make_type_text(int type, const char *name)
{
    struct type_text result;
    if (name)
        snprintf(result.text, sizeof result.text, "%s", name);
    else
        snprintf(result.text, sizeof result.text, "struct{%d bytes, aligned to %d}",
                 get_type_size(type), get_type_alignment(type));
    return result;
}

struct type_text get_type_name(int type)
{
    return make_type_text(type, type_is_struct(type) ? NULL : type_infos[type].name);
}

struct type_text get_type_user_name(int type)
{
    return make_type_text(type, type_is_struct(type) ? NULL : type_infos[type].user_name);
}

struct type_text get_type_kernel_name(int type)
{
    if (!type_is_struct(type))
        return make_type_text(type, type_infos[type].kernel_name);
    struct type_text name;
    snprintf(name.text, sizeof name.text, "Struct<%d>", type);
    return name;
}

/* Decodes a floating-point format of at most 16 bits. Without infinities, only the largest
 * magnitude encodes NaN. */
static double decode_float(unsigned bits, unsigned exponent_bits, unsigned fraction_bits,
                           bool has_infinities)
{
    const unsigned max_exponent = (1U << exponent_bits) - 1, implicit_bit = 1U << fraction_bits;
    const unsigned exponent = bits >> fraction_bits & max_exponent,
                   fraction = bits & (implicit_bit - 1);
    const int scale = (exponent ? (int)exponent : 1) - (int)(max_exponent / 2 + fraction_bits);
    double magnitude = ldexp(exponent ? implicit_bit + fraction : fraction, scale);
    if (exponent == max_exponent && (has_infinities || fraction == implicit_bit - 1))
        magnitude = fraction ? NAN : INFINITY;
    return bits >> (exponent_bits + fraction_bits) ? -magnitude : magnitude;
}

static double widen_real(cudaDataType_t type, const void *value)
{
    union {
        float as_float;
        double as_double;
        uint64_t bits;
    } raw = {.bits = 0};
    memcpy(&raw, value, get_type_size(type));
    const unsigned unused_bits = 64 - 8 * get_type_size(type);
    switch (type) {
    case CUDA_R_32F:
        return raw.as_float;
    case CUDA_R_64F:
        return raw.as_double;
    case CUDA_R_16F:
        return decode_float(raw.bits, 5, 10, true);
    case CUDA_R_16BF:
        return decode_float(raw.bits, 8, 7, true);
    case CUDA_R_8F_E5M2:
        return decode_float(raw.bits, 5, 2, true);
    case CUDA_R_8F_E4M3:
        return decode_float(raw.bits, 4, 3, false);
    case CUDA_R_8I:
    case CUDA_R_16I:
    case CUDA_R_32I:
    case CUDA_R_64I:
        return (double)((int64_t)(raw.bits << unused_bits) >> unused_bits);
    default:
        return (double)raw.bits;
    }
}

void type_widen(cudaDataType_t type, const void *value, double parts[2])
{
    const cudaDataType_t real = type_infos[type].real;
    parts[0] = widen_real(real, value);
    parts[1] = real == type ? 0 : widen_real(real, (const char *)value + get_type_size(real));
}

bool type_value_is_zero(cudaDataType_t type, const void *value)
{
    double parts[2];
    type_widen(type, value, parts);
    return parts[0] == 0 && parts[1] == 0;
}

const void *get_constant_one(cudaDataType_t type)
{
    static const _Alignas(2 * sizeof(double)) double double_one[2] = {1};
    static const _Alignas(2 * sizeof(double)) float float_one[2] = {1};
    return type_infos[type].real == CUDA_R_64F ? (const void *)double_one : float_one;
}
