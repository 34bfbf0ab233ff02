/* Describes a built-in kernel and its tiles. Each launcher defines a `struct kernel_spec`, and the
 * generated selection_rules.h declares them all. */
#ifndef REBLAS_BLAS_KERNEL_SPEC_H
#define REBLAS_BLAS_KERNEL_SPEC_H

#include "call/call.h"

enum type_class {
    TYPE_CLASS_S,
    TYPE_CLASS_D,
    TYPE_CLASS_C,
    TYPE_CLASS_Z,
    TYPE_CLASS_H, /* half and bfloat16, and any type that has no built-in kernel */
    TYPE_CLASS_COUNT
};

/* Accepts any integer, since the v2 fast path does not validate the types of the Ex functions. */
static inline enum type_class get_type_class(int type)
{
    return type == CUDA_R_32F   ? TYPE_CLASS_S
           : type == CUDA_R_64F ? TYPE_CLASS_D
           : type == CUDA_C_32F ? TYPE_CLASS_C
           : type == CUDA_C_64F ? TYPE_CLASS_Z
                                : TYPE_CLASS_H;
}

static inline int get_class_bytes(enum type_class type)
{
    static const int bytes[TYPE_CLASS_COUNT] = {4, 8, 8, 16, 2};
    return bytes[type];
}

/* Implements SDCZ(s, d, c, z) of the selection rules. */
static inline double get_type_limit(enum type_class type, double s, double d, double c, double z)
{
    return type == TYPE_CLASS_D ? d : type == TYPE_CLASS_C ? c : type == TYPE_CLASS_Z ? z : s;
}

/* Compile-time constants of one instantiation of a kernel. Members that are 0 are not defined in
 * the generated source. */
struct tile {
    int rows, columns;
    int min_blocks_per_sm; /* 0 if the tile is not built for this type */
    int k_unroll;          /* steps along k that are loaded together */
    int group_size;        /* matrices per warp, or lanes per matrix */
};

/* Generated from tuning/tiles.py. Both arrays are indexed by tile, then by type. */
struct tile_table {
    int count;
    struct loaded_kernel *_Atomic (*loaded_kernels)[TYPE_LIMIT];
    const struct tile (*tiles)[TYPE_CLASS_COUNT];
};

struct kernel_spec {
    const char *source;  /* relative to kernels/ */
    const char *defines; /* text that precedes `source`, or null */
    const struct tile_table *tile_table;
    int required_architecture; /* 90 if the kernel needs sm_90a; 0 if it runs on any GPU */
    bool uses_max_shared_memory;
    bool applies_epilogue;       /* `launch` honors call->epilogue */
    int shared_carveout_percent; /* 0 for the driver's default */

    /* Checks correctness and capacity, never speed. Null if every call is supported. */
    const char *(*get_unsupported_reason)(const struct call *call);

    /* Loads all kernels and acquires all memory before the first launch, because the fallback to
     * cuBLAS after ALLOC_FAILED or NOT_INITIALIZED needs unmodified outputs. */
    cublasStatus_t (*launch)(const struct call *call);
};

/* The kernels that need sm_90a have been validated only with the compiler of CUDA 13. */
static inline bool can_build_kernel(const struct kernel_spec *spec, int architecture)
{
    return !spec->required_architecture ||
           (spec->required_architecture == architecture && CUDA_VERSION >= 13000);
}

static inline struct tile get_tile(const struct kernel_spec *spec, int tile_index, int type)
{
    return spec->tile_table->tiles[tile_index][get_type_class(type)];
}

/* Returns the index of the first tile of at least `rows` x `columns`, or else of the last tile. */
int find_covering_tile(const struct kernel_spec *spec, int type, int64_t rows, int64_t columns);

/* For get_unsupported_reason: returns null if `size` <= `limit`. */
static inline const char *check_capacity(int64_t size, int64_t limit)
{
    return size <= limit ? NULL : "too large for the built-in kernel";
}

#endif
