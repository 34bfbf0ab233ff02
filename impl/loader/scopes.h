/* The dynamic loader's symbol lookup scopes, derived from the loaded objects' DT_NEEDED entries. */
#ifndef REBLAS_LOADER_SCOPES_H
#define REBLAS_LOADER_SCOPES_H

#include "loader/objects.h"

struct loaded_objects {
    struct loaded_object *items; /* in load order */
    int count;
    int *scope; /* indices into `items`, written by the list_*_scope functions */
};

/* Calls `callback` with the loaded objects. No object is unloaded while it runs. */
void call_with_loaded_objects(void (*callback)(const struct loaded_objects *, void *),
                              void *context);

/* Returns the index of the object that contains `address`, or -1. */
int find_object_by_address(const struct loaded_objects *objects, uintptr_t address);

/* Each function writes a scope to `objects->scope` and returns its length. The scopes are: the
 * objects loaded at startup; the object at `index` and its dependencies; and the dependency scope
 * of the object whose dlopen loaded the one at `index`. */
int list_program_scope(const struct loaded_objects *objects);
int list_dependency_scope(const struct loaded_objects *objects, int index);
int list_dlopen_scope(const struct loaded_objects *objects, int index);

/* Lists the program's scope, followed by the RTLD_GLOBAL objects that were visible when the loader
 * bound the symbols of the object at index `caller`. `caller` may be -1. */
int list_global_scope(const struct loaded_objects *objects, int caller);

#endif
