/* A libcuda.so.1 with one GPU, described by MOCK_DRIVER_VERSION and MOCK_COMPUTE_CAPABILITY. */
#include <cuda.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_initialized;

static int read_setting(const char *name)
{
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 10) : 0;
}

CUresult cuInit(unsigned flags)
{
    (void)flags;
    if (!is_initialized)
        puts("cuInit");
    is_initialized = true;
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
    *version = read_setting("MOCK_DRIVER_VERSION");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = 1;
    return is_initialized ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    (void)device;
    const int capability = read_setting("MOCK_COMPUTE_CAPABILITY");
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? capability / 10
                                                                       : capability % 10;
    return CUDA_SUCCESS;
}
