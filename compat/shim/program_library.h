/* Opens the copy of a vendor library that the program would have loaded without reblas. */
#ifndef REBLAS_COMPAT_SHIM_PROGRAM_LIBRARY_H
#define REBLAS_COMPAT_SHIM_PROGRAM_LIBRARY_H

#include "loader/vendor_libraries.h"

/* Returns a handle from dlopen, or null. The shim of `release` must be loaded. */
void *open_program_library(const struct vendor_release *release);

#endif
