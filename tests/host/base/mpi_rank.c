/* The rank variables of each MPI launcher. */
#include "suite.h"

#include "base/ranks.h"

#include <stdio.h>
#include <stdlib.h>

#define SLURM_JOB "SLURM_PROCID=9 SLURM_LOCALID=8 SLURM_STEP_TASKS_PER_NODE=16(x2) "

/* Each environment describes world rank 5, which is local rank 1 of 4, inside a Slurm job. */
static const char *const environments[] = {
    SLURM_JOB "OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_LOCAL_RANK=1 OMPI_COMM_WORLD_LOCAL_SIZE=4",
    SLURM_JOB "PMI_RANK=5 MPI_LOCALRANKID=1 MPI_LOCALNRANKS=4",
    SLURM_JOB "MV2_COMM_WORLD_RANK=5 MV2_COMM_WORLD_LOCAL_RANK=1 MV2_COMM_WORLD_LOCAL_SIZE=4",
    SLURM_JOB "PMI_RANK=5 PMI_LOCAL_RANK=1 PMI_LOCAL_SIZE=4",
    SLURM_JOB "PALS_RANKID=5 PALS_LOCAL_RANKID=1 PALS_LOCAL_SIZE=4",
    SLURM_JOB "FLUX_TASK_RANK=5 FLUX_TASK_LOCAL_ID=1 FLUX_JOB_SIZE=7 FLUX_JOB_NNODES=2",
    "SLURM_PROCID=5 SLURM_LOCALID=1 SLURM_STEP_TASKS_PER_NODE=4(x2)",
};

START_TEST(innermost_launcher_gives_the_ranks)
{
    clearenv();
    ck_assert(get_world_rank() == NO_RANK && get_local_rank() == 0 && get_local_size() == 1);
    static char assignments[256];
    snprintf(assignments, sizeof assignments, "%s", environments[_i]);
    for (char *remaining = assignments; remaining;)
        OK(putenv(strsep(&remaining, " ")));
    ck_assert_int_eq(get_world_rank(), 5);
    ck_assert_int_eq(get_local_rank(), 1);
    ck_assert_int_eq(get_local_size(), 4);
}
END_TEST

SUITE(ON_HOST, REPEATED(innermost_launcher_gives_the_ranks, COUNT_OF(environments)))
