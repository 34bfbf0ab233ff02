/* Shared by the library loading tests. NO_GPU avoids the cost of CUDA initialization. */
#ifndef REBLAS_TESTS_LOADING_H
#define REBLAS_TESTS_LOADING_H

#include "commands.h"
#include "loader/search.h"
#include "releases.h"
#include "suite.h"

#define NO_GPU "export CUDA_VISIBLE_DEVICES=; "
#define LIBRARY_PATH "LD_LIBRARY_PATH=\"$BUILD/lib/reblas\" "
#define OLD_DIRECTORY "\"$BUILD/tests/clients/old\""

/* Sets $real to the path of the installed cuBLAS. */
#define REAL_CUBLAS "real=$(" REBLAS_COMMAND "doctor | sed -n 's/^cuBLAS  *[0-9.]*, //p'); "

/* `text` is the output of tests/clients/programs/gemm_client.c, and `release` an index into
 * `releases`.
 */
static inline void assert_client_dispatched(const char *text, int release)
{
    ASSERT_CONTAINS(text, releases[release].version);
    ASSERT_CONTAINS(text, "created 1\n");
    ck_assert_msg(!strstr(text, "no version information") && !strstr(text, "ld.so"), "%s", text);
}

#endif
