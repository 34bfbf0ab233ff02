#include "base/ranks.h"

#include "base/common.h"
#include "base/settings.h"

#include <stddef.h>

/* The environment variables of one launcher. A name is null if the launcher has no such variable.
 * Without `local_size`, the ranks are assumed to be distributed evenly over the nodes. */
struct launcher {
    const char *world_rank, *local_rank, *local_size, *world_size, *node_count;
};

/* Innermost first: an mpirun inherits the variables of the Flux or Slurm job that contains it. */
static const struct launcher launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE", NULL,
     NULL},
    {"PMI_RANK", "MPI_LOCALRANKID", "MPI_LOCALNRANKS", NULL, NULL},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE", NULL, NULL},
    {"PMIX_RANK", "PMI_LOCAL_RANK", "PMI_LOCAL_SIZE", NULL, NULL},
    {"PALS_RANKID", "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", NULL, NULL},
    {"FLUX_TASK_RANK", "FLUX_TASK_LOCAL_ID", NULL, "FLUX_JOB_SIZE", "FLUX_JOB_NNODES"},
    {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE", NULL, NULL},
};

/* Returns -1 if the variable `name` is unset or less than `minimum`. */
static int read_variable(const char *name, int minimum)
{
    return get_environment_integer((const char *[]){name, NULL}, minimum, -1);
}

int get_world_rank(void)
{
    int rank = NO_RANK;
    for (int i = 0; i < COUNT_OF(launchers) && rank < 0; ++i)
        rank = read_variable(launchers[i].world_rank, 0);
    return rank;
}

int get_local_rank(void)
{
    int rank = -1;
    for (int i = 0; i < COUNT_OF(launchers) && rank < 0; ++i)
        rank = read_variable(launchers[i].local_rank, 0);
    return rank < 0 ? 0 : rank;
}

int get_local_size(void)
{
    for (int i = 0; i < COUNT_OF(launchers); ++i) {
        const int size = read_variable(launchers[i].local_size, 1),
                  world_size = read_variable(launchers[i].world_size, 1),
                  node_count = read_variable(launchers[i].node_count, 1);
        if (size > 0)
            return size;
        if (world_size > 0 && node_count > 0)
            return (int)ceil_div(world_size, node_count);
    }
    return 1;
}
