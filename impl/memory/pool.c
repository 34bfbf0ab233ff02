#include "memory/pool.h"

/* Mapping memory again costs more than copying into it, so the pool retains 1 /
 * RELEASE_THRESHOLD_DIVISOR of the GPU's memory. */
enum { RELEASE_THRESHOLD_DIVISOR = 32 };

/* Pools belong to devices, and outlive their contexts. */
static _Atomic(CUmemoryPool) pools[MAX_DEVICES];

static cublasStatus_t create_pool(const struct gpu *gpu)
{
    const CUdevice device = gpu->device;
    const CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location = {CU_MEM_LOCATION_TYPE_DEVICE, device}};
    CUmemoryPool pool;
    TRY(DRIVER(cuMemPoolCreate, &pool, &properties));
    cuuint64_t threshold = gpu->memory_bytes / RELEASE_THRESHOLD_DIVISOR;
    pools[device] = pool;
    return DRIVER(cuMemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold);
}

cublasStatus_t pool_allocate(const struct queue *queue, size_t bytes, char **memory)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const CUdevice device = queue->gpu->device;
    RELAX_CAPTURE_MODE();
    if (!queue->gpu->has_memory_pools)
        return DRIVER(cuMemAlloc, (CUdeviceptr *)memory, max_i64((int64_t)bytes, 1));
    if (!pools[device]) {
        pthread_mutex_lock(&lock);
        const cublasStatus_t status =
            pools[device] ? CUBLAS_STATUS_SUCCESS : create_pool(queue->gpu);
        pthread_mutex_unlock(&lock);
        TRY(status);
    }
    return DRIVER(cuMemAllocFromPoolAsync, (CUdeviceptr *)memory, bytes, pools[device],
                  queue->stream);
}

void pool_free(const struct queue *queue, char *memory)
{
    RELAX_CAPTURE_MODE();
    if (queue->gpu->has_memory_pools) {
        driver.cuMemFreeAsync((CUdeviceptr)memory, queue->stream);
        return;
    }
    driver.cuStreamSynchronize(queue->stream);
    driver.cuMemFree((CUdeviceptr)memory);
}

int64_t pool_get_idle_bytes(const struct queue *queue)
{
    CUmemoryPool pool = pools[queue->gpu->device];
    cuuint64_t reserved = 0, used = 0;
    if (pool) {
        driver.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved);
        driver.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used);
    }
    return reserved > used ? (int64_t)(reserved - used) : 0;
}

void pool_trim(const struct queue *queue)
{
    RELAX_CAPTURE_MODE();
    if (pools[queue->gpu->device])
        driver.cuMemPoolTrimTo(pools[queue->gpu->device], 0);
}
