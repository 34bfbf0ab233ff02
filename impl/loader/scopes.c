#include "loader/scopes.h"

#include "base/common.h"

#include <sys/auxv.h>

struct snapshot_request {
    void (*callback)(const struct loaded_objects *, void *);
    void *context;
};

static bool add_object(const struct loaded_object *object, void *context)
{
    struct loaded_objects *objects = context;
    if (objects->items)
        objects->items[objects->count] = *object;
    ++objects->count;
    return false;
}

/* The loader does not change its list of objects during a visit, and allows nested visits. */
static bool run_with_snapshot(const struct loaded_object *first, void *context)
{
    (void)first;
    struct snapshot_request *snapshot_request = context;
    struct loaded_objects counted = {0};
    visit_loaded_objects(add_object, &counted);
    /* The arrays are on the stack, because BLAS routines and dlclose cannot report an allocation
     * failure. */
    struct loaded_object items[counted.count + 1];
    int scope[counted.count + 1];
    struct loaded_objects objects = {.items = items, .scope = scope};
    visit_loaded_objects(add_object, &objects);
    snapshot_request->callback(&objects, snapshot_request->context);
    return true;
}

void call_with_loaded_objects(void (*callback)(const struct loaded_objects *, void *),
                              void *context)
{
    visit_loaded_objects(run_with_snapshot, &(struct snapshot_request){callback, context});
}

int find_object_by_address(const struct loaded_objects *objects, uintptr_t address)
{
    for (int i = 0; i < objects->count; ++i)
        if (objects->items[i].begin <= address && address < objects->items[i].end)
            return i;
    return -1;
}

/* Returns the index of the next dependency of the object at `index`, or -1 after the last. */
static int find_next_needed(const struct loaded_objects *objects, int index,
                            const ElfW(Dyn) * *entry)
{
    for (const char *needed; (needed = object_get_next_needed(&objects->items[index], entry));)
        for (int i = 0; i < objects->count; ++i)
            if (object_is_named(&objects->items[i], needed))
                return i;
    return -1;
}

/* The objects loaded at startup come first: the executable, the preloaded libraries, and then the
 * dependencies. */
int list_program_scope(const struct loaded_objects *objects)
{
    int length = 1;
    for (int index = 0; index < length; ++index) {
        const ElfW(Dyn) *entry = objects->items[index].dynamic;
        for (int needed; (needed = find_next_needed(objects, index, &entry)) >= 0;)
            length = (int)max_i64(length, needed + 1);
        objects->scope[index] = index;
    }
    return length;
}

int list_dependency_scope(const struct loaded_objects *objects, int index)
{
    int *scope = objects->scope, length = 1;
    scope[0] = index;
    for (int visited = 0; visited < length; ++visited) {
        const ElfW(Dyn) *entry = objects->items[scope[visited]].dynamic;
        for (int needed; (needed = find_next_needed(objects, scope[visited], &entry)) >= 0;) {
            int scope_index = 0;
            while (scope_index < length && scope[scope_index] != needed)
                ++scope_index;
            scope[scope_index] = needed;
            length += scope_index == length;
        }
    }
    return length;
}

static bool is_needed_by(const struct loaded_objects *objects, int index, int other)
{
    const ElfW(Dyn) *entry = objects->items[other].dynamic;
    for (const char *needed; (needed = object_get_next_needed(&objects->items[other], &entry));)
        if (object_is_named(&objects->items[index], needed))
            return true;
    return false;
}

/* Returns the index of the object whose dlopen loaded the one at `index`. An object is loaded after
 * the one that first needs it. */
static int find_opened_object(const struct loaded_objects *objects, int index)
{
    for (int other = index - 1; other >= 0; --other)
        if (is_needed_by(objects, index, other))
            index = other;
    return index;
}

int list_dlopen_scope(const struct loaded_objects *objects, int index)
{
    return list_dependency_scope(objects, find_opened_object(objects, index));
}

/* These fields of glibc's private struct link_map have been adjacent since glibc 2.1. */
struct private_link_map_fields {
    uintptr_t program_headers, entry_point;
    uint16_t program_header_count, dynamic_count;
    const struct link_map *const *volatile search_list;
    volatile unsigned search_list_length;
};

/* The executable's search list is the global scope. Only dlsym exposes that scope, and dlsym would
 * wait for the loader's lock. The list's offset in struct link_map varies by glibc release, so it
 * is found by matching the preceding fields. */
static const struct private_link_map_fields *find_global_search_list(void)
{
    enum { MAX_OFFSET_WORDS = 112 };
    const uintptr_t *words = (const uintptr_t *)_r_debug.r_map, headers = getauxval(AT_PHDR),
                    entry_point = getauxval(AT_ENTRY);
    for (int i = 0; words && i < MAX_OFFSET_WORDS; ++i) {
        const struct private_link_map_fields *fields = (const void *)&words[i];
        if (fields->program_headers == headers && fields->entry_point == entry_point &&
            fields->program_header_count == getauxval(AT_PHNUM))
            return fields;
    }
    return NULL;
}

/* The loader stores its resolver in the third entry of the GOT only for lazy binding. */
static bool is_bound_lazily(const struct loaded_object *object)
{
    const uintptr_t *table = object_get_table(object, DT_PLTGOT);
    return table && table[2];
}

/* Returns -1 unless `map` belongs to a loaded object. A concurrent dlopen may have freed the list
 * that `map` was read from, so `map` is not dereferenced before it is found in the loader's
 * chain. */
static int find_link_map_index(const struct loaded_objects *objects, const struct link_map *map)
{
    const struct link_map *loaded = _r_debug.r_map;
    while (loaded && loaded != map)
        loaded = loaded->l_next;
    return loaded ? find_object_by_address(objects, (uintptr_t)loaded->l_ld) : -1;
}

int list_global_scope(const struct loaded_objects *objects, int caller)
{
    const struct private_link_map_fields *fields = find_global_search_list();
    const int program_length = list_program_scope(objects),
              visible_count = caller < program_length || is_bound_lazily(&objects->items[caller])
                                  ? objects->count
                                  : find_opened_object(objects, caller);
    const unsigned list_length = fields ? fields->search_list_length : 0;
    int length = program_length;
    for (unsigned i = 0; i < list_length && length < objects->count; ++i) {
        const int index = find_link_map_index(objects, fields->search_list[i]);
        /* Entries are in order of addition, so all later entries are invisible too. */
        if (index >= visible_count)
            break;
        if (index >= program_length)
            objects->scope[length++] = index;
    }
    return length;
}
