/* Handles a call of host BLAS. A small call jumps to the caller's BLAS library, with its arguments
 * and its return address unchanged. */
#ifndef REBLAS_COMPAT_HOST_BLAS_BLAS_RESOLVER_H
#define REBLAS_COMPAT_HOST_BLAS_BLAS_RESOLVER_H

#include "shim/exports.h"

/* The resolver of blas_trampoline. */
void *blas_resolve(struct export_slot *slot, const struct call_frame *frame);

#endif
