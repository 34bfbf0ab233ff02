/* Loads each prebuilt kernel once per GPU. */
#ifndef REBLAS_BLAS_KERNEL_CACHE_H
#define REBLAS_BLAS_KERNEL_CACHE_H

#include "blas/kernel_spec.h"

/* These return NOT_INITIALIZED if the kernel cannot be built, and print the error the first time.
 */
cublasStatus_t get_level1_kernel(const struct routine *routine, struct type_combination *types,
                                 const struct gpu *gpu, CUkernel *kernel);
cublasStatus_t get_typed_kernel(const struct gpu *gpu, const struct kernel_spec *spec,
                                int tile_index, cudaDataType_t type, CUkernel *kernel);
cublasStatus_t get_matrix_kernel(const struct call *call, const struct kernel_spec *spec,
                                 int tile_index, CUkernel *kernel);

/* Loading a kernel waits for all running kernels. A program whose kernels wait for later launches
 * therefore sets CUDA_MODULE_LOADING=EAGER, and this function then loads every built-in kernel. */
void load_kernels_if_eager(int device);

#endif
