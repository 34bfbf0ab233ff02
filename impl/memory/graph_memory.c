/* Allocations are suballocated from reference-counted blocks, and each allocation is a CUDA user
 * object of its graph. Blocks come from the virtual memory API, because unmapping neither
 * synchronizes the device nor needs a context, which the program may destroy right after the
 * graph. */
#include "memory/graph_memory.h"

#include "arguments.h"
#include "base/atomic_list.h"
#include "base/once.h"
#include "base/thread_pool.h"

#include <stdlib.h>
#include <unistd.h>

/* The blocks of a device may use 1 / GRAPH_MEMORY_DIVISOR of its memory. */
enum { GRAPH_MEMORY_DIVISOR = 32 };

struct block {
    CUdeviceptr address;
    size_t byte_count, used_bytes;
    CUdevice device;
    atomic_int reference_count;
    struct block *next; /* in unreferenced_blocks */
};

static struct {
    struct block *shared_block; /* holds a reference; used for small allocations */
    atomic_size_t byte_count;
} devices[MAX_DEVICES];

static pthread_mutex_t allocation_lock = PTHREAD_MUTEX_INITIALIZER;

static struct block *_Atomic unreferenced_blocks;
static pthread_mutex_t unmap_lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_exiting;
static pid_t owner_pid;

static void destroy_block(struct block *block)
{
    driver.cuMemUnmap(block->address, block->byte_count);
    driver.cuMemAddressFree(block->address, block->byte_count);
    devices[block->device].byte_count -= block->byte_count;
    free(block);
}

static void *destroy_unreferenced_blocks(void *unused)
{
    pthread_mutex_lock(&unmap_lock);
    struct block *block = is_exiting ? NULL : atomic_exchange(&unreferenced_blocks, NULL);
    for (struct block *next; block; block = next) {
        RELAX_CAPTURE_MODE();
        next = block->next;
        destroy_block(block);
    }
    pthread_mutex_unlock(&unmap_lock);
    return unused;
}

/* Runs before the driver's exit handlers, so that no thread is unmapping during its teardown. */
static void stop_unmapping(void)
{
    if (getpid() != owner_pid)
        return;
    pthread_mutex_lock(&unmap_lock);
    is_exiting = true;
    pthread_mutex_unlock(&unmap_lock);
}

static void register_exit_handler(void)
{
    owner_pid = getpid();
    atexit(stop_unmapping);
}

/* This function is also the destructor of a user object, which must not call CUDA, so a short-lived
 * thread unmaps the block. If no thread can be started, the next create_block unmaps it. */
static void release_block(void *pointer)
{
    struct block *block = pointer;
    if (--block->reference_count > 0)
        return;
    const bool was_empty = !ATOMIC_LIST_PUSH(&unreferenced_blocks, block);
    pthread_t thread;
    if (was_empty && start_thread(&thread, destroy_unreferenced_blocks, NULL))
        pthread_detach(thread);
}

/* Uses a new stream, since the caller's stream is capturing. */
static cublasStatus_t zero_block(const struct block *block)
{
    CUstream stream;
    TRY(DRIVER(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING));
    cublasStatus_t status = DRIVER(cuMemsetD8Async, block->address, 0, block->byte_count, stream);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = DRIVER(cuStreamSynchronize, stream);
    driver.cuStreamDestroy(stream);
    return status;
}

