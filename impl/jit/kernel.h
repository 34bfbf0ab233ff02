/* Builds and loads every kernel, from its source and any user fragments. */
#ifndef REBLAS_JIT_KERNEL_H
#define REBLAS_JIT_KERNEL_H

#include "jit/prototype.h"

#include <cuda.h>
#include <stdbool.h>

enum { KERNEL_NAME_BYTES = 64 };

struct kernel_source {
    char name[KERNEL_NAME_BYTES]; /* the entry point that `text` defines */
    char *text;
    bool is_arch_specific; /* compile for sm_90a instead of sm_90; see struct gpu_target */
    const struct link_input *link_inputs; /* user fragments */
    int link_input_count;
    /* Bit i is set if the user supplied link_inputs[i] as compiled code. */
    unsigned long long precompiled_input_mask;
    const struct prototype *prototypes; /* the functions that `text` calls in link_inputs */
    int prototype_count;
};

cublasStatus_t check_architecture(int architecture);

/* Hashes the source, the headers that it includes, its link inputs and its target. The key names
 * the kernel in the bundle. */
cache_key get_kernel_key(const struct kernel_source *source, int architecture);

/* Also accepts a cubin for an earlier minor version (sm_80 on sm_86), unless
 * source->is_arch_specific. */
bool read_bundled_kernel(const struct kernel_source *source, int architecture, struct blob *cubin);

/* Reads the cubin from the bundle or the user's cache, or else compiles it. No GPU is required. */
cublasStatus_t kernel_build(const struct kernel_source *source, int architecture,
                            struct blob *cubin);

/* Returns whether the user's cache holds the cubin. */
bool kernel_is_cached(const struct kernel_source *source, int architecture);

/* A loaded kernel is valid in every context. It is never unloaded, because a CUDA graph may refer
 * to it. */
cublasStatus_t kernel_load(const struct kernel_source *source, int architecture, CUkernel *kernel);

#endif
