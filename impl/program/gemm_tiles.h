/* A gemm program as one fused kernel: kernels/program/gemm_epilogue.cuh. */
#ifndef REBLAS_PROGRAM_GEMM_TILES_H
#define REBLAS_PROGRAM_GEMM_TILES_H

#include "program/run.h"

/* Returns the variant for aligned operands that are not transposed. */
struct variant get_default_gemm_variant(const struct program *program, int architecture);

cublasStatus_t launch_gemm_tiles(const struct call *call);

#endif
