/* The subset of the C library that the audit module uses. Linking the real one would load a second
 * copy of it into every process. The functions do not set errno. */
#ifndef REBLAS_AUDIT_RUNTIME_H
#define REBLAS_AUDIT_RUNTIME_H

#include <link.h>

/* The process's initial arguments and environment. */
extern char **initial_arguments, **initial_environment;

void runtime_initialize(char **arguments, char **environment);

/* Makes dl_iterate_phdr list the link-map namespace that contains `member`. */
void runtime_select_namespace(const struct link_map *member);

#endif
