/* Properties of each cudaDataType_t and of users' struct types. */
#ifndef REBLAS_BASE_TYPES_H
#define REBLAS_BASE_TYPES_H

#include "base/status.h"

#include <library_types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct type_info {
    const char *name;
    int size;
    cudaDataType_t real;
    const char *kernel_name; /* the type's name in reblas's kernels, or null */
    const char *user_name;   /* the type's name in users' functions, or null */
};

enum { TYPE_LIMIT = CUDA_R_8F_E5M2 + 1 };
extern const struct type_info type_infos[TYPE_LIMIT];

/* Returns null if `type` is invalid or has elements smaller than a byte. */
static inline const struct type_info *get_type_info(int type)
{
    return type >= 0 && type < TYPE_LIMIT && type_infos[type].name ? &type_infos[type] : NULL;
}

/* A user's struct type is encoded as size << STRUCT_SIZE_SHIFT | alignment, above all CUDA types.
 * It has no type_info. */
enum { STRUCT_SIZE_SHIFT = 16 };

cublasStatus_t make_struct_type(int64_t size, int64_t alignment, int *type);
static inline bool type_is_struct(int type) { return type >= 1 << STRUCT_SIZE_SHIFT; }
bool is_valid_struct(int64_t size, int64_t alignment);

static inline int get_type_size(int type)
{
    return type_is_struct(type) ? type >> STRUCT_SIZE_SHIFT : type_infos[type].size;
}

static inline int get_type_alignment(int type)
{
    return type_is_struct(type) ? type & ((1 << STRUCT_SIZE_SHIFT) - 1) : type_infos[type].size;
}

static inline bool type_is_complex(int type)
{
    return !type_is_struct(type) && (int)type_infos[type].real != type;
}

/* Whether `type` is a CUDA type that has a type_info, or a valid struct type. */
static inline bool type_is_known(int type)
{
    return type_is_struct(type) ? is_valid_struct(get_type_size(type), get_type_alignment(type))
                                : get_type_info(type) != NULL;
}

/* The name of a known type: in messages, in reblas's kernels, or in users' functions. */
struct type_text {
    char text[64];
};

struct type_text get_type_name(int type);
struct type_text get_type_kernel_name(int type);
struct type_text get_type_user_name(int type);

/* Returns a pointer to the value 1 of `type`, which must be real or complex FP32 or FP64. */
const void *get_constant_one(cudaDataType_t type);

/* Negates the last float or double in the first `bytes` bytes of `number`. For a complex number,
 * this is conjugation. */
static inline void negate_last_real(char *number, int bytes) { number[bytes - 1] ^= (char)0x80; }

/* Converts `value`, in host memory, to its real and imaginary parts as doubles. */
void type_widen(cudaDataType_t type, const void *value, double parts[2]);
bool type_value_is_zero(cudaDataType_t type, const void *value);

#endif
