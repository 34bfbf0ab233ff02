/* This process's rank in an MPI job, read from the launcher's environment variables. */
#ifndef REBLAS_BASE_RANKS_H
#define REBLAS_BASE_RANKS_H

enum { NO_RANK = -1 };

/* Returns the rank in MPI_COMM_WORLD, or NO_RANK. */
int get_world_rank(void);

/* get_local_rank returns the rank among the job's processes on this node, and get_local_size their
 * count. Outside a job, they return 0 and 1. */
int get_local_rank(void);
int get_local_size(void);

#endif
