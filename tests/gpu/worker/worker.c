/* The worker process on a real GPU. worker_client checks every result against OpenBLAS. */
#include "suite.h"
#include "worker_cases.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FEW_THREADS "export OPENBLAS_NUM_THREADS=2; "
#define REPORTED "REBLAS_ROUTE=gpu REBLAS_REPORT=1 "

START_TEST(scenario_passes) { run_worker_case(_i, FEW_THREADS); }
END_TEST

/* cuBLAS's variables are meant for the program's own cuBLAS calls. */
START_TEST(every_routine_runs_in_the_worker_at_full_precision)
{
    const char *report = RUN_CHECKED(
        "NVIDIA_TF32_OVERRIDE=1 REBLAS_ROUTE=%s REBLAS_REPORT=1 " WORKER_CLIENT
        "seed=%d order=1 calls=50 order=40 calls=400 order=2100 calls=20 routine=sgemm calls=2",
        _i ? "gpu" : "vendor", _i);
    ck_assert_int_eq(count_reported_calls(report, "in tiles"), 472);
}
END_TEST

START_TEST(worker_may_be_killed_at_200_random_moments)
{
    const char *text = RUN_CHECKED(
        FEW_THREADS
        "for seed in 1 2 3 4 5 6 7 8; do " REPORTED WORKER_CLIENT
        "seed=$seed order=1200 kills=25 order=9 calls=2 state 'shell=echo $WORKER >>workers' "
        ">kills$seed 2>&1 & done; wait; " DEFINE_WAIT_FOR_EXIT
        "for worker in $(cat workers); do wait_for_exit $worker || exit; done; cat kills?");
    ck_assert_msg(count_occurrences(text, ONE_WORKER) == 8, "%.2000s", text);
    const int partial_count = count_reported_calls(text, "the GPU failed after some tiles");
    printf("%d calls lost their worker, %d of them after some tiles\n",
           count_reported_calls(text, "the GPU failed"), partial_count);
    ck_assert_int_gt(partial_count, 0);
}
END_TEST

START_TEST(address_space_limit_is_left_to_the_program)
{
    ASSERT_CONTAINS(RUN_CHECKED(FEW_THREADS "ulimit -v 16777216; REBLAS_ROUTE=gpu " WORKER_CLIENT
                                            "order=1500 calls=2 reserve=8"),
                    "reserved=1\n");
}
END_TEST

START_TEST(forked_child_can_use_cuda)
{
    ck_assert_str_eq(
        RUN_CHECKED(FEW_THREADS "REBLAS_ROUTE=gpu " WORKER_CLIENT "order=40 calls=1 fork cuda"),
        "cuInit=0\ncuInit=0\ncuInit=0\ncuInit=0\n");
}
END_TEST

/* The lock takes the quota of all other workers. */
START_TEST(worker_does_not_exceed_the_share_of_all_workers)
{
    const int file = open("/dev/nvidiactl", O_RDWR | O_CLOEXEC);
    OK(fcntl(file, F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK}));
    ck_assert_int_eq(count_reported_calls(RUN_CHECKED(REPORTED WORKER_CLIENT "order=40 calls=1"),
                                          "out of device memory"),
                     1);
}
END_TEST

static bool can_lock_device_file(void)
{
    const int file = open("/dev/nvidiactl", O_RDWR | O_CLOEXEC);
    const bool can_lock = fcntl(file, F_OFD_GETLK, &(struct flock){.l_type = F_WRLCK}) == 0;
    close(file);
    return can_lock;
}

/* The call's tiles take 384 MB. */
START_TEST(idle_worker_keeps_only_its_context)
{
    const char *text = RUN_CHECKED(
        "used='shell=nvidia-smi --query-gpu=memory.used --format=csv,noheader,nounits -i 0'; "
        "REBLAS_ROUTE=gpu REBLAS_WORKER_TIMEOUT=12 " WORKER_CLIENT
        "routine=dgemm order=9 calls=1 sleep=2500 \"$used\" order=4000 calls=1 \"$used\" "
        "sleep=2500 \"$used\"");
    char *end;
    const long context_mib = strtol(text, &end, 10), busy_mib = strtol(end, &end, 10),
               idle_mib = strtol(end, &end, 10);
    printf("MiB in use: %ld with a context, %ld after a call, %ld when idle\n", context_mib,
           busy_mib, idle_mib);
    ck_assert_int_ge(busy_mib, context_mib + 128);
    ck_assert_int_le(idle_mib, context_mib + 64);
}
END_TEST

SUITE(ON_GPU, REPEATED(scenario_passes, WORKER_CASE_COUNT),
      REPEATED(every_routine_runs_in_the_worker_at_full_precision, 2),
      TEST(worker_may_be_killed_at_200_random_moments),
      TEST(address_space_limit_is_left_to_the_program), TEST(forked_child_can_use_cuda),
      TEST_IF(worker_does_not_exceed_the_share_of_all_workers, can_lock_device_file),
      TEST(idle_worker_keeps_only_its_context))
