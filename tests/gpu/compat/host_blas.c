/* Offloads the calls of programs that use only the host BLAS interface to the GPU. */
#include "host_blas.h"
#include "commands.h"
#include "runtime.h"
#include "shim_functions.h"
#include "suite.h"

#include <stdlib.h>

#define PROGRAM REBLAS_RUN CLIENT("blas_program")
#define ON_GPU_ROUTE "REBLAS_ROUTE=gpu REBLAS_REPORT=1 "

START_TEST(large_calls_are_tiled)
{
    const char *text = RUN_CHECKED(ON_GPU_ROUTE PROGRAM "flags row-major solve2500");
    ASSERT_CONTAINS(
        text, "xerbla DGEMM 8\nxerbla DGEMM 8\nflags 6 6 0\nrow-major right\nsolve2500 right\n");
    /* A and B are uploaded once; C is uploaded and downloaded. */
    ASSERT_CONTAINS(text, "in tiles                                184549376\n");
}
END_TEST

START_TEST(worker_takes_over_repeated_products)
{
    const char *text = RUN_CHECKED("OPENBLAS_NUM_THREADS=1 REBLAS_LOG=1 " PROGRAM
                                   "1500x30 maps 2>&1 | grep -oE 'route=.*[)]|right|libcu' | uniq");
    ck_assert_str_eq(text, "route=cpu (the GPU is not started)\nroute=vendor (in tiles)\nright\n");
}
END_TEST

START_TEST(one_large_call_starts_a_worker_in_the_parent_and_in_each_child)
{
    const char *text =
        RUN_CHECKED("OPENBLAS_NUM_THREADS=1 REBLAS_LOG=1 " PROGRAM "2 3500 fork 2 3500");
    ck_assert_int_eq(count_occurrences(text, "route=vendor (in tiles)"), 5);
    ck_assert_int_eq(count_occurrences(text, " right\n"), 10);
}
END_TEST

/* Each count ends the program at a different stage of the worker's start. */
START_TEST(exit_or_fork_during_the_workers_start_is_safe)
{
    const char *text =
        RUN_CHECKED("export OPENBLAS_NUM_THREADS=1; for count in 3 4 5 7; do (" PROGRAM
                    "1100x$count || echo failed) & "
                    "(" PROGRAM "1100x$count fork 1100 || echo failed) & done; wait");
    ck_assert_msg(count_occurrences(text, " right\n") == 24 && count_occurrences(text, "\n") == 24,
                  "%s", text);
}
END_TEST

START_TEST(multiprocessing_and_joblib_processes_have_their_own_workers)
{
    ck_assert_str_eq(RUN_CHECKED("REBLAS_ROUTE=gpu " REBLAS_RUN PYTHON
                                 "-W ignore " CLIENT("parallel_client.py")),
                     "13 right\n");
}
END_TEST

static bool has_joblib(void) { return has_python_module("joblib"); }

START_TEST(mpi_rank_selects_from_the_gpu_list)
{
    const char *text = RUN_CHECKED(
        "echo NVBLAS_GPU_LIST 63 0 >list.conf; for rank in OMPI_COMM_WORLD_LOCAL_RANK=3 "
        "MPI_LOCALRANKID=2; do "
        "env $rank NVBLAS_CONFIG_FILE=list.conf REBLAS_ROUTE=gpu REBLAS_LOG=1 " PROGRAM
        "2; done 2>&1 | grep -oE 'route=[a-z]*|right'");
    ck_assert_str_eq(text, "route=gpu\nright\nroute=cpu\nright\n");
}
END_TEST

START_TEST(pinned_and_managed_outputs_are_complete_on_return)
{
    enum { N = 300 };
    setenv("REBLAS_ROUTE", "gpu", 1);
    fortran_dgemm *dgemm = get_shim_function("reblas/libreblas_blas.so", "dgemm_");
    const int n = N;
    for (enum memory kind = PINNED; kind <= MANAGED; ++kind) {
        double *a = allocate_doubles(kind, N * N, 2), *c = allocate_doubles(kind, N * N, 1);
        dgemm("N", "T", &n, &n, &n, &(double){1}, a, &n, a, &n, &(double){3}, c, &n);
        ck_assert(c[N * N - 1] == 4 * N + 3 && c[0] == 4 * N + 3);
    }
}
END_TEST

START_TEST(numpy_and_scipy_multiply_on_the_gpu)
{
    const char *text = RUN_CHECKED(ON_GPU_ROUTE REBLAS_RUN PYTHON CLIENT("numpy_client.py") "1500");
    ASSERT_CONTAINS(text, "right\n");
    ck_assert_int_eq(count_occurrences(text, "in tiles"), 5);
}
END_TEST

START_TEST(scalapack_example_gives_the_same_factors)
{
    const char *text = RUN_CHECKED(
        "norm() { " MPIRUN
        "\"$@\" \"$BUILD/examples/scalapack\" 1500 | grep -o 'norm.*' | uniq; }; "
        "export REBLAS_ROUTE=gpu REBLAS_REPORT=ranks; a=$(norm); [ \"$a\" ] && [ \"$a\" "
        "= \"$(norm " REBLAS_RUN ")\" ] && cat ranks");
    ck_assert_int_eq(count_occurrences(text, ", rank "), 4);
    ck_assert_int_eq(count_occurrences(text, "  cpu  "), 0);
}
END_TEST

SUITE(ON_GPU, TEST(large_calls_are_tiled), TEST(worker_takes_over_repeated_products),
      TEST(one_large_call_starts_a_worker_in_the_parent_and_in_each_child),
      TEST(exit_or_fork_during_the_workers_start_is_safe),
      TEST_IF(multiprocessing_and_joblib_processes_have_their_own_workers, has_joblib),
      TEST(mpi_rank_selects_from_the_gpu_list),
      TEST(pinned_and_managed_outputs_are_complete_on_return),
      TEST_IF(numpy_and_scipy_multiply_on_the_gpu, has_numpy_and_scipy),
      TEST_IF(scalapack_example_gives_the_same_factors, has_scalapack))
