/* A libcuda.so.1 whose device memory is host memory, and whose streams run each operation at once.
 * Its GPU is too old for the built-in kernels, so every task reaches emulated_cublas.c.
 *
 * EMULATED_FREE_MIB sets the free memory, and EMULATED_COMPUTE_MODE the compute mode. Each
 * allocation is logged to the file EMULATED_MEMORY_LOG. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TOTAL_MIB = 16384 };

static char context;
static _Thread_local int context_depth;

static long read_setting(const char *name, long default_value)
{
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : default_value;
}

static void log_memory_event(const char *event)
{
    const char *path = getenv("EMULATED_MEMORY_LOG");
    FILE *file = path ? fopen(path, "ae") : NULL;
    if (file) {
        fprintf(file, "%s\n", event);
        fclose(file);
    }
}

/* Defines a function that stores `value` in its parameter `result`. */
#define DEFINE_QUERY(name, parameters, value)                                                      \
    CUresult name parameters                                                                       \
    {                                                                                              \
        *result = (value);                                                                         \
        return CUDA_SUCCESS;                                                                       \
    }

/* NOLINTBEGIN(misc-unused-parameters): the prototypes are NVIDIA's */
#pragma GCC diagnostic ignored "-Wunused-parameter"
DEFINE_QUERY(cuDriverGetVersion, (int *result), CUDA_VERSION)
DEFINE_QUERY(cuDeviceGetCount, (int *result), 1)
DEFINE_QUERY(cuDeviceTotalMem, (size_t * result, CUdevice device), (size_t)TOTAL_MIB << 20U)
DEFINE_QUERY(cuDeviceGetUuid, (CUuuid * result, CUdevice device), (CUuuid){{0}})
DEFINE_QUERY(cuDevicePrimaryCtxRetain, (CUcontext * result, CUdevice device), (CUcontext)&context)
DEFINE_QUERY(cuCtxGetCurrent, (CUcontext * result), context_depth ? (CUcontext)&context : NULL)
DEFINE_QUERY(cuCtxPopCurrent, (CUcontext * result), (--context_depth, (CUcontext)&context))
DEFINE_QUERY(cuCtxGetDevice, (CUdevice * result), 0)
DEFINE_QUERY(cuCtxGetId, (CUcontext current, unsigned long long *result), 1)
DEFINE_QUERY(cuStreamCreate, (CUstream * result, unsigned flags), (CUstream)&context)
DEFINE_QUERY(cuMemHostAlloc, (void **result, size_t bytes, unsigned flags), malloc(bytes))
DEFINE_QUERY(cuMemGetInfo, (size_t * result, size_t *total),
             (size_t)read_setting("EMULATED_FREE_MIB", TOTAL_MIB) << 20U)

CUresult cuCtxPushCurrent(CUcontext pushed)
{
    ++context_depth;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        *value = 7;
        break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        *value = 80;
        break;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
        *value = 1500000;
        break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
        *value = (int)read_setting("EMULATED_COMPUTE_MODE", CU_COMPUTEMODE_DEFAULT);
        break;
    default:
        *value = 0;
    }
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes)
{
    log_memory_event("allocate");
    *address = (CUdeviceptr)malloc(bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address)
{
    log_memory_event("free");
    free((void *)address);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t bytes, CUstream stream)
{
    memset((void *)address, value, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr destination, CUdeviceptr source, size_t bytes, CUstream stream)
{
    memcpy((void *)destination, (const void *)source, bytes);
    return CUDA_SUCCESS;
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value,
                              unsigned flags)
{
    *(cuuint32_t *)address = value;
    return CUDA_SUCCESS;
}
/* NOLINTEND(misc-unused-parameters) */
