#include "device/launch_overlap.h"

#include "base/clock.h"

/* The driver cannot report a stream's last operation. But a launch takes 2 to 5 us of host time,
 * depending on the host, so a thread that re-enters reblas within half of its fastest launch has
 * launched no other kernel. This caps that interval while only slow launches have been timed. */
enum { MAX_INTERVAL_NS = 2000 };

/* Another thread may still have launched into the same stream, so the grid must leave half of the
 * GPU's thread slots free. */
enum { MAX_THREADS_PER_SM = 1024 };

static _Thread_local struct {
    const struct gpu *gpu;
    CUstream stream;
    int64_t time_ns, interval_ns;
} stream_tail = {.interval_ns = MAX_INTERVAL_NS};

bool can_overlap_launch(const struct queue *queue, int64_t thread_count)
{
    const struct gpu *gpu = queue->gpu;
    /* Captured graphs get only default edges, which every tool supports. */
    return gpu->architecture >= 90 && !queue->is_capturing &&
           thread_count <= (int64_t)gpu->sm_count * MAX_THREADS_PER_SM && stream_tail.gpu == gpu &&
           stream_tail.stream == queue->stream &&
           queue->entry_time_ns - stream_tail.time_ns < stream_tail.interval_ns;
}

void record_stream_tail(const struct queue *queue)
{
    stream_tail.gpu = queue->gpu;
    stream_tail.stream = queue->stream;
    stream_tail.time_ns = get_time_ns();
    stream_tail.interval_ns =
        min_i64(stream_tail.interval_ns, (stream_tail.time_ns - queue->entry_time_ns) / 2);
}
