#include "loader/directories.h"

#include "base/settings.h"
#include "library_ids.h"
#include "loader/elf_image.h"
#include "loader/python_directories.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static bool get_origin(const struct loaded_object *object, char *origin)
{
    return (*object->path ? BUILD_PATH(origin, object->path) : get_executable_path(origin)) &&
           (remove_last_component(origin) || BUILD_PATH(origin, "."));
}

bool expand_origin(const char *path, const struct loaded_object *object, char *expanded)
{
    const size_t token_length = starts_with(path, "$ORIGIN")     ? strlen("$ORIGIN")
                                : starts_with(path, "${ORIGIN}") ? strlen("${ORIGIN}")
                                                                 : 0;
    *expanded = '\0';
    return (!token_length || (object && get_origin(object, expanded))) &&
           BUILD_PATH(expanded, expanded, path + token_length);
}

/* `list` and `object`, which defines $ORIGIN, may be null. */
static bool visit_list(const char *list, const struct loaded_object *object,
                       const struct directory_visitor *visitor)
{
    char entry[PATH_MAX], directory[PATH_MAX];
    while (read_list_entry(&list, entry))
        if (*entry && expand_origin(entry, object, directory) &&
            visitor->visit(directory, visitor->context))
            return true;
    return false;
}

struct object_search {
    const char *soname;
    const struct directory_visitor *visitor;
};

static bool visit_origin(const struct loaded_object *object, void *context)
{
    const struct object_search *search = context;
    char origin[PATH_MAX];
    return strcmp(object->soname, search->soname) == 0 && !object_needs(object, REBLAS_SONAME) &&
           get_origin(object, origin) && search->visitor->visit(origin, search->visitor->context);
}

bool visit_loaded_directories(const char *soname, const struct directory_visitor *visitor)
{
    return visit_loaded_objects(visit_origin, &(struct object_search){soname, visitor});
}

/* /etc/ld.so.cache ends with a string table that holds the paths of all its libraries. */
bool visit_cached_directories(const char *name, const struct directory_visitor *visitor)
{
    const int file = open("/etc/ld.so.cache", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const off_t size = lseek(file, 0, SEEK_END);
    char *cache = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0), directory[PATH_MAX];
    close(file);
    if (cache == MAP_FAILED)
        return false;
    bool is_done = false;
    for (const char *start = cache, *end = cache; end < cache + size && !is_done; ++end)
        if (!*end) {
            is_done = *start == '/' && strcmp(basename(start), name) == 0 &&
                      BUILD_PATH(directory, start) && remove_last_component(directory) &&
                      visitor->visit(directory, visitor->context);
            start = end + 1;
        }
    munmap(cache, size);
    return is_done;
}

struct parent_search {
    struct loaded_object child;
    struct loaded_object parent; /* the first earlier dependent of `child`, else the executable */
};

static bool find_parent(const struct loaded_object *object, void *context)
{
    struct parent_search *search = context;
    const struct loaded_object *child = &search->child;
    if (object->dynamic == child->dynamic)
        return true;
    const bool is_parent =
        object_needs(object, child->soname) || object_needs(object, basename(child->path));
    if (is_parent || !*object->path)
        search->parent = *object;
    return is_parent;
}

/* A DT_RPATH also applies to the dependencies of its object's dependencies. */
static bool visit_rpaths(const struct loaded_object *requester,
                         const struct directory_visitor *visitor)
{
    for (struct loaded_object object = *requester; object.dynamic;) {
        if (!object.has_runpath && visit_list(object.run_path, &object, visitor))
            return true;
        struct parent_search search = {.child = object};
        visit_loaded_objects(find_parent, &search);
        object = search.parent;
    }
    return false;
}

static bool visit_system_directories(const char *name, const struct directory_visitor *visitor)
{
    return visit_cached_directories(name, visitor) ||
           visit_list("/usr/lib/x86_64-linux-gnu:/usr/lib64:/usr/lib", NULL, visitor);
}

bool visit_loader_directories(const struct loaded_object *requester, const char *name,
                              const struct directory_visitor *visitor)
{
    return (!requester->has_runpath && visit_rpaths(requester, visitor)) ||
           visit_list(get_environment_value("LD_LIBRARY_PATH"), NULL, visitor) ||
           (requester->has_runpath && visit_list(requester->run_path, requester, visitor)) ||
           visit_system_directories(name, visitor);
}

static bool visit_run_path(const struct loaded_object *object, void *visitor)
{
    return visit_list(object->run_path, object, visitor);
}

static bool visit_toolkit(const char *root, const struct directory_visitor *visitor)
{
    return visit_subdirectory(root, "/lib64", visitor) || visit_subdirectory(root, "/lib", visitor);
}

bool visit_installation_directories(const char *soname, const char *companion_soname,
                                    const struct directory_visitor *visitor)
{
    const char *const related[] = {soname,
                                   companion_soname,
                                   PRIVATE_DEPENDENCY_SONAMES,
                                   CUDA_SONAME("libnvrtc"),
                                   CUDA_SONAME("libnvJitLink"),
                                   CUDA_SONAME("libcudart")};
    for (int i = 0; i < COUNT_OF(related); ++i)
        if (visit_loaded_directories(related[i], visitor))
            return true;
    return visit_loaded_objects(visit_run_path, (void *)visitor) ||
           visit_python_directories(visitor) ||
           visit_list(get_environment_value("LD_LIBRARY_PATH"), NULL, visitor) ||
           visit_toolkit(get_environment_value("CUDA_HOME"), visitor) ||
           visit_toolkit(get_environment_value("CUDA_PATH"), visitor) ||
           visit_toolkit("/usr/local/cuda-" CUDA_MAJOR_TEXT, visitor) ||
           visit_toolkit("/usr/local/cuda", visitor) ||
           visitor->visit(REBLAS_TOOLKIT_LIBRARIES, visitor->context) ||
           visit_system_directories(soname, visitor);
}

bool check_vendor_file(const char *directory, void *search)
{
    const struct vendor_file_search *file = search;
    struct library_info info;
    return BUILD_PATH(file->path, directory, "/", file->name) &&
           read_library_info(file->path, &info) && !info.is_shim;
}
