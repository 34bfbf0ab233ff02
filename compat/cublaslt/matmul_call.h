/* Translates the arguments of cublasLtMatmul to a column-major gemm or strided batch of them. */
#ifndef REBLAS_COMPAT_CUBLASLT_MATMUL_CALL_H
#define REBLAS_COMPAT_CUBLASLT_MATMUL_CALL_H

#include "call/call.h"
#include "cublaslt/descriptors.h"

#define MATMUL_NAME "cublasLtMatmul"

struct matmul_call {
    struct matmul_descriptors descriptors;
    struct call call;                  /* its output is D */
    struct epilogue_argument epilogue; /* call.epilogue points here, or is null */
};

#define INVALID_ARGUMENTS_REASON "cuBLASLt validates the arguments"

/* Both return the reason that the arguments are not a gemm with a supported epilogue, or null.
 * matmul_call_begin sets only what select_kernel reads, and whether there is a bias or an
 * activation. */
const char *matmul_call_begin(const struct matmul_arguments *arguments, struct matmul_call *matmul);
const char *matmul_call_complete(const struct matmul_arguments *arguments,
                                 struct matmul_call *matmul);

/* Returns the arguments for the log, as format_arguments does. Returns null if matmul_call_begin
 * failed. */
char *format_matmul_call(const struct matmul_arguments *arguments,
                         const struct matmul_call *matmul);

#endif
