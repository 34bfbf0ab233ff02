/* With an audit module, glibc sizes static TLS before it loads the executable's libraries, so a
 * library with large initial-exec TLS (ThreadSanitizer's runtime, jemalloc, rustc's) fails to load.
 * Such a process is re-executed with a larger reserve, before any of its code has run. */
#ifndef REBLAS_AUDIT_STATIC_TLS_H
#define REBLAS_AUDIT_STATIC_TLS_H

#include "loader/objects.h"

/* Reads what an earlier execution reserved, and hides that setting from child processes. */
void static_tls_initialize(void);

/* Call this for each library that is mapped at startup. The function does not return if the reserve
 * is too small for the libraries mapped so far. */
void static_tls_reserve(const struct loaded_object *library);

#endif
