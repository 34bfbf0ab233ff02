/* The search order for NVIDIA's libraries, tested with a mock library name. */
#include "commands.h"
#include "suite.h"

#include "loader/search.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static const struct required_library mock_library = {"libmock.so.13", "libmock.so.13", "install it",
                                                     NULL};

static void set_path_variable(const char *variable, const char *directory)
{
    setenv(variable, get_scratch_path(directory), 1);
}

START_TEST(python_environments_precede_library_path_and_toolkit)
{
    static const char *const directories[] = {"target/nvidia/cu13/lib",
                                              "venv/lib/python3.12/site-packages/nvidia/cu13/lib",
                                              "conda/lib", "on the path", "toolkit/lib64"};
    char path[PATH_MAX];
    set_path_variable("PYTHONPATH", "target");
    set_path_variable("VIRTUAL_ENV", "venv");
    set_path_variable("CONDA_PREFIX", "conda");
    set_path_variable("CUDA_HOME", "toolkit");
    set_path_variable("LD_LIBRARY_PATH", "on the path");
    for (int i = 0; i < COUNT_OF(directories); ++i)
        RUN_CHECKED("mkdir -p '%s' && touch '%s/libmock.so.13'", directories[i], directories[i]);
    for (int i = 0; i < COUNT_OF(directories); ++i) {
        OK(library_find(&mock_library, path));
        ASSERT_CONTAINS(path, directories[i]);
        OK(remove(path));
    }
    ck_assert_int_eq(library_find(&mock_library, path), CUBLAS_STATUS_NOT_INITIALIZED);
    ASSERT_CONTAINS(get_last_error(), "cannot find a usable libmock.so.13 in ");
    ASSERT_CONTAINS(get_last_error(), "/conda/lib:");
    ASSERT_CONTAINS(get_last_error(), "; install it");
}
END_TEST

SUITE(ON_HOST, TEST(python_environments_precede_library_path_and_toolkit))
