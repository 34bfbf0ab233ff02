#include "loader/search.h"

#include "base/files.h"
#include "base/strings.h"
#include "loader/protocol.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Adds `path` to the list of strings `directories` if it exists and is not yet listed. */
static bool add_directory(const char *path, void *directories)
{
    char directory[PATH_MAX];
    if (!realpath(path, directory))
        return false;
    FOR_EACH_STRING (listed, (struct strings *)directories)
        if (strcmp(listed, directory) == 0)
            return false;
    strings_add(directories, "%s", directory);
    return false;
}

static bool check_directory(const struct required_library *required, const char *directory,
                            char *path)
{
    return snprintf(path, PATH_MAX, "%s/%s", directory, required->soname) < PATH_MAX &&
           access(path, R_OK) == 0 && (!required->is_acceptable || required->is_acceptable(path));
}

static bool check_companion_directory(const struct required_library *required, char *path)
{
    char directory[PATH_MAX];
    void *companion = dlopen(required->companion_soname, RTLD_LAZY | RTLD_LOCAL);
    return companion && get_library_directory(companion, directory) &&
           check_directory(required, directory, path);
}

cublasStatus_t library_find(const struct required_library *required, char *path)
{
    struct strings directories = {0};
    visit_installation_directories(required->soname, required->companion_soname,
                                   &(struct directory_visitor){add_directory, &directories});
    /* A search of an incomplete list could select a different copy than the program's own. */
    if (directories.allocation_failed) {
        free(directories.text);
        return FAIL_NO_HOST_MEMORY();
    }
    bool is_found = false;
    FOR_EACH_STRING (directory, &directories)
        is_found = is_found || check_directory(required, directory, path);
    is_found = is_found || check_companion_directory(required, path);
    if (!is_found) {
        argz_stringify(directories.text, directories.size, ':');
        set_last_error("cannot find a usable %s in %.1500s or the loader's cache; %s",
                       required->soname, directories.text ? directories.text : "any toolkit",
                       required->install_hint);
    }
    free(directories.text);
    return is_found ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

void *open_unredirected(const char *path, int mode)
{
    char absolute_path[PATH_MAX], marked_path[PATH_MAX];
    const bool is_marked = !IS_UNREDIRECTED(path) &&
                           make_absolute(path, absolute_path) == CUBLAS_STATUS_SUCCESS &&
                           BUILD_PATH(marked_path, UNREDIRECTED_PREFIX, absolute_path);
    return dlopen(is_marked ? marked_path : path, mode);
}

cublasStatus_t library_open(const char *path, const struct required_symbol *symbols, int count)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL(CUBLAS_STATUS_NOT_INITIALIZED, "%s", dlerror());
    for (int i = 0; i < count; ++i)
        if (!(*symbols[i].address = dlsym(library, symbols[i].name)))
            return FAIL(CUBLAS_STATUS_NOT_INITIALIZED, "%s does not define the symbol %s", path,
                        symbols[i].name);
    return CUBLAS_STATUS_SUCCESS;
}
