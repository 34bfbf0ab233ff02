/* The symbol lookup never calls the loader, because a constructor that holds the loader's lock may
 * be waiting for the calling thread. */
#include "host_blas/blas_bindings.h"

#include "backend/cpu_blas.h"
#include "base/atomic_list.h"
#include "host_blas/nvblas_conf.h"
#include "loader/scopes.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { MAX_PROVIDERS = 8 };

_Atomic uint64_t dlclose_count;

struct provider {
    void *function, *probe;
};

struct provider_search {
    const char *symbol, *probe;
    uintptr_t caller, begin, end;
    struct provider providers[MAX_PROVIDERS]; /* several only if the scope is unknown */
    int count;
    bool is_after_libc; /* libc precedes the shim in lookup order, as when a plugin loads it */
};

static bool is_blas_shim(const struct loaded_object *object)
{
    return strstr(object->soname, "libreblas_blas") || starts_with(object->soname, "libnvblas");
}

/* Libraries before the shim are skipped, since one may be a wrapper that forwarded this call. */
static int get_index_after_shim(const struct loaded_objects *objects, int length)
{
    for (int scope_index = 0; scope_index < length; ++scope_index)
        if (is_blas_shim(&objects->items[objects->scope[scope_index]]))
            return scope_index + 1;
    return 0;
}

static void *find_function(const struct loaded_objects *objects, int object_index,
                           const char *symbol)
{
    return is_blas_shim(&objects->items[object_index])
               ? NULL
               : object_find_function(&objects->items[object_index], symbol);
}

/* Returns the index of the first object from `scope_index` on that defines `symbol`, or -1. */
static int find_first_definition(const struct loaded_objects *objects, int scope_index, int length,
                                 const char *symbol)
{
    for (; scope_index < length; ++scope_index)
        if (find_function(objects, objects->scope[scope_index], symbol))
            return objects->scope[scope_index];
    return -1;
}

static void add_provider(const struct loaded_objects *objects, int object_index,
                         struct provider_search *search)
{
    const int probe_object =
        search->probe ? find_first_definition(
                            objects, 0, list_dependency_scope(objects, object_index), search->probe)
                      : -1;
    search->providers[search->count++] = (struct provider){
        find_function(objects, object_index, search->symbol),
        probe_object < 0 ? NULL : find_function(objects, probe_object, search->probe)};
}

static void find_providers(const struct loaded_objects *objects, void *context)
{
    struct provider_search *search = context;
    const int caller = find_object_by_address(objects, search->caller);
    if (caller >= 0) {
        search->begin = objects->items[caller].begin;
        search->end = objects->items[caller].end;
    }
    const int program_scope_length = list_program_scope(objects),
              first = get_index_after_shim(objects, program_scope_length);
    search->is_after_libc = first == 0 || find_first_definition(objects, 0, first, "dlclose") >= 0;
    const int global_length = list_global_scope(objects, caller);
    int object_index = find_first_definition(objects, get_index_after_shim(objects, global_length),
                                             global_length, search->symbol);
    if (object_index < 0 && caller >= program_scope_length) {
        const int length = list_dlopen_scope(objects, caller);
        object_index = find_first_definition(objects, get_index_after_shim(objects, length), length,
                                             search->symbol);
    }
    if (object_index >= first) {
        add_provider(objects, object_index, search);
        return;
    }
    /* Search all later objects: a tail call hides the real caller, and a plugin may use a BLAS that
     * another plugin opened. */
    for (object_index = first; object_index < objects->count && search->count < MAX_PROVIDERS;
         ++object_index)
        if (find_function(objects, object_index, search->symbol))
            add_provider(objects, object_index, search);
}

int interpose_dlclose(void *library)
{
    static void *_Atomic next_dlclose;
    struct provider_search search = {.symbol = "dlclose", .providers = {{next_dlclose, NULL}}};
    if (!search.providers->function)
        call_with_loaded_objects(find_providers, &search);
    next_dlclose = search.providers->function;
    if (!search.providers->function)
        return -1;
    const int result = ((int (*)(void *))search.providers->function)(library);
    ++dlclose_count;
    return result;
}

