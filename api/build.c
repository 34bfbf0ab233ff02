#include "native.h"

#include "build/build.h"

#include <stdlib.h>

static struct build *unwrap_build(reblas_build build) { return (struct build *)build; }

reblas_status reblas_build_create(reblas_build *build, reblas_output output)
{
    REQUIRE_NON_NULL(build);
    REQUIRE_RANGE(output, REBLAS_LTO_IR, REBLAS_EXECUTABLE);
    struct build *created = calloc(1, sizeof *created);
    if (!created)
        return FAIL_NO_HOST_MEMORY();
    created->output = output;
    *build = (reblas_build)created;
    return REBLAS_SUCCESS;
}

reblas_status reblas_build_destroy(reblas_build build)
{
    if (build)
        build_free(unwrap_build(build));
    return REBLAS_SUCCESS;
}

reblas_status reblas_build_add_source(reblas_build build, const char *name, const char *source)
{
    REQUIRE_NON_NULL(build);
    REQUIRE_NON_NULL(name);
    REQUIRE_NON_NULL(source);
    return build_add_source(unwrap_build(build), name, source);
}

reblas_status reblas_build_add_file(reblas_build build, const char *path)
{
    REQUIRE_NON_NULL(build);
    REQUIRE_NON_NULL(path);
    return build_add_file(unwrap_build(build), path);
}

reblas_status reblas_build_set(reblas_build build, reblas_build_option option, const char *text)
{
    REQUIRE_NON_NULL(build);
    REQUIRE_NON_NULL(text);
    REQUIRE_RANGE(option, REBLAS_ARCHITECTURE, REBLAS_WORKING_FOLDER);
    return build_set_option(unwrap_build(build), option, text);
}

reblas_status reblas_build_set_flag(reblas_build build, reblas_build_flag flag, int is_set)
{
    REQUIRE_NON_NULL(build);
    REQUIRE_RANGE(flag, REBLAS_KEEP_INTERMEDIATES, REBLAS_DRY_RUN);
    unwrap_build(build)->flags[flag] = is_set;
    return REBLAS_SUCCESS;
}

reblas_status reblas_build_set_listeners(reblas_build build, reblas_listener on_command,
                                         reblas_listener on_output, void *user)
{
    REQUIRE_NON_NULL(build);
    unwrap_build(build)->on_command = on_command;
    unwrap_build(build)->on_output = on_output;
    unwrap_build(build)->user = user;
    return REBLAS_SUCCESS;
}

reblas_status reblas_build_run(reblas_build build, const char **path)
{
    REQUIRE_NON_NULL(build);
    REQUIRE_NON_NULL(path);
    TRY(build_run(unwrap_build(build)));
    *path = unwrap_build(build)->path;
    return REBLAS_SUCCESS;
}

reblas_status reblas_build_log(reblas_build build, const char **log)
{
    REQUIRE_NON_NULL(build);
    REQUIRE_NON_NULL(log);
    *log = unwrap_build(build)->log ? unwrap_build(build)->log : "";
    return REBLAS_SUCCESS;
}
