#include "loader/python_directories.h"

#include "base/settings.h"
#include "loader/objects.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

typedef bool visit_function(const char *directory, const struct directory_visitor *visitor);

/* Calls `visit` for each entry of `parent` whose name starts with `prefix`. */
static bool visit_entries(const char *parent, const char *prefix, visit_function *visit,
                          const struct directory_visitor *visitor)
{
    enum { BUFFER_BYTES = 1024 };
    _Alignas(struct dirent64) char entries[BUFFER_BYTES];
    char path[PATH_MAX];
    const int file = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool is_done = false;
    for (ssize_t size; !is_done && (size = getdents64(file, entries, sizeof entries)) > 0;)
        for (ssize_t offset = 0; !is_done && offset < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + offset);
            is_done = *entry->d_name != '.' && starts_with(entry->d_name, prefix) &&
                      BUILD_PATH(path, parent, "/", entry->d_name) && visit(path, visitor);
            offset += entry->d_reclen;
        }
    close(file);
    return is_done;
}

static bool visit_package(const char *package, const struct directory_visitor *visitor)
{
    return visit_subdirectory(package, "/lib", visitor);
}

/* `directory` is an entry of sys.path. */
static bool visit_import_directory(const char *directory, const struct directory_visitor *visitor)
{
    char packages[PATH_MAX];
    return BUILD_PATH(packages, directory, "/nvidia") &&
           visit_entries(packages, "", visit_package, visitor);
}

static bool visit_site_packages(const char *parent, const struct directory_visitor *visitor)
{
    return visit_entries(parent, "site-packages", visit_import_directory, visitor) ||
           visit_entries(parent, "dist-packages", visit_import_directory, visitor);
}

/* `prefix` is the root of a virtual or conda environment, or null. */
static bool visit_environment(const char *prefix, const struct directory_visitor *visitor)
{
    char lib[PATH_MAX];
    return BUILD_PATH(lib, prefix, "/lib") &&
           (visit_entries(lib, "python3", visit_site_packages, visitor) ||
            visitor->visit(lib, visitor->context));
}

/* Visits the environment of `executable` if that is PREFIX/bin/python*. A relative path refers to
 * the initial working directory, which is PWD if the program has since called chdir. */
static bool visit_interpreter(const char *executable, const struct directory_visitor *visitor)
{
    char prefix[PATH_MAX];
    if (!executable || !starts_with(basename(executable), "python") || !strchr(executable, '/'))
        return false;
    const bool uses_pwd = *executable != '/' && access(executable, F_OK) != 0;
    return BUILD_PATH(prefix, uses_pwd ? get_environment_value("PWD") : "", uses_pwd ? "/" : "",
                      executable) &&
           remove_last_component(prefix) && BUILD_PATH(prefix, prefix, "/..") &&
           visit_environment(prefix, visitor);
}

/* The path of a loaded extension module contains an entry of sys.path, such as the user's
 * site-packages. */
static bool visit_extension_module(const struct loaded_object *object, void *visitor)
{
    char directory[PATH_MAX];
    char *match = BUILD_PATH(directory, object->path) ? strstr(directory, "-packages/") : NULL;
    if (!match)
        return false;
    match[strlen("-packages")] = '\0';
    return visit_import_directory(directory, visitor);
}

static bool visit_python_path(const struct directory_visitor *visitor)
{
    char directory[PATH_MAX];
    for (const char *list = get_environment_value("PYTHONPATH"); read_list_entry(&list, directory);)
        if (*directory && visit_import_directory(directory, visitor))
            return true;
    return false;
}

/* In a virtual environment, /proc/self/exe is the base interpreter. The environment's interpreter
 * is argv[0] for a script with a #! line, and AT_EXECFN if it was found in PATH. */
bool visit_python_directories(const struct directory_visitor *visitor)
{
    return visit_python_path(visitor) ||
           visit_loaded_objects(visit_extension_module, (void *)visitor) ||
           visit_interpreter(program_invocation_name, visitor) ||
           visit_interpreter((const char *)getauxval(AT_EXECFN), visitor) ||
           visit_environment(get_environment_value("VIRTUAL_ENV"), visitor) ||
           visit_environment(get_environment_value("CONDA_PREFIX"), visitor);
}
