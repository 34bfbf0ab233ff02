#include "numbers.h"

#include <float.h>
#include <math.h>
#include <string.h>

static uint64_t state;

void seed_random(uint64_t seed) { state = seed; }

/* SplitMix64. */
static uint64_t generate_random_bits(void)
{
    uint64_t bits = state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27U) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31U;
}

int64_t get_random_between(int64_t first, int64_t last)
{
    return first + (int64_t)(generate_random_bits() % (uint64_t)(last - first + 1));
}

bool random_one_in(int denominator) { return get_random_between(1, denominator) == 1; }
double get_random_real(void) { return (double)(generate_random_bits() >> 11U) * 0x1p-52 - 1; }

/* Both 16-bit types are floats with a truncated mantissa, after rebiasing the exponent of half. */
static float decode_float16(uint16_t bits, bool is_half)
{
    uint32_t float_bits = is_half ? (bits & 0x7fffU) << 13U : (bits & 0x7fffU) << 16U;
    if (is_half && (bits & 0x7c00U) == 0x7c00U)
        float_bits |= 0x7f800000U;
    float magnitude;
    memcpy(&magnitude, &float_bits, sizeof magnitude);
    magnitude *= is_half ? 0x1p112F : 1;
    return bits >> 15U ? -magnitude : magnitude;
}

static uint16_t encode_float16(float value, bool is_half)
{
    const float magnitude = fabsf(value) * (is_half ? 0x1p-112F : 1);
    const unsigned dropped_bits = is_half ? 13 : 16, infinity = is_half ? 0x7c00 : 0x7f80;
    uint32_t float_bits;
    memcpy(&float_bits, &magnitude, sizeof float_bits);
    const uint32_t rounded =
        (float_bits + (1U << (dropped_bits - 1)) - 1 + (float_bits >> dropped_bits & 1U)) >>
        dropped_bits;
    const unsigned bits = isnan(value) ? 0x7fff : rounded < infinity ? rounded : infinity;
    return (signbit(value) ? 0x8000U : 0) | bits;
}

number load_number(cudaDataType_t type, const void *element)
{
    const int8_t *bytes = element;
    switch (type) {
    case CUDA_R_16F:
    case CUDA_R_16BF:
        return decode_float16(*(const uint16_t *)element, type == CUDA_R_16F);
    case CUDA_R_32F:
        return *(const float *)element;
    case CUDA_R_64F:
        return *(const double *)element;
    case CUDA_C_32F:
        return *(const float complex *)element;
    case CUDA_C_64F:
        return *(const double complex *)element;
    case CUDA_R_8I:
        return bytes[0];
    case CUDA_C_8I:
        return bytes[0] + bytes[1] * I;
    case CUDA_R_8U:
        return *(const uint8_t *)element;
    case CUDA_R_16I:
        return *(const int16_t *)element;
    case CUDA_R_16U:
        return *(const uint16_t *)element;
    case CUDA_R_32U:
        return *(const uint32_t *)element;
    case CUDA_R_32I:
        return *(const int32_t *)element;
    default:
        return (long double)*(const int64_t *)element;
    }
}

void store_number(cudaDataType_t type, void *element, number value)
{
    int8_t *bytes = element;
    switch (type) {
    case CUDA_R_16F:
    case CUDA_R_16BF:
        *(uint16_t *)element = encode_float16((float)value, type == CUDA_R_16F);
        break;
    case CUDA_R_32F:
        *(float *)element = (float)value;
        break;
    case CUDA_R_64F:
        *(double *)element = (double)value;
        break;
    case CUDA_C_32F:
        *(float complex *)element = value;
        break;
    case CUDA_C_64F:
        *(double complex *)element = value;
        break;
    case CUDA_C_8I:
        bytes[1] = (int8_t)cimagl(value);
        __attribute__((fallthrough));
    case CUDA_R_8I:
    case CUDA_R_8U:
        bytes[0] = (int8_t)(int64_t)value;
        break;
    case CUDA_R_16I:
    case CUDA_R_16U:
        *(int16_t *)element = (int16_t)(int64_t)value;
        break;
    case CUDA_R_32I:
    case CUDA_R_32U:
        *(int32_t *)element = (int32_t)(int64_t)value;
        break;
    default:
        *(int64_t *)element = (int64_t)value;
    }
}

double get_epsilon(cudaDataType_t type)
{
    switch (type) {
    case CUDA_R_16F:
        return 0x1p-10;
    case CUDA_R_16BF:
        return 0x1p-7;
    case CUDA_R_32F:
    case CUDA_C_32F:
        return FLT_EPSILON;
    case CUDA_R_64F:
    case CUDA_C_64F:
        return DBL_EPSILON;
    default:
        return 0;
    }
}

long double get_subnormal_scale(cudaDataType_t type)
{
    switch (type) {
    case CUDA_R_16F:
        return 0x1p-24L;
    case CUDA_R_16BF:
        return 0x1p-133L;
    case CUDA_R_64F:
    case CUDA_C_64F:
        return 0x1p-1060L;
    default:
        return 0x1p-140L;
    }
}
