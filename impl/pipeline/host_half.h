/* The half of the pipeline that accesses the caller's arrays: threads pack input tiles into the
 * upload ring, and commit output tiles from the download ring. It makes no CUDA call.
 *
 * A tile is committed only after all of it has arrived, and in task order. Whenever the device half
 * fails, the output therefore consists of complete tiles followed by unmodified ones. */
#ifndef REBLAS_PIPELINE_HOST_HALF_H
#define REBLAS_PIPELINE_HOST_HALF_H

#include "pipeline/exchange.h"
#include "pipeline/schedule.h"

/* The calling thread calls `poll(context, is_long_wait)` until that reports POLL_FINISHED or
 * POLL_FAILED. `is_long_wait` permits slow checks for a failure. */
struct device_poller {
    enum poll_result (*poll)(void *context, bool is_long_wait);
    void *context;
    bool runs_device_half; /* `poll` does the work itself, so the thread should not be delayed */
};

/* Returns the number of committed output tiles, and adds the copied bytes to `*moved_bytes`. */
int64_t run_host_half(const struct schedule *schedule, struct exchange *exchange,
                      const struct device_poller *poller, int64_t *moved_bytes);

#endif
