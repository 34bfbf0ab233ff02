#include "memory/resident.h"

#include "arguments.h"
#include "base/once.h"
#include "memory/pool.h"
#include "memory/transfer_run.h"
#include "memory/write_set.h"

#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Written ranges below MIN_DIRECT_DOWNLOAD_BYTES are downloaded together with the gaps between
 * them, and then scattered. */
enum { MIN_DIRECT_DOWNLOAD_BYTES = 1 << 20, SCATTER_BUFFER_BYTES = 8 << 20 };

struct region {
    char *host, *device;
    int64_t bytes;
    const struct gpu *gpu;
    bool is_writable;
    bool is_initialized;              /* every device byte was uploaded or written by a call */
    struct write_set writes;          /* not yet downloaded */
    struct write_set captured_writes; /* never cleared, since a graph may run again at any time */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *region_tree;
static atomic_int region_count;

static void acquire_lock(void) { pthread_mutex_lock(&lock); }
static void release_lock(void) { pthread_mutex_unlock(&lock); }

/* A forked child still looks up regions: its host copies may be stale, so calls on them must
 * fail. */
static void register_fork_handlers(void)
{
    pthread_atfork(acquire_lock, release_lock, release_lock);
}

bool has_resident_regions(void) { return region_count > 0; }

/* Regions are disjoint, so overlapping ranges can compare as equal. */
static int compare_regions(const void *first, const void *second)
{
    const struct region *a = first, *b = second;
    return (a->host >= b->host + b->bytes) - (b->host >= a->host + a->bytes);
}

static struct region *find_overlapping_region(const char *host, int64_t bytes)
{
    /* A triangle of order 1 with a unit diagonal has no bytes, but still has an address. */
    const struct region key = {.host = (char *)host, .bytes = max_i64(bytes, 1)};
    struct region *const *node = tfind(&key, &region_tree, compare_regions);
    return node ? *node : NULL;
}

bool resident_overlaps(const void *host, int64_t bytes)
{
    pthread_mutex_lock(&lock);
    const bool overlaps = find_overlapping_region(host, bytes);
    pthread_mutex_unlock(&lock);
    return overlaps;
}

static cublasStatus_t find_enclosing_region(const struct queue *queue, const char *host,
                                            int64_t bytes, struct region **found,
                                            struct index_range *range)
{
    struct region *region = find_overlapping_region(host, bytes);
    if (!region || host < region->host || host + bytes > region->host + region->bytes)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "the range of %lld bytes at %p is not contained in %s", (long long)bytes,
                    (const void *)host,
                    region ? "the resident region that it overlaps" : "a resident region");
    if (region->gpu != queue->gpu)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "the region at %p is resident in another CUDA context", (void *)region->host);
    *found = region;
    *range = (struct index_range){host - region->host, host - region->host + bytes};
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t copy_range(const struct queue *queue, const struct region *region,
                                 struct index_range range, enum direction direction,
                                 int64_t *moved_bytes)
{
    const struct transfer transfer = make_byte_transfer(
        region->host + range.begin, region->device + range.begin, range.end - range.begin);
    TRY(transfer_run(queue, &transfer, direction, moved_bytes));
    /* Other streams may use the region next. */
    return queue_wait(queue);
}

static cublasStatus_t ensure_initialized(const struct queue *queue, struct region *region,
                                         int64_t *moved_bytes)
{
    if (region->is_initialized)
        return CUBLAS_STATUS_SUCCESS;
    TRY(queue_reject_capture(queue, "the first use of a resident output"));
    TRY(queue_wait(queue));
    TRY(copy_range(queue, region, (struct index_range){0, region->bytes}, TO_DEVICE, moved_bytes));
    region->is_initialized = true;
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t prepare_locked(const struct queue *queue, const struct host_range *host_range,
                                     void **device, int64_t *moved_bytes)
{
    struct region *region;
    struct index_range range;
    TRY(find_enclosing_region(queue, host_range->host, host_range->bytes, &region, &range));
    if ((host_range->access & OPERAND_WRITTEN) && !region->is_writable)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "the call would write to the region at %p, which is resident as an input",
                    (void *)region->host);
    /* Without an upload, the bytes that the call does not write would be uninitialized on the
     * device. A captured write has not run yet, and may never run. */
    const bool overwrites_all = host_range->access == OPERAND_WRITTEN && !host_range->has_gaps &&
                                host_range->bytes == region->bytes;
    if (queue->is_capturing || !overwrites_all)
        TRY(ensure_initialized(queue, region, moved_bytes));
    *device = region->device + range.begin;
    return CUBLAS_STATUS_SUCCESS;
}

