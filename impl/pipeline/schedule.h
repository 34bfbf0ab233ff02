/* Assigns each tile of a call's tasks to a slot of device memory, and lists the required copies. A
 * tile is evicted only when its slot is needed, so with enough slots each tile is uploaded once.
 * A schedule depends only on the call and a memory budget, so two processes compute the same one.
 */
#ifndef REBLAS_PIPELINE_SCHEDULE_H
#define REBLAS_PIPELINE_SCHEDULE_H

#include "memory/chunks.h"
#include "pipeline/tile_tasks.h"

enum { MAX_TASK_OPERANDS = 5, NOT_STAGED = -1 };

/* The numbers of tasks, and of chunks in each direction, that must be complete. Tasks, uploads and
 * downloads each start in index order. */
struct dependencies {
    int64_t tasks, chunks[2];
};

/* A tile is dense on the device, and its chunks are consecutive ranges of that memory. */
struct scheduled_copy {
    struct transfer transfer; /* without a device address */
    bool is_direct;           /* a pinned rectangle: one chunk, which bypasses the ring */
    int64_t slot_offset;
    int64_t first_chunk, end_chunk; /* indices among the chunks of all copies in this direction */
    struct dependencies dependencies;
};

struct scheduled_task {
    int64_t slot_offsets[MAX_TASK_OPERANDS]; /* in bytes, or NOT_STAGED */
    struct dependencies dependencies;
};

struct schedule {
    const struct tiling *tiling;
    struct scheduled_task *tasks;
    struct scheduled_copy *copies[2]; /* indexed by direction */
    int64_t task_count, copy_counts[2], chunk_counts[2];
};

/* `schedule` must be zeroed, and be destroyed even after a failure. */
cublasStatus_t schedule_create(struct schedule *schedule, const struct tiling *tiling);
void schedule_destroy(const struct schedule *schedule);

#define SCOPED_SCHEDULE(name) __attribute__((cleanup(schedule_destroy))) struct schedule name = {0}

#endif
