/* Without the audit module, a program can open an old release of a vendor library by path. The
 * loader binds that copy to the shim of its private dependency, so the shim must forward the copy's
 * calls to the real dependency in the same directory. */
#ifndef REBLAS_COMPAT_SHIM_BYPASS_H
#define REBLAS_COMPAT_SHIM_BYPASS_H

#include "loader/vendor_libraries.h"

#include <stdint.h>

/* Returns `symbol` in the real copy of the private dependency `release`, or null if the call from
 * the address `caller` does not come from a vendor library. */
void *find_bypass_target(const struct vendor_release *release, const char *symbol, bool is_private,
                         uintptr_t caller);

#endif