static cublasStatus_t map_block(struct block *block, const CUmemAllocationProp *properties)
{
    const CUmemAccessDesc access = {properties->location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle;
    TRY(DRIVER(cuMemAddressReserve, &block->address, block->byte_count, 0, 0, 0));
    TRY(DRIVER(cuMemCreate, &handle, block->byte_count, properties, 0));
    const cublasStatus_t status = DRIVER(cuMemMap, block->address, block->byte_count, 0, handle, 0);
    /* The mapping now holds the only reference to the physical memory. */
    driver.cuMemRelease(handle);
    TRY(status);
    TRY(DRIVER(cuMemSetAccess, block->address, block->byte_count, &access, 1));
    return zero_block(block);
}

static cublasStatus_t create_block(const struct gpu *gpu, size_t byte_count, struct block **created)
{
    const CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .location = {CU_MEM_LOCATION_TYPE_DEVICE, gpu->device}};
    size_t granularity;
    RELAX_CAPTURE_MODE();
    ONCE(register_exit_handler);
    destroy_unreferenced_blocks(NULL);
    if (DRIVER(cuMemGetAllocationGranularity, &granularity, &properties,
               CU_MEM_ALLOC_GRANULARITY_MINIMUM) != CUBLAS_STATUS_SUCCESS)
        return FAIL(CUBLAS_STATUS_ALLOC_FAILED, "cannot allocate memory for a graph: %s",
                    get_last_error());
    byte_count = round_up((int64_t)byte_count, (int64_t)granularity);
    if (devices[gpu->device].byte_count + byte_count > gpu->memory_bytes / GRAPH_MEMORY_DIVISOR)
        return FAIL(
            CUBLAS_STATUS_ALLOC_FAILED,
            "cannot allocate %zu bytes for a graph: graph workspaces are limited to 1/%d of "
            "the GPU's memory",
            byte_count, GRAPH_MEMORY_DIVISOR);
    struct block *block = malloc(sizeof *block);
    if (!block)
        return FAIL_NO_HOST_MEMORY();
    *block = (struct block){.byte_count = byte_count, .device = gpu->device, .reference_count = 1};
    devices[gpu->device].byte_count += byte_count;
    const cublasStatus_t status = map_block(block, &properties);
    if (status == CUBLAS_STATUS_SUCCESS)
        *created = block;
    else
        destroy_block(block);
    return status;
}

/* Acquires a reference to a block with at least `byte_count` unused bytes. */
static cublasStatus_t acquire_block(const struct gpu *gpu, size_t byte_count, struct block **block)
{
    struct block *shared = devices[gpu->device].shared_block;
    const size_t shared_free_bytes = shared ? shared->byte_count - shared->used_bytes : 0;
    if (shared && byte_count <= shared_free_bytes) {
        ++shared->reference_count;
        *block = shared;
        return CUBLAS_STATUS_SUCCESS;
    }
    TRY(create_block(gpu, byte_count, block));
    /* A block that is mostly one allocation is not shared, so it is freed with that graph. */
    if (byte_count <= (*block)->byte_count / 2) {
        ++(*block)->reference_count;
        devices[gpu->device].shared_block = *block;
        if (shared)
            release_block(shared);
    }
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t graph_memory_allocate(const struct queue *queue, size_t byte_count, char **memory)
{
    CUstreamCaptureStatus capture;
    CUgraph graph = NULL;
    TRY(DRIVER(cuStreamGetCaptureInfo_v2, queue->stream, &capture, NULL, &graph, NULL, NULL));
    if (capture != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return FAIL(CUBLAS_STATUS_EXECUTION_FAILED, "the stream's capture has been invalidated");
    byte_count = round_up((int64_t)byte_count, ALLOCATION_ALIGNMENT);
    struct block *block;
    pthread_mutex_lock(&allocation_lock);
    cublasStatus_t status = acquire_block(queue->gpu, byte_count, &block);
    if (status == CUBLAS_STATUS_SUCCESS) {
        *memory = (char *)block->address + block->used_bytes;
        block->used_bytes += byte_count;
    }
    pthread_mutex_unlock(&allocation_lock);
    TRY(status);
    CUuserObject owner;
    status = DRIVER(cuUserObjectCreate, &owner, block, release_block, 1,
                    CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    if (status != CUBLAS_STATUS_SUCCESS) {
        release_block(block);
        return status;
    }
    return DRIVER(cuGraphRetainUserObject, graph, owner, 1, CU_GRAPH_USER_OBJECT_MOVE);
}
