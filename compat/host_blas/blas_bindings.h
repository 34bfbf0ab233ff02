/* Binds each symbol of host BLAS to the function that a caller would reach without reblas. */
#ifndef REBLAS_COMPAT_HOST_BLAS_BLAS_BINDINGS_H
#define REBLAS_COMPAT_HOST_BLAS_BLAS_BINDINGS_H

#include "call/call.h"
#include "loader/objects.h"

/* The function to which a symbol resolves for one calling object. Only `generation` is mutable. */
struct binding {
    uintptr_t begin, end; /* the caller's address range */
    void *function;       /* null if no library defines the symbol */
    bool is_ilp64;
    bool is_gpu_disabled;     /* by nvblas.conf */
    bool always_dispatches;   /* tracing or REBLAS_ROUTE applies to small calls too */
    bool is_dlclose_bypassed; /* the program's calls do not reach interpose_dlclose */
    _Atomic uint64_t generation;
    struct binding *next;
};

struct blas_symbol {
    const char *name, *routine; /* such as scipy_cblas_dgemm64_ and dgemm */
    const char *probe_name;     /* Fortran's isamax in the same library */
    const struct entry *entry;
    int size_indices[3]; /* of the arguments m, n and k; -1 if `side` selects m or n for k */
    bool is_cblas, is_ilp64;
    const struct blas_symbol *alternative; /* bound if no library defines `name` */
    struct blas_symbol *gemm;              /* the same type and naming convention */
    struct binding *_Atomic bindings;
};

extern _Atomic uint64_t dlclose_count;

/* The shims export this function as dlclose. It increments dlclose_count. */
int interpose_dlclose(void *library);

/* Returns a counter that increases whenever an object may have been unloaded, so that its addresses
 * may be reused. dlclose_count is faster to read than the loader's counter. */
static inline uint64_t get_current_generation(const struct binding *binding)
{
    return binding->is_dlclose_bypassed ? get_load_event_count() : dlclose_count;
}

/* Creates or revalidates the binding for the address `caller`. Returns `temporary`, filled in, if
 * the allocation fails. */
const struct binding *resolve_binding(struct blas_symbol *symbol, uintptr_t caller,
                                      struct binding *temporary);

static inline bool binding_covers(const struct binding *binding, uintptr_t caller)
{
    return binding->begin <= caller && caller < binding->end;
}

static inline const struct binding *get_binding(struct blas_symbol *symbol, uintptr_t caller,
                                                struct binding *temporary)
{
    for (const struct binding *cached = symbol->bindings; cached; cached = cached->next)
        if (binding_covers(cached, caller) && cached->generation == get_current_generation(cached))
            return cached;
    return resolve_binding(symbol, caller, temporary);
}

#endif
