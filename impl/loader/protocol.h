/* The names by which the launcher, the audit module, the shims and the core address each other. */
#ifndef REBLAS_LOADER_PROTOCOL_H
#define REBLAS_LOADER_PROTOCOL_H

#include "base/common.h"

/* The audit module does not redirect an absolute path that is spelled with a leading "/.". */
#define UNREDIRECTED_PREFIX "/."
#define IS_UNREDIRECTED(path) starts_with(path, UNREDIRECTED_PREFIX "/")

/* The audit module resolves this prefix plus a soname to the program's copy of that library. */
#define VENDOR_ALIAS_PREFIX "libreblas_vendor_"

/* The subdirectory of lib/reblas with the partial shims, which must not be in a library path. */
#define PARTIAL_SHIM_DIRECTORY "audit/"

/* lib/reblas/platform-PLATFORM/reblas-FILE is FILE for a 64-bit platform, and a stub otherwise. */
#define PLATFORM_DIRECTORY_PREFIX "/platform-"
#define LAUNCHER_FILE_PREFIX "reblas-"

/* The module's file name is this stem plus ".so", or plus an underscore, the value of --only, and
 * ".so". */
#define AUDIT_MODULE_STEM "libreblas_audit"

/* The first preloaded library, which holds the position that AddressSanitizer's runtime
 * requires. */
#define STUB_LIBRARY "libreblas_stub.so"

#endif
