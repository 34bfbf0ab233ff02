#include "device/gpu.h"

#include "base/ranks.h"

#include <stdatomic.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gpu *_Atomic gpus;

static struct gpu *lookup_gpu(unsigned long long context_id)
{
    struct gpu *gpu = atomic_load(&gpus);
    while (gpu && gpu->context_id != context_id &&
           gpu->green_ids[context_id % GREEN_ID_CACHE_SIZE] != context_id)
        gpu = gpu->next;
    return gpu;
}

int get_device_attribute(CUdevice device, CUdevice_attribute name)
{
    int value = 0;
    driver.cuDeviceGetAttribute(&value, name, device);
    return value;
}

int get_device_architecture(CUdevice device)
{
    return 10 * get_device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
           get_device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

bool is_device_exclusive(CUdevice device)
{
    return get_device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) ==
           CU_COMPUTEMODE_EXCLUSIVE_PROCESS;
}

static int get_shared_memory_limit(void)
{
    size_t is_graphics_context = 0, limit = 0;
    driver.cuCtxGetLimit(&is_graphics_context, CU_LIMIT_CIG_ENABLED);
    if (is_graphics_context)
        driver.cuCtxGetLimit(&limit, CU_LIMIT_SHMEM_SIZE);
    return (int)limit;
}

