/* The ELF objects that are loaded in this process. */
#ifndef REBLAS_LOADER_OBJECTS_H
#define REBLAS_LOADER_OBJECTS_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct loaded_object {
    const char *path;     /* empty for the executable */
    const char *soname;   /* empty if it has none */
    const char *run_path; /* empty if it has none */
    bool has_runpath;     /* `run_path` is a DT_RUNPATH, not a DT_RPATH */
    uintptr_t base;       /* the load bias that is added to symbol values */
    uintptr_t begin, end;
    const ElfW(Dyn) * dynamic;
    const char *strings;
};

/* Visits objects in load order until `visit` returns true. `visit` must not open or close a
 * library. */
bool visit_loaded_objects(bool (*visit)(const struct loaded_object *, void *), void *context);

/* Returns a counter that increases whenever an object is loaded or unloaded. */
uint64_t get_load_event_count(void);

bool object_needs(const struct loaded_object *object, const char *soname);

/* Returns the value of the dynamic section's entry `tag`, or 0 if there is none. */
uint64_t object_get_tag_value(const struct loaded_object *object, ElfW(Sxword) tag);

/* Returns the table that the dynamic section's entry `tag` points to, or null. */
const void *object_get_table(const struct loaded_object *object, ElfW(Sxword) tag);

/* Returns whether the DT_NEEDED string `needed` refers to `object`. */
bool object_is_named(const struct loaded_object *object, const char *needed);

/* Returns the next DT_NEEDED string, or null. Initialize `*entry` to `object->dynamic`. */
const char *object_get_next_needed(const struct loaded_object *object, const ElfW(Dyn) * *entry);

/* Returns the object's own definition of `name`, or null. */
const ElfW(Sym) * object_find_symbol(const struct loaded_object *object, const char *name);

/* Returns the function `name` if `object` itself exports it, or null. Unlike dlsym, this does not
 * wait for a thread that is running a library's constructors. */
void *object_find_function(const struct loaded_object *object, const char *name);

/* Distinguishes a shim from NVIDIA's library with the same soname. */
bool object_is_shim(const struct loaded_object *object);

/* Writes the target of /proc/self/exe to PATH_MAX bytes. */
bool get_executable_path(char *path);

/* Writes the directory of the library that contains `address` to PATH_MAX bytes. Returns false for
 * an address in the executable. */
bool get_directory_of_address(const void *address, char *directory);

/* Writes the directory of the dlopen handle `library` to PATH_MAX bytes. */
bool get_library_directory(void *library, char *directory);

#endif
