/* A gemm program in two passes over each panel of C: accumulation, then the epilogue. */
#ifndef REBLAS_PROGRAM_GEMM_PANELS_H
#define REBLAS_PROGRAM_GEMM_PANELS_H

#include "program/run.h"

/* Writes unrounded accumulators to a workspace, with cuBLAS if `uses_cublas` and otherwise with a
 * reduction, and maps the epilogue over them. `*has_written_c` stays false while C is unmodified.
 */
cublasStatus_t launch_gemm_panels(const struct call *call, bool uses_cublas, bool *has_written_c);

#endif
