/* The worker process, its protocol and its failures, on an emulated GPU. worker_client checks every
 * result against OpenBLAS. */
#include "host_blas.h"
#include "suite.h"
#include "worker_cases.h"

#include <stdlib.h>

#define EMULATED_GPU                                                                               \
    "export OPENBLAS_NUM_THREADS=1 LD_LIBRARY_PATH=\"$BUILD/tests/clients/emulated_driver\" "      \
    "REBLAS_CUBLAS=" CLIENT("libemulated_cublas.so") "; "
#define REPORTED EMULATED_GPU "REBLAS_ROUTE=gpu REBLAS_REPORT=1 "

/* This little memory gives tiles of 1 MiB, which are evicted and uploaded again. */
#define SMALL_TILES "EMULATED_FREE_MIB=26 "

#define IN_WORKER "vendor  in tiles"
#define BEFORE_ANY_TILE "cpu     the GPU failed  "
#define AFTER_SOME_TILES "cpu     the GPU failed after some tiles"

START_TEST(scenario_passes) { run_worker_case(_i, EMULATED_GPU); }
END_TEST

START_TEST(every_routine_runs_in_the_worker)
{
    const char *report = RUN_CHECKED(REPORTED SMALL_TILES WORKER_CLIENT
                                     "order=1 calls=50 order=9 calls=300 order=560 calls=15");
    ck_assert_int_eq(count_reported_calls(report, IN_WORKER), 365);
}
END_TEST

/* The download ring wraps around. */
START_TEST(output_may_exceed_the_ring)
{
    const char *report = RUN_CHECKED(REPORTED REBLAS_RUN CLIENT("blas_program") "row-major");
    ASSERT_CONTAINS(report, "row-major right");
    ck_assert_int_eq(count_reported_calls(report, IN_WORKER), 1);
}
END_TEST

static const char *const routines[] = {"dgemm",  "zsymm",  "chemm", "dsyrk", "zherk",
                                       "zsyr2k", "zher2k", "ztrmm", "ztrsm"};

/* Each call starts a worker, which dies at its seventh task. */
START_TEST(cpu_finishes_the_call_of_a_killed_worker)
{
    const char *report = RUN_CHECKED(REPORTED SMALL_TILES "EMULATED_FAULT=kill:8 " WORKER_CLIENT
                                                          "routine=%s order=760 seed=%d calls=4",
                                     routines[_i], _i);
    ck_assert_int_ge(count_reported_calls(report, AFTER_SOME_TILES), 1);
}
END_TEST

static const struct {
    const char *fault, *reason, *state;
} faults[] = {
    {"kill:1", BEFORE_ANY_TILE, NO_WORKER},
    {"kill:2", BEFORE_ANY_TILE, NO_WORKER},
    {"fault:1", BEFORE_ANY_TILE, NO_WORKER},
    {"fault:8", AFTER_SOME_TILES, NO_WORKER},
    {"memory:1", "out of device memory", NO_WORKER},
    {"memory:2", "out of device memory", ONE_WORKER},
    {"memory:8", AFTER_SOME_TILES, ONE_WORKER},
    {"stop:8", AFTER_SOME_TILES, NO_WORKER},
};

START_TEST(cpu_finishes_the_call_after_any_failure)
{
    const char *text =
        RUN_CHECKED(REPORTED SMALL_TILES "EMULATED_FAULT=%s " WORKER_CLIENT
                                         "routine=zgemm order=760 calls=1 sleep=200 state",
                    faults[_i].fault);
    ck_assert_int_eq(count_reported_calls(text, faults[_i].reason), 1);
    ASSERT_CONTAINS(text, faults[_i].state);
}
END_TEST

START_TEST(worker_may_be_killed_at_any_moment)
{
    const char *text =
        RUN_CHECKED(REPORTED SMALL_TILES WORKER_CLIENT "order=560 kills=25 order=9 calls=2 state");
    ASSERT_CONTAINS(text, ONE_WORKER);
    ck_assert_int_ge(count_reported_calls(text, "the GPU failed"), 20);
}
END_TEST

/* NumPy's own library, with 64-bit integers and prefixed names, is the only CPU BLAS. */
START_TEST(numpys_own_blas_finishes_its_calls)
{
    const char *text =
        RUN_CHECKED(REPORTED SMALL_TILES
                    "EMULATED_FAULT=kill:8 REBLAS_CPU_BLAS=/missing " REBLAS_RUN PYTHON CLIENT(
                        "numpy_client.py") "1100");
    ASSERT_CONTAINS(text, "right\n");
    ck_assert_int_ge(count_reported_calls(text, AFTER_SOME_TILES), 3);
}
END_TEST

static const char *const setup_faults[] = {
    "export EMULATED_FREE_MIB=10; ",       "ulimit -f 1000; ",
    "export REBLAS_CUBLAS=/missing; ",     "rm lib/reblas/reblas-worker; ",
    "chmod -x lib/reblas/reblas-worker; ", "cp /bin/false lib/reblas/reblas-worker; ",
};

#define COPY_INSTALLATION(directory)                                                               \
    "mkdir '" directory "' && cd '" directory "' && cp -a \"$BUILD/bin\" \"$BUILD/lib\" . && "

START_TEST(cpu_runs_the_call_if_the_worker_cannot)
{
    const char *report = RUN_CHECKED(
        EMULATED_GPU COPY_INSTALLATION(
            "copy %d") "%s REBLAS_ROUTE=gpu REBLAS_REPORT=1 "
                       "bin/reblas run " CLIENT("worker_client") "routine=zgemm order=600 calls=3",
        _i, _i, setup_faults[_i]);
    ck_assert_int_eq(count_reported_calls(report, "  cpu  "), 3);
}
END_TEST