#define RETURN_WITH_LOCK(expression)                                                               \
    pthread_mutex_lock(&lock);                                                                     \
    const cublasStatus_t status = (expression);                                                    \
    pthread_mutex_unlock(&lock);                                                                   \
    return status

cublasStatus_t resident_prepare(const struct queue *queue, const struct host_range *host_range,
                                void **device, int64_t *moved_bytes)
{
    RETURN_WITH_LOCK(prepare_locked(queue, host_range, device, moved_bytes));
}

/* `offset` is the byte offset of the lowest element in its region. */
static void make_write_pattern(const struct transfer *elements, int64_t offset,
                               struct write_pattern *pattern)
{
    struct axes *axes = &pattern->axes;
    memset(pattern, 0, sizeof *pattern);
    pattern->offset = offset;
    pattern->element_bytes = elements->element_bytes;
    pattern->shape = elements->shape;
    if (elements->host_axes) {
        axes->rank = elements->host_axes->rank;
        memcpy(axes->extents, elements->host_axes->extents, axes->rank * sizeof *axes->extents);
        memcpy(axes->strides, elements->host_axes->strides, axes->rank * sizeof *axes->strides);
    } else if (elements->count > 1) {
        axes->rank = 1;
        axes->extents[0] = elements->count;
        axes->strides[0] = llabs(elements->host_stride);
    }
}

void resident_record_write(const struct queue *queue, const struct host_range *host_range,
                           const struct transfer *elements)
{
    struct region *region;
    struct index_range range;
    struct write_pattern pattern;
    pthread_mutex_lock(&lock);
    if (find_enclosing_region(queue, host_range->host, host_range->bytes, &region, &range) ==
        CUBLAS_STATUS_SUCCESS) {
        make_write_pattern(elements, range.begin, &pattern);
        write_set_add(queue->is_capturing ? &region->captured_writes : &region->writes, &pattern,
                      range);
        region->is_initialized = true;
    }
    pthread_mutex_unlock(&lock);
}

static cublasStatus_t allocate_device_copy(const struct queue *queue, struct region *region)
{
    RELAX_CAPTURE_MODE();
    if (driver.cuMemAlloc((CUdeviceptr *)&region->device, region->bytes) == CUDA_SUCCESS)
        return CUBLAS_STATUS_SUCCESS;
    pool_trim(queue);
    return DRIVER(cuMemAlloc, (CUdeviceptr *)&region->device, region->bytes);
}

static void free_device_copy(const struct region *region)
{
    RELAX_CAPTURE_MODE();
    driver.cuMemFree((CUdeviceptr)region->device);
}

static void free_region(struct region *region)
{
    write_set_destroy(&region->writes);
    write_set_destroy(&region->captured_writes);
    free(region);
}

static cublasStatus_t initialize_region(const struct queue *queue, struct region *region,
                                        int access, int64_t *moved_bytes)
{
    TRY(allocate_device_copy(queue, region));
    TRY(write_set_create(&region->writes, region->bytes));
    TRY(write_set_create(&region->captured_writes, region->bytes));
    if (access & OPERAND_READ)
        TRY(ensure_initialized(queue, region, moved_bytes));
    return tsearch(region, &region_tree, compare_regions) ? CUBLAS_STATUS_SUCCESS
                                                          : FAIL_NO_HOST_MEMORY();
}

static cublasStatus_t declare_locked(const struct queue *queue, char *host, int64_t bytes,
                                     int access, int64_t *moved_bytes)
{
    if (find_overlapping_region(host, bytes))
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "the range of %lld bytes at %p overlaps a resident region", (long long)bytes,
                    (void *)host);
    struct region *region = malloc(sizeof *region);
    if (!region)
        return FAIL_NO_HOST_MEMORY();
    *region = (struct region){
        .host = host, .bytes = bytes, .gpu = queue->gpu, .is_writable = access & OPERAND_WRITTEN};
    const cublasStatus_t status = initialize_region(queue, region, access, moved_bytes);
    if (status != CUBLAS_STATUS_SUCCESS) {
        free_device_copy(region);
        free_region(region);
        return status;
    }
    ++region_count;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t resident_declare(const struct queue *queue, void *host, int64_t bytes, int access,
                                int64_t *moved_bytes)
{
    ONCE(register_fork_handlers);
    RETURN_WITH_LOCK(declare_locked(queue, host, bytes, access, moved_bytes));
}

