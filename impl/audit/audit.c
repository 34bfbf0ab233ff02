/* The entry points of the LD_AUDIT module, which loads shims on demand under `reblas run`. */
#include "audit/execute.h"
#include "audit/redirect.h"
#include "audit/runtime.h"
#include "audit/static_tls.h"
#include "base/common.h"

static bool is_initialized, has_started;

/* glibc passes these arguments to constructors. */
__attribute__((constructor)) static void initialize(int argument_count, char **arguments,
                                                    char **environment)
{
    (void)argument_count;
    runtime_initialize(arguments, environment);
    static_tls_initialize();
    /* Valgrind calls __libc_freeres, which makes invalid frees if there is an audit module. */
    if (arguments[0] && starts_with(basename(arguments[0]), "valgrind"))
        execute_without_auditing();
    is_initialized = redirect_initialize();
}

/* Replaces `*context`, which has only its `dynamic` field set, with the complete description. */
static bool complete_object(const struct loaded_object *object, void *context)
{
    struct loaded_object *description = context;
    if (object->dynamic != description->dynamic)
        return false;
    *description = *object;
    return true;
}

static bool describe_object(const struct link_map *map, struct loaded_object *object)
{
    runtime_select_namespace(map);
    *object = (struct loaded_object){.dynamic = map->l_ld};
    return visit_loaded_objects(complete_object, object);
}

unsigned la_version(unsigned version) { return is_initialized ? version : 0; }

void la_activity(uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    has_started |= flag == LA_ACT_CONSISTENT;
}

/* Returns 0, so that no symbol binding is audited. */
unsigned la_objopen(struct link_map *map, Lmid_t namespace_id, uintptr_t *cookie)
{
    (void)namespace_id, (void)cookie;
    struct loaded_object library;
    if (!has_started && describe_object(map, &library))
        static_tls_reserve(&library);
    return 0;
}

/* `*cookie` is the link map of the object that makes the request. */
char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    struct loaded_object requester;
    if (flag == LA_SER_ORIG && describe_object((const struct link_map *)*cookie, &requester))
        name = redirect_request(name, &requester);
    return (char *)name;
}
