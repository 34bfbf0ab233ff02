/* Maps the library names that a program requests to shims, and maps the shims' aliases for NVIDIA's
 * libraries to the copies that the program requested. The loader's lock serializes all calls. */
#ifndef REBLAS_AUDIT_REDIRECT_H
#define REBLAS_AUDIT_REDIRECT_H

#include "loader/objects.h"

/* Finds lib/reblas in LD_AUDIT. Returns false if no entry there names this module. */
bool redirect_initialize(void);

/* Returns the name to load instead of `name`. The result is valid until the next call. */
const char *redirect_request(const char *name, const struct loaded_object *requester);

#endif
