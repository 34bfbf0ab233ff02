/* The CPU BLAS, loaded on first use and called through its 32-bit Fortran interface. */
#ifndef REBLAS_BACKEND_CPU_BLAS_H
#define REBLAS_BACKEND_CPU_BLAS_H

#include "call/call.h"

/* Probes the integer width of a library by calling its Fortran `isamax`. */
bool has_32_bit_integers(void *isamax);

/* Returns the dlopen handle, or null if there is no CPU BLAS. */
void *get_cpu_blas_library(void);

/* Resolves `types->blas_function`. */
cublasStatus_t cpu_blas_prepare(struct type_combination *types);

/* Up to 13 arguments, followed by the hidden lengths of character arguments. */
enum { MAX_FORTRAN_ARGUMENTS = 16 };

/* Unlike cuBLAS, BLAS runs trmm in place and returns the result of a reduction. */
static inline int count_blas_arguments(const struct routine *routine)
{
    return routine->signature.count -
           (routine->id == ROUTINE_trmm ? 2 : routine->family == FAMILY_SUM);
}

static inline bool is_flag(const struct argument *argument)
{
    return argument->kind == ARGUMENT_VALUE && argument->index > PARAMETER_BATCH;
}

/* Writes MAX_FORTRAN_ARGUMENTS raw arguments. Those for integers point into `integers`, of whose
 * elements an LP64 library reads the low half. */
void pack_fortran_arguments(const struct call *call, raw_argument *raw_arguments,
                            int64_t *integers);

/* Calls `call->types->blas_function`. A reduction's return value is stored in its result operand,
 * and trmm's C is not passed. */
void cpu_blas_run(const struct call *call);

#endif
