#include "loader/vendor_libraries.h"

#include "base/common.h"

const struct vendor_release *find_vendor_release(const char *soname)
{
    for (int i = 0; i < RELEASE_COUNT; ++i)
        if (strcmp(vendor_releases[i].soname, soname) == 0)
            return &vendor_releases[i];
    return NULL;
}

const struct vendor_library *find_vendor_library(const char *file_name)
{
    for (int i = 0; i < LIBRARY_COUNT; ++i)
        if (starts_with(file_name, vendor_libraries[i].unversioned_name))
            return &vendor_libraries[i];
    return NULL;
}

const char *get_soname_suffix(const struct vendor_release *release)
{
    return release->soname + strlen(vendor_libraries[release->library].unversioned_name);
}
