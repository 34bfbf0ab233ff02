/* uthash, configured to survive allocation failure. By default it would terminate the process. */
#ifndef REBLAS_BASE_TABLES_H
#define REBLAS_BASE_TABLES_H

#include <stdlib.h>

/* An item that cannot be added is freed, so the caller must not use it after adding it. A file
 * whose items are not individually allocated defines its own uthash_nonfatal_oom first. */
#define HASH_NONFATAL_OOM 1
#ifndef uthash_nonfatal_oom
#define uthash_nonfatal_oom(item) free(item)
#endif
#include <uthash.h>

#endif
