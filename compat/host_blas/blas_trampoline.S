/* The permanent jump target of every host BLAS export. The slot's `override` points to a struct
 * blas_symbol. */
#include "shim/trampoline.inc"

    .hidden blas_trampoline
    define_trampoline blas_trampoline, blas_resolve, 2
