#include "pipeline/host_half.h"

#include "base/backoff.h"
#include "base/thread_pool.h"

/* Waking a thread takes as long as copying MIN_BYTES_PER_THREAD. From
 * MIN_THREADS_WITH_POLLER threads on, one CPU is left to the device half. */
enum { MIN_BYTES_PER_THREAD = 256 << 10, MIN_THREADS_WITH_POLLER = 4 };

struct host_half {
    const struct schedule *schedule;
    struct exchange *exchange;
    const struct device_poller *poller;
    pthread_t caller;
    _Atomic int thread_count;
    _Atomic bool has_failed;
    _Atomic int64_t moved_bytes;
    _Alignas(CACHE_LINE_BYTES) _Atomic int64_t next_chunks[2];
};

/* Both arrays are indexed by direction. */
struct copy_thread {
    struct host_half *half;
    struct ring rings[2];
    const struct scheduled_copy *copies[2]; /* of the last chunk that the thread examined */
    int64_t moved_bytes;
};

static struct copy_thread make_copy_thread(struct host_half *half)
{
    struct copy_thread thread = {.half = half};
    for (enum direction direction = TO_DEVICE; direction <= TO_HOST; ++direction) {
        thread.rings[direction] =
            make_ring(half->exchange, direction, half->schedule->tiling->chunk_bytes);
        thread.copies[direction] = half->schedule->copies[direction];
    }
    return thread;
}

/* A chunk consists of the end of one column, whole columns, and the start of another. */
static void copy_chunk(struct copy_thread *thread, enum direction direction, int64_t chunk)
{
    const struct scheduled_copy *copy = thread->copies[direction];
    const struct transfer *transfer = &copy->transfer;
    const struct ring *ring = &thread->rings[direction];
    const int64_t rows = transfer->shape.rows, tile_elements = rows * transfer->shape.columns,
                  chunk_elements = ring->chunk_bytes / transfer->element_bytes,
                  begin = (chunk - copy->first_chunk) * chunk_elements,
                  end = min_i64(begin + chunk_elements, tile_elements);
    if (copy->is_direct)
        thread->moved_bytes += tile_elements * transfer->element_bytes;
    for (int64_t index = begin; index < end && !copy->is_direct;) {
        const int64_t first_row = index % rows, row_count = min_i64(rows - first_row, end - index);
        const struct chunk block = {first_row, row_count, index / rows,
                                    row_count == rows ? (end - index) / rows : 1};
        thread->moved_bytes += chunk_copy(
            transfer, &block,
            ring_get_buffer(ring, chunk) + (index - begin) * transfer->element_bytes, direction);
        index += block.rows * block.columns;
    }
    ring_mark_host_chunk(ring, chunk);
}

static bool is_chunk_ready(struct copy_thread *thread, enum direction direction, int64_t chunk)
{
    const struct ring *ring = &thread->rings[direction];
    if (chunk >= thread->half->schedule->chunk_counts[direction])
        return false;
    while (chunk >= thread->copies[direction]->end_chunk)
        ++thread->copies[direction];
    if (direction == TO_HOST)
        return chunk < ring->progress->device_chunks;
    const int64_t required_downloads = thread->copies[TO_DEVICE]->dependencies.chunks[TO_HOST];
    return chunk < ring->progress->device_chunks + ring->capacity &&
           (!required_downloads ||
            ring_count_host_chunks(&thread->rings[TO_HOST]) >= required_downloads);
}

static bool try_copy_chunk(struct copy_thread *thread, enum direction direction)
{
    _Atomic int64_t *next_chunk = &thread->half->next_chunks[direction];
    for (int64_t chunk = *next_chunk; is_chunk_ready(thread, direction, chunk);)
        if (atomic_compare_exchange_weak(next_chunk, &chunk, chunk + 1)) {
            copy_chunk(thread, direction, chunk);
            return true;
        }
    return false;
}

static bool has_unclaimed_chunks(const struct host_half *half)
{
    return half->next_chunks[TO_HOST] < half->schedule->chunk_counts[TO_HOST] ||
           half->next_chunks[TO_DEVICE] < half->schedule->chunk_counts[TO_DEVICE];
}

static void run_copy_thread(void *argument)
{
    struct host_half *half = argument;
    const struct device_poller *poller = half->poller;
    struct copy_thread thread = make_copy_thread(half);
    bool is_polling = pthread_equal(pthread_self(), half->caller);
    ++half->thread_count;
    for (struct backoff backoff = {0};
         !half->has_failed && (is_polling || has_unclaimed_chunks(half));) {
        const enum poll_result result =
            is_polling ? poller->poll(poller->context, backoff.is_sleeping) : POLL_IDLE;
        if (result == POLL_FAILED)
            half->has_failed = true;
        is_polling &= result != POLL_FINISHED;
        const bool may_copy = !is_polling || !poller->runs_device_half ||
                              half->thread_count < MIN_THREADS_WITH_POLLER;
        /* Downloads have priority, because they free tile slots. */
        if ((may_copy &&
             (try_copy_chunk(&thread, TO_HOST) || try_copy_chunk(&thread, TO_DEVICE))) ||
            result != POLL_IDLE)
            backoff = (struct backoff){0};
        else
            back_off(&backoff);
    }
    half->moved_bytes += thread.moved_bytes;
}

static int select_thread_count(const struct schedule *schedule, const struct device_poller *poller)
{
    const int64_t bytes = (schedule->chunk_counts[TO_DEVICE] + schedule->chunk_counts[TO_HOST]) *
                          schedule->tiling->chunk_bytes;
    const int cpu_count = get_cpu_count(),
              reserved_count = !poller->runs_device_half && cpu_count >= MIN_THREADS_WITH_POLLER;
    return (int)min_i64(min_i64(cpu_count - reserved_count, MAX_POOL_THREADS),
                        ceil_div(bytes, MIN_BYTES_PER_THREAD));
}

int64_t run_host_half(const struct schedule *schedule, struct exchange *exchange,
                      const struct device_poller *poller, int64_t *moved_bytes)
{
    struct host_half half = {
        .schedule = schedule, .exchange = exchange, .poller = poller, .caller = pthread_self()};
    run_on_thread_pool(select_thread_count(schedule, poller), run_copy_thread, &half);
    /* After a failure, this completes any partially committed tile. */
    struct copy_thread thread = make_copy_thread(&half);
    while (try_copy_chunk(&thread, TO_HOST))
        ;
    *moved_bytes += half.moved_bytes + thread.moved_bytes;
    int64_t tile_count = 0;
    while (tile_count < schedule->copy_counts[TO_HOST] &&
           schedule->copies[TO_HOST][tile_count].end_chunk <= half.next_chunks[TO_HOST])
        ++tile_count;
    return tile_count;
}
