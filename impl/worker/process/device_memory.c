#include "worker/process/device_memory.h"

#include "base/ranks.h"
#include "memory/pool.h"

#include <xxhash.h>

/* Every process that can use the GPU can lock ranges of this file. */
#define QUOTA_FILE "/dev/nvidiactl"

/* All workers together use at most 1 / SHARE_DIVISOR of the GPU's memory. One worker's slots take
 * at most 1 / WORKER_DIVISOR of it, or MIN_BUDGET_LIMIT_BYTES if that is more. */
enum { SHARE_DIVISOR = 2, WORKER_DIVISOR = 16 };
static const int64_t MIN_BUDGET_LIMIT_BYTES = 2L << 30;

enum { QUOTA_UNIT_BYTES = 128 << 20 };

/* The size of a context with cuBLAS: 0.6 GiB on an H100. */
enum { CONTEXT_BYTES = 96 << 20, CONTEXT_BYTES_PER_SM = 4 << 20 };

cublasStatus_t device_memory_open(struct device_memory *memory, CUdevice device,
                                  const struct queue *queue, int64_t *max_budget)
{
    size_t total_bytes;
    CUuuid uuid;
    TRY(DRIVER(cuDeviceTotalMem, &total_bytes, device));
    TRY(DRIVER(cuDeviceGetUuid, &uuid, device));
    const int64_t share_bytes = (int64_t)total_bytes / SHARE_DIVISOR,
                  sm_count = get_device_attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    *memory = (struct device_memory){
        .queue = queue,
        .context_units =
            ceil_div(CONTEXT_BYTES + sm_count * CONTEXT_BYTES_PER_SM, QUOTA_UNIT_BYTES)};
    quota_open(&memory->quota, QUOTA_FILE, (uint32_t)XXH3_64bits(&uuid, sizeof uuid),
               share_bytes / QUOTA_UNIT_BYTES);
    *max_budget = min_i64(max_i64((int64_t)total_bytes / WORKER_DIVISOR, MIN_BUDGET_LIMIT_BYTES),
                          share_bytes / 2 / get_local_size());
    if (!quota_resize(&memory->quota, memory->context_units))
        return FAIL(CUBLAS_STATUS_ALLOC_FAILED,
                    "a context needs %lld bytes, but other workers hold nearly all of the shared "
                    "quota of %lld bytes",
                    (long long)memory->context_units * QUOTA_UNIT_BYTES, (long long)share_bytes);
    return CUBLAS_STATUS_SUCCESS;
}

static void free_slots(struct device_memory *memory)
{
    if (memory->slots)
        driver.cuMemFree((CUdeviceptr)memory->slots);
    memory->slots = NULL;
    memory->slot_bytes = 0;
    quota_resize(&memory->quota, memory->context_units);
}

/* Half of the free memory and of the free quota is left to other processes. */
static int64_t get_available_bytes(const struct device_memory *memory)
{
    size_t free_bytes = 0, total_bytes;
    driver.cuMemGetInfo(&free_bytes, &total_bytes);
    return min_i64((int64_t)free_bytes, quota_count_free(&memory->quota) * QUOTA_UNIT_BYTES) / 2;
}

cublasStatus_t device_memory_reserve(struct device_memory *memory, int64_t bytes,
                                     int64_t *available_bytes)
{
    if (bytes <= memory->slot_bytes)
        return CUBLAS_STATUS_SUCCESS;
    free_slots(memory);
    const int64_t limit = get_available_bytes(memory),
                  unit_count = ceil_div(bytes, QUOTA_UNIT_BYTES),
                  rounded_bytes = min_i64(unit_count * QUOTA_UNIT_BYTES, limit);
    /* Another process may take the quota or the memory first. */
    if (bytes <= limit && quota_resize(&memory->quota, memory->context_units + unit_count) &&
        driver.cuMemAlloc((CUdeviceptr *)&memory->slots, rounded_bytes) == CUDA_SUCCESS) {
        memory->slot_bytes = rounded_bytes;
        return CUBLAS_STATUS_SUCCESS;
    }
    free_slots(memory);
    *available_bytes = bytes > limit ? limit : bytes / 2;
    return FAIL(CUBLAS_STATUS_ALLOC_FAILED, "out of device memory: cannot allocate %lld bytes",
                (long long)bytes);
}

void device_memory_release(struct device_memory *memory)
{
    free_slots(memory);
    pool_trim(memory->queue);
}
