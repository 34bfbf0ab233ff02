#include "shim/bypass.h"

#include "loader/paths.h"
#include "loader/search.h"

#include <dlfcn.h>
#include <pthread.h>

static struct bypass {
    void *_Atomic dependency; /* from dlopen */
    uintptr_t begin, end;     /* the address range of the library that the program opened */
} bypasses[RELEASE_COUNT];

struct dependent_search {
    const struct vendor_release *dependency;
    char dependency_path[PATH_MAX];
};

static bool find_dependent(const struct loaded_object *object, void *context)
{
    struct dependent_search *search = context;
    const struct vendor_release *release = find_vendor_release(object->soname);
    if (!release || !release->companion_soname || object_is_shim(object) ||
        find_vendor_release(release->companion_soname) != search->dependency)
        return false;
    struct bypass *bypass = &bypasses[search->dependency - vendor_releases];
    bypass->begin = object->begin;
    bypass->end = object->end;
    char *path = search->dependency_path;
    return BUILD_PATH(path, strchr(object->path, '/') ? "" : "./", object->path) &&
           remove_last_component(path) && BUILD_PATH(path, path, "/", release->companion_soname);
}

/* Not inlined, so that calls that need no search use little stack. */
__attribute__((noinline)) static void open_dependency(struct bypass *bypass,
                                                      const struct vendor_release *release)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct dependent_search search = {.dependency = release};
    pthread_mutex_lock(&lock);
    if (!bypass->dependency && visit_loaded_objects(find_dependent, &search))
        bypass->dependency = open_unredirected(search.dependency_path, RTLD_LAZY | RTLD_LOCAL);
    pthread_mutex_unlock(&lock);
}

void *find_bypass_target(const struct vendor_release *release, const char *symbol, bool is_private,
                         uintptr_t caller)
{
    struct bypass *bypass = &bypasses[release - vendor_releases];
    /* Only the vendor library calls private symbols, starting when it creates a handle. */
    if (is_private && !bypass->dependency)
        open_dependency(bypass, release);
    void *dependency = bypass->dependency;
    if (!dependency || !(is_private || (bypass->begin <= caller && caller < bypass->end)))
        return NULL;
    return dlsym(dependency, symbol);
}