static bool uses_ilp64(const struct blas_symbol *symbol, struct provider provider)
{
    return symbol->is_ilp64 || (provider.probe && !has_32_bit_integers(provider.probe));
}

/* Prefers an LP64 provider, which can read a 64-bit integer's low half; the reverse is invalid. */
static struct provider select_provider(const struct blas_symbol *symbol,
                                       const struct provider_search *search)
{
    for (int i = 0; i < search->count; ++i)
        if (!uses_ilp64(symbol, search->providers[i]))
            return search->providers[i];
    return search->providers[0];
}

/* dlsym also finds the shim's symbols if `library` depends on the shim, so those are excluded. */
static struct provider get_library_provider(void *library, const struct blas_symbol *symbol)
{
    Dl_info info;
    void *function = library ? dlsym(library, symbol->name) : NULL;
    const bool is_shim = function && dladdr(function, &info) &&
                         is_blas_shim(&(struct loaded_object){.soname = basename(info.dli_fname)});
    const struct provider provider = {is_shim ? NULL : function,
                                      function ? dlsym(library, symbol->probe_name) : NULL};
    dlerror(); /* The program must not see the errors of these lookups. */
    return provider;
}

static void create_binding(const struct blas_symbol *symbol, uintptr_t caller,
                           struct binding *binding)
{
    /* JIT-compiled code is in no object, so its binding covers one page. */
    const uintptr_t page = caller / PAGE_BYTES * PAGE_BYTES;
    struct provider_search search = {.symbol = symbol->name,
                                     .probe = symbol->probe_name,
                                     .caller = caller,
                                     .begin = page,
                                     .end = page + PAGE_BYTES};
    void *configured_library = nvblas_open_cpu_blas();
    call_with_loaded_objects(find_providers, &search);
    struct provider provider = select_provider(symbol, &search);
    if (configured_library) {
        const struct provider configured = get_library_provider(configured_library, symbol);
        if (configured.function &&
            (!provider.function || uses_ilp64(symbol, configured) == uses_ilp64(symbol, provider)))
            provider = configured;
    }
    if (!provider.function)
        provider = get_library_provider(get_cpu_blas_library(), symbol);
    const enum route route = get_settings()->route;
    *binding = (struct binding){.begin = search.begin,
                                .end = search.end,
                                .function = provider.function,
                                .is_ilp64 = uses_ilp64(symbol, provider),
                                .is_gpu_disabled = nvblas_is_disabled(symbol->routine),
                                .always_dispatches = get_settings()->is_tracing ||
                                                     nvblas_get_trace_file() >= 0 ||
                                                     route == ROUTE_GPU || route == ROUTE_VENDOR,
                                .is_dlclose_bypassed = search.is_after_libc};
}

const struct binding *resolve_binding(struct blas_symbol *symbol, uintptr_t caller,
                                      struct binding *temporary)
{
    const uint64_t close_count = dlclose_count, event_count = get_load_event_count();
    create_binding(symbol, caller, temporary);
    if (!temporary->function && symbol->alternative)
        create_binding(symbol->alternative, caller, temporary);
    const uint64_t generation = temporary->is_dlclose_bypassed ? event_count : close_count;
    struct binding *cached = symbol->bindings;
    while (cached &&
           (cached->begin != temporary->begin || cached->end != temporary->end ||
            cached->function != temporary->function || cached->is_ilp64 != temporary->is_ilp64))
        cached = cached->next;
    if (cached) {
        cached->generation = generation;
        return cached;
    }
    if (!(cached = malloc(sizeof *cached)))
        return temporary;
    *cached = *temporary;
    cached->generation = generation;
    ATOMIC_LIST_PUSH(&symbol->bindings, cached);
    return cached;
}