START_TEST(worker_is_found_in_a_moved_installation)
{
    ASSERT_CONTAINS(
        RUN_CHECKED(
            EMULATED_GPU COPY_INSTALLATION("moved here") "REBLAS_ROUTE=gpu bin/reblas run " CLIENT(
                "worker_client") "order=40 calls=1 'shell=readlink /proc/$WORKER/exe'"),
        "/moved here/lib/reblas/reblas-worker\n");
}
END_TEST

START_TEST(idle_worker_frees_device_memory_before_it_exits)
{
    ck_assert_str_eq(
        RUN_CHECKED(
            EMULATED_GPU
            "REBLAS_ROUTE=gpu REBLAS_WORKER_TIMEOUT=6 EMULATED_MEMORY_LOG=memory " WORKER_CLIENT
            "order=40 calls=2 'shell=tail -1 memory' sleep=1600 'shell=tail -1 memory' state"),
        "allocate\nfree\n" ONE_WORKER);
}
END_TEST

/* The program loads CUDA never, before its first call, or after it. */
START_TEST(exclusive_gpu_is_left_to_a_program_with_cuda)
{
    const char *report =
        RUN_CHECKED(REPORTED "EMULATED_COMPUTE_MODE=3 " WORKER_CLIENT "order=40 %s calls=1 %s",
                    _i == 1 ? "load=libcuda.so.1" : "",
                    _i == 2 ? "load=libcuda.so.1 'shell=" DEFINE_WAIT_FOR_EXIT
                              "[ $WORKER = 0 ] || wait_for_exit $WORKER' calls=1"
                            : "");
    ck_assert_int_eq(count_reported_calls(report, IN_WORKER), _i != 1);
    ck_assert_int_eq(count_reported_calls(report, "no GPU"), _i != 0);
}
END_TEST

START_TEST(small_products_start_no_worker)
{
    ck_assert_str_eq(RUN_CHECKED(EMULATED_GPU WORKER_CLIENT "order=160 calls=200 state"),
                     NO_WORKER);
}
END_TEST

/* The routes must not depend on the time that passes between the calls. */
START_TEST(repeated_products_move_to_the_worker_at_the_same_call)
{
    const char *routes[2];
    for (int i = 0; i < 2; ++i)
        routes[i] =
            RUN_CHECKED(EMULATED_GPU "REBLAS_LOG=1 " WORKER_CLIENT
                                     "routine=zgemm order=1100 calls=2 sleep=%d calls=8 2>&1 | "
                                     "grep -oE 'route=.*[)]' | uniq -c",
                        500 * i);
    ck_assert_str_eq(routes[0], routes[1]);
    ASSERT_CONTAINS(routes[0], "route=cpu (the GPU is not started)");
    ASSERT_CONTAINS(routes[0], "route=vendor (in tiles)");
}
END_TEST

START_TEST(prestart_serves_the_first_call_of_the_launched_process_only)
{
    static const char *const options[] = {"--prestart", "--prestart --only blas",
                                          "--only blas --prestart"};
    ck_assert_str_eq(RUN_CHECKED(EMULATED_GPU "REBLAS_LOG=1 " REBLAS_RUN "%s " CLIENT(
                                     "worker_client") "routine=dgemm order=1100 'shell=grep -c "
                                                      "memfd:reblas-worker /proc/$PPID/maps "
                                                      "/proc/self/maps | cut -d: -f2' calls=1 2>&1 "
                                                      "| grep -oE '^[0-9]$|route=.*[)]'",
                                 options[_i]),
                     "1\n0\nroute=vendor (in tiles)\n");
}
END_TEST

START_TEST(program_without_a_cpu_blas_uses_the_worker)
{
    ASSERT_CONTAINS(RUN_CHECKED(EMULATED_GPU "REBLAS_CPU_BLAS=/missing " CLIENT(
                        "blas_program_relinked") "flags 30"),
                    "flags 6 6 0\n30 right\n");
}
END_TEST

START_TEST(netlib_tester_passes)
{
    setenv("LD_LIBRARY_PATH", RUN_CHECKED("printf %%s " CLIENT("emulated_driver")), 1);
    setenv("REBLAS_CUBLAS", RUN_CHECKED("printf %%s " CLIENT("libemulated_cublas.so")), 1);
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    const char *report = run_blas_tester(_i, "gpu");
    ck_assert_int_ge(count_reported_calls(report, IN_WORKER), 10000);
    ck_assert_int_eq(count_reported_calls(report, "  cpu  "),
                     count_reported_calls(report, "nothing to multiply"));
}
END_TEST

SUITE(ON_HOST, REPEATED(scenario_passes, WORKER_CASE_COUNT), TEST(every_routine_runs_in_the_worker),
      TEST(output_may_exceed_the_ring),
      REPEATED(cpu_finishes_the_call_of_a_killed_worker, COUNT_OF(routines)),
      REPEATED(cpu_finishes_the_call_after_any_failure, COUNT_OF(faults)),
      TEST(worker_may_be_killed_at_any_moment),
      TEST_IF(numpys_own_blas_finishes_its_calls, has_numpy_and_scipy),
      REPEATED(cpu_runs_the_call_if_the_worker_cannot, COUNT_OF(setup_faults)),
      TEST(worker_is_found_in_a_moved_installation),
      TEST(idle_worker_frees_device_memory_before_it_exits),
      REPEATED(exclusive_gpu_is_left_to_a_program_with_cuda, 3),
      TEST(small_products_start_no_worker),
      TEST(repeated_products_move_to_the_worker_at_the_same_call),
      REPEATED(prestart_serves_the_first_call_of_the_launched_process_only, 3),
      TEST(program_without_a_cpu_blas_uses_the_worker),
      REPEATED(netlib_tester_passes, BLAS_TESTER_COUNT))