/* Must be called without `lock`, so that other threads' calls can proceed during the wait. */
static cublasStatus_t wait_for_context(const struct gpu *gpu)
{
    RELAX_CAPTURE_MODE();
    SCOPED_GPU_CONTEXT(gpu);
    return check_driver_result(driver.cuCtxSynchronize(), "cuCtxSynchronize");
}

/* Downloads all of `window`, and copies only the bytes in `written` to the region's host memory. */
static cublasStatus_t download_scattered(const struct queue *queue, const struct region *region,
                                         const struct byte_set *written, struct index_range window,
                                         int64_t *moved_bytes)
{
    char *buffer = malloc(window.end - window.begin);
    if (!buffer)
        return FAIL_NO_HOST_MEMORY();
    const struct transfer transfer =
        make_byte_transfer(buffer, region->device + window.begin, window.end - window.begin);
    const cublasStatus_t status = transfer_run(queue, &transfer, TO_HOST, moved_bytes);
    for (struct index_range extent = byte_set_find_range(written, window);
         status == CUBLAS_STATUS_SUCCESS && !range_is_empty(extent);
         extent = byte_set_find_range(written, (struct index_range){extent.end, window.end}))
        memcpy(region->host + extent.begin, buffer + (extent.begin - window.begin),
               extent.end - extent.begin);
    free(buffer);
    return status;
}

static cublasStatus_t download_writes(const struct queue *queue, const struct region *region,
                                      struct write_set *writes, struct index_range range,
                                      int64_t *moved_bytes)
{
    write_set_resolve(writes, range);
    for (struct index_range extent;
         !range_is_empty(extent = byte_set_find_range(&writes->bytes, range));
         range.begin = extent.end) {
        const struct index_range lookahead = {
            extent.end, min_i64(extent.begin + SCATTER_BUFFER_BYTES, range.end)};
        if (extent.end - extent.begin >= MIN_DIRECT_DOWNLOAD_BYTES ||
            range_is_empty(byte_set_find_range(&writes->bytes, lookahead))) {
            TRY(copy_range(queue, region, extent, TO_HOST, moved_bytes));
        } else {
            extent.end = lookahead.end;
            TRY(download_scattered(queue, region, &writes->bytes, extent, moved_bytes));
        }
    }
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t refresh_locked(const struct queue *queue, const char *host, int64_t bytes,
                                     enum direction direction, int64_t *moved_bytes)
{
    struct region *region;
    struct index_range range;
    TRY(find_enclosing_region(queue, host, bytes, &region, &range));
    if (direction == TO_DEVICE) {
        TRY(ensure_initialized(queue, region, moved_bytes));
        TRY(copy_range(queue, region, range, TO_DEVICE, moved_bytes));
        write_set_resolve(&region->writes, range);
    } else {
        TRY(download_writes(queue, region, &region->writes, range, moved_bytes));
        TRY(download_writes(queue, region, &region->captured_writes, range, moved_bytes));
    }
    byte_set_remove(&region->writes.bytes, range);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t resident_refresh(const struct queue *queue, void *host, int64_t bytes,
                                enum direction direction, int64_t *moved_bytes)
{
    TRY(wait_for_context(queue->gpu));
    RETURN_WITH_LOCK(refresh_locked(queue, host, bytes, direction, moved_bytes));
}

static cublasStatus_t find_region_by_start(const char *host, struct region **region)
{
    *region = find_overlapping_region(host, 1);
    if (!*region || (*region)->host != host)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "no resident region starts at %p",
                    (const void *)host);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t discard_locked(const struct gpu *gpu, const char *host)
{
    struct region *region;
    TRY(find_region_by_start(host, &region));
    tdelete(region, &region_tree, compare_regions);
    --region_count;
    /* If the region's context was destroyed, its device address may belong to another
     * allocation. */
    if (region->gpu == gpu)
        free_device_copy(region);
    free_region(region);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t resident_discard(const struct gpu *gpu, void *host)
{
    RETURN_WITH_LOCK(discard_locked(gpu, host));
}

static cublasStatus_t release_locked(const struct queue *queue, const char *host,
                                     int64_t *moved_bytes)
{
    struct region *region;
    TRY(find_region_by_start(host, &region));
    TRY(refresh_locked(queue, host, region->bytes, TO_HOST, moved_bytes));
    return discard_locked(queue->gpu, host);
}

cublasStatus_t resident_release(const struct queue *queue, void *host, int64_t *moved_bytes)
{
    TRY(wait_for_context(queue->gpu));
    RETURN_WITH_LOCK(release_locked(queue, host, moved_bytes));
}
