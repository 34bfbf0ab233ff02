/* Enumerates the prebuilt kernels, and generates the source that instantiates each. */
#ifndef REBLAS_BLAS_KERNEL_SOURCE_H
#define REBLAS_BLAS_KERNEL_SOURCE_H

#include "blas/kernel_spec.h"
#include "jit/kernel.h"

/* A level-1 kernel has `routine` and `types`. A matrix kernel has the other members. */
struct prebuilt_kernel {
    const struct routine *routine;
    struct type_combination *types;
    const struct kernel_spec *spec;
    int tile_index;
    cudaDataType_t type;
};

/* The caller frees source->text. */
cublasStatus_t make_prebuilt_source(const struct prebuilt_kernel *kernel,
                                    struct kernel_source *source);

/* Returns false if `index` is not less than the number of prebuilt kernels for `architecture`. */
bool get_prebuilt_kernel(int architecture, int index, struct prebuilt_kernel *kernel);

/* Returns how many elements of the widest array type fit in VECTOR_BYTES. */
int get_vector_width(const struct routine *routine, const struct type_combination *types);

#endif
