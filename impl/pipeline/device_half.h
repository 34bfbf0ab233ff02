/* The half of the pipeline that uses the GPU: one thread enqueues each upload, task and download
 * once its dependencies are complete. It accesses the caller's arrays only if they are pinned. */
#ifndef REBLAS_PIPELINE_DEVICE_HALF_H
#define REBLAS_PIPELINE_DEVICE_HALF_H

#include "memory/mapped_result_buffer.h"
#include "pipeline/exchange.h"
#include "pipeline/schedule.h"

/* The caller sets the first three fields, and zeroes the others. */
struct device_half {
    const struct schedule *schedule;
    char *slots;
    cublasStatus_t (*run_task)(struct call *); /* receives operands in device memory */

    enum route route; /* of the last task */
    int64_t started_tasks;
    struct saved_error error; /* the cause of POLL_FAILED */

    struct mapped_result_buffer *counters;
    struct task_cursor cursor;
    struct ring rings[2]; /* indexed by direction, as are the following arrays */
    int64_t started_copies[2], started_chunks[2];
    int64_t progress;          /* increases with each started operation and each completed task */
    int64_t last_upload_start; /* the first chunk of the last batch of uploads */
};

/* `exchange` must be pinned. The call's queue must be open, and its stream idle. */
cublasStatus_t device_half_begin(struct device_half *half, struct exchange *exchange);

/* A `poll` function for struct device_poller. */
enum poll_result device_half_poll(void *half, bool is_long_wait);

/* Waits for all enqueued work, and returns the first error. */
cublasStatus_t device_half_end(struct device_half *half);

#endif
