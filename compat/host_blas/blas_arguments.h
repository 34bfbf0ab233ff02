/* Reads the arguments of a Fortran BLAS or CBLAS call from its frame. */
#ifndef REBLAS_COMPAT_HOST_BLAS_BLAS_ARGUMENTS_H
#define REBLAS_COMPAT_HOST_BLAS_BLAS_ARGUMENTS_H

#include "backend/cpu_blas.h"
#include "host_blas/blas_bindings.h"
#include "shim/trampoline.h"

static inline int64_t read_blas_integer(const struct blas_symbol *symbol, bool is_ilp64,
                                        raw_argument argument)
{
    if (symbol->is_cblas)
        return is_ilp64 ? argument : (int)argument;
    return is_ilp64 ? *(const int64_t *)argument : *(const int *)argument;
}

/* Returns cuBLAS's enum value for the flag, or a value outside the enum if it is invalid. */
raw_argument read_blas_flag(const struct blas_symbol *symbol, enum parameter flag,
                            raw_argument argument);

/* Storage for the conjugate of alpha, which a row-major her2k needs. */
struct blas_scalar {
    _Alignas(VECTOR_BYTES) char bytes[VECTOR_BYTES];
};

/* Sets the arguments of the initialized `call`, converted to column-major order. Returns the
 * 1-based position of the first invalid argument, or 0. */
int unpack_blas_arguments(struct call *call, const struct blas_symbol *symbol, bool is_ilp64,
                          const struct call_frame *frame, struct blas_scalar *alpha);

/* The registers and stack slots of a call. No routine has more than 15 integer arguments, including
 * hidden string lengths, or more than 2 floating-point arguments. */
struct blas_arguments {
    raw_argument integers[MAX_FORTRAN_ARGUMENTS];
    double reals[2];
    int64_t values[MAX_FORTRAN_ARGUMENTS]; /* what Fortran's integer arguments point to */
};

/* The inverse of unpack_blas_arguments, for either integer width. */
void pack_blas_arguments(const struct call *call, bool is_cblas, struct blas_arguments *arguments);

#endif