static cublasStatus_t add_gpu(unsigned long long context_id)
{
    CUcontext context;
    CUdevice device;
    size_t memory_bytes = 0;
    TRY(DRIVER(cuCtxGetCurrent, &context));
    TRY(DRIVER(cuCtxGetDevice, &device));
    TRY(DRIVER(cuDeviceTotalMem, &memory_bytes, device));
    if (device >= MAX_DEVICES)
        return FAIL(CUBLAS_STATUS_NOT_SUPPORTED, "unsupported GPU: device = %d, expected < %d",
                    device, MAX_DEVICES);
    struct gpu *gpu = malloc(sizeof *gpu);
    if (!gpu)
        return FAIL_NO_HOST_MEMORY();
    *gpu = (struct gpu){
        .context_id = context_id,
        .context = context,
        .device = device,
        .architecture = get_device_architecture(device),
        .sm_count = get_device_attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .fp32_to_fp64_ratio =
            get_device_attribute(device, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO),
        .memory_bytes = memory_bytes,
        .max_shared_bytes =
            get_device_attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        .shared_memory_limit = get_shared_memory_limit(),
        .has_concurrent_managed_access =
            get_device_attribute(device, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS),
        .has_pageable_memory_access =
            get_device_attribute(device, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS),
        .has_memory_pools =
            get_device_attribute(device, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED),
        .next = gpus,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .pipeline_lock = PTHREAD_MUTEX_INITIALIZER,
        .copy_channel_released = PTHREAD_COND_INITIALIZER,
    };
    atomic_store(&gpus, gpu);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t find_or_add_gpu(unsigned long long context_id, struct gpu **gpu)
{
    if ((*gpu = lookup_gpu(context_id)))
        return CUBLAS_STATUS_SUCCESS;
    pthread_mutex_lock(&lock);
    const cublasStatus_t status =
        lookup_gpu(context_id) ? CUBLAS_STATUS_SUCCESS : add_gpu(context_id);
    pthread_mutex_unlock(&lock);
    *gpu = lookup_gpu(context_id);
    return status;
}

static cublasStatus_t query_primary_context(int device, int *is_active)
{
    unsigned flags;
    if (device >= MAX_DEVICES ||
        driver.cuDevicePrimaryCtxGetState(device, &flags, is_active) == CUDA_ERROR_INVALID_DEVICE)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "device = %d, expected the ordinal of a visible GPU below %d", device,
                    MAX_DEVICES);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t device_check(int device)
{
    int is_active;
    TRY(driver_initialize());
    return query_primary_context(device, &is_active);
}

/* Each primary context is retained permanently, as in the CUDA runtime, and again after a reset. */
static cublasStatus_t push_primary_context(int device)
{
    static _Atomic(CUcontext) retained[MAX_DEVICES];
    int is_active = 0;
    TRY(query_primary_context(device, &is_active));
    CUcontext context = retained[device];
    if (!context || !is_active) {
        RELAX_CAPTURE_MODE();
        TRY(DRIVER(cuDevicePrimaryCtxRetain, &context, device));
        retained[device] = context;
    }
    return DRIVER(cuCtxPushCurrent, context);
}

static cublasStatus_t enter_primary_context(int device, struct gpu **gpu, bool *is_pushed)
{
    unsigned long long id;
    TRY(push_primary_context(device));
    *is_pushed = true;
    TRY(DRIVER(cuCtxGetId, NULL, &id));
    return find_or_add_gpu(id, gpu);
}

/* Queries a new stream, because a query of the default stream could invalidate a capture. */
static cublasStatus_t find_green_context(void **green_context)
{
    if (!driver.cuStreamGetGreenCtx)
        return CUBLAS_STATUS_SUCCESS;
    RELAX_CAPTURE_MODE();
    CUstream stream;
    TRY(DRIVER(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING));
    const cublasStatus_t status = DRIVER(cuStreamGetGreenCtx, stream, green_context);
    driver.cuStreamDestroy(stream);
    return status;
}

static cublasStatus_t register_current_context(unsigned long long id, struct gpu **gpu)
{
    void *green_context = NULL;
    TRY(find_green_context(&green_context));
    if (!green_context)
        return find_or_add_gpu(id, gpu);
    CUdevice device;
    __attribute__((cleanup(context_leave))) bool is_pushed = false;
    TRY(DRIVER(cuCtxGetDevice, &device));
    TRY(enter_primary_context(device, gpu, &is_pushed));
    (*gpu)->green_ids[id % GREEN_ID_CACHE_SIZE] = id;
    return CUBLAS_STATUS_SUCCESS;
}

static CUcontext get_current_context(void)
{
    CUcontext context = NULL;
    driver.cuCtxGetCurrent(&context);
    return context;
}

int get_local_architecture(void)
{
    CUdevice device = 0;
    if (driver_initialize() != CUBLAS_STATUS_SUCCESS)
        return 0;
    if (get_current_context())
        driver.cuCtxGetDevice(&device);
    return get_device_architecture(device);
}

/* Checks for a current context first, because compute-sanitizer reports every failed driver
 * call. */
static CUresult get_current_context_id(unsigned long long *id)
{
    return get_current_context() ? driver.cuCtxGetId(NULL, id) : CUDA_ERROR_INVALID_CONTEXT;
}

static const int *_Atomic allowed_devices;
static _Atomic int allowed_device_count;

void devices_restrict(const int *list, int count)
{
    allowed_devices = list;
    allowed_device_count = count;
}

int select_any_device(void)
{
    const int *list = allowed_device_count ? allowed_devices : NULL;
    int count = list ? allowed_device_count : 0;
    if (!list)
        driver.cuDeviceGetCount(&count);
    for (int i = 0, is_active = 0; i < count; ++i) {
        query_primary_context(list ? list[i] : i, &is_active);
        if (is_active)
            return list ? list[i] : i;
    }
    const int rank_index = count > 0 ? get_local_rank() % count : 0;
    return list ? list[rank_index] : rank_index;
}

static int select_default_device(int device)
{
    return device == ANY_DEVICE ? select_any_device() : 0;
}

cublasStatus_t context_enter(int device, struct gpu **gpu, bool *is_pushed)
{
    unsigned long long id;
    const CUresult result = get_current_context_id(&id);
    if (result == CUDA_SUCCESS) {
        if (!(*gpu = lookup_gpu(id)))
            TRY(register_current_context(id, gpu));
        if (device < 0 || device == (*gpu)->device)
            return CUBLAS_STATUS_SUCCESS;
    } else if (result != CUDA_ERROR_INVALID_CONTEXT && result != CUDA_ERROR_CONTEXT_IS_DESTROYED) {
        return translate_driver_error(result, "cuCtxGetId");
    }
    /* cuCtxGetDevice also works for a context that was reset, or is current but not yet
     * initialized. */
    CUdevice current_device;
    if (device < 0)
        device = get_current_context() && driver.cuCtxGetDevice(&current_device) == CUDA_SUCCESS
                     ? current_device
                     : select_default_device(device);
    return enter_primary_context(device, gpu, is_pushed);
}

bool device_is_in_use(int device)
{
    unsigned long long id;
    int is_active = 0;
    if (!driver_is_loaded() || !driver_is_available())
        return false;
    if (get_current_context_id(&id) == CUDA_SUCCESS && device < 0)
        return true;
    query_primary_context(device < 0 ? select_default_device(device) : device, &is_active);
    return is_active;
}

int query_program_device(void)
{
    /* The lookup keeps libcuda loaded, so its result stays valid. */
    static void *_Atomic cached_function;
    if (!cached_function)
        cached_function = find_loaded_driver_function("cuCtxGetDevice");
    CUdevice device;
    CUresult (*get_device)(CUdevice *) = cached_function;
    return get_device && get_device(&device) == CUDA_SUCCESS ? device : ANY_DEVICE;
}

int list_allowed_devices(int *devices)
{
    const int count = (int)min_i64(allowed_device_count, MAX_DEVICES);
    for (int i = 0; i < count; ++i)
        devices[i] = allowed_devices[i];
    return count;
}
