/* Decides for each shim whether reblas handles its calls, or forwards all of them to the program's
 * copy of the vendor library. */
#ifndef REBLAS_COMPAT_SHIM_FALLBACK_H
#define REBLAS_COMPAT_SHIM_FALLBACK_H

#include "shim/exports.h"

/* The writable state in each shim, as shim.inc defines it. */
struct shim_state {
    _Atomic bool uses_jump_table;
    void *_Atomic program_library;    /* from dlopen */
    void *_Atomic *_Atomic functions; /* of program_library, by slot index */
    const char soname[];              /* of the library that the shim replaces */
};

/* Returns the jump target of a call. Every call of the shim is resolved by this function until
 * `uses_jump_table` is set. */
void *fallback_resolve(struct export_slot *slot, const struct call_frame *frame,
                       struct shim_state *shim);

#endif
