/* Splits a level-3 call into tasks, which are calls on tiles of its matrices. All tasks of one
 * output tile precede those of the next. */
#ifndef REBLAS_PIPELINE_TILE_TASKS_H
#define REBLAS_PIPELINE_TILE_TASKS_H

#include "call/call.h"

/* The reason that the log and the report give for a tiled call. */
#define TILED_REASON "in tiles"

/* AXIS_LINE indexes the tile rows of C, or its tile columns if side is right, and AXIS_PANEL the
 * other dimension of C, which is grouped into panels. Each line of a panel is finished before the
 * next, so the panel's tiles of B are reused for every line. */
enum tiling_axis { AXIS_LINE, AXIS_PANEL, AXIS_K, TILING_AXIS_COUNT };

struct tiling {
    const struct call *call;
    int64_t extents[TILING_AXIS_COUNT], tile_sizes[TILING_AXIS_COUNT],
        tile_counts[TILING_AXIS_COUNT];
    int64_t panel_tiles;
    int64_t slot_count, slot_bytes, chunk_bytes; /* set by tiling_fit */
    _Alignas(VECTOR_BYTES) char alpha[2][VECTOR_BYTES], beta[VECTOR_BYTES], minus_one[VECTOR_BYTES];
};

/* Initializes `tiling` with one panel, and tiles of about `elements` elements. */
void tiling_init(struct tiling *tiling, const struct call *call, int64_t elements);

/* Return the element count of the largest tile, and upper bounds on the numbers of distinct tiles
 * and of tasks. */
int64_t tiling_get_max_tile_elements(const struct tiling *tiling);
int64_t tiling_get_max_tile_count(const struct tiling *tiling);
double tiling_get_max_task_count(const struct tiling *tiling);

/* A position in the sequence of tasks; zero-initialize it. */
struct task_cursor {
    int64_t panel_start, line, panel_offset, k_index;
};

struct tile_task {
    struct call call;      /* its operands point into the caller's arrays */
    bool is_last_for_tile; /* no later task writes this output tile */
};

/* Stores the task at `cursor` in `task` and advances `cursor`. Returns false after the last
 * task. */
bool get_next_task(const struct tiling *tiling, struct task_cursor *cursor, struct tile_task *task);

/* Runs the tasks of all output tiles after the first `completed_tiles`, on the caller's arrays. */
cublasStatus_t run_remaining_tasks(const struct tiling *tiling, int64_t completed_tiles,
                                   cublasStatus_t (*run_task)(struct call *));

#endif
