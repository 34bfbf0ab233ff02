#include "blas/rule_table.h"

static bool is_gpu_forced(void) { return get_settings()->route == ROUTE_GPU; }

enum rule_table get_rule_table(const struct gpu *gpu)
{
    return select_rule_table(is_gpu_forced(), gpu->architecture, gpu->fp32_to_fp64_ratio);
}

static enum rule_table query_device_table(CUdevice device)
{
    int fp64_ratio = 0;
    driver.cuDeviceGetAttribute(&fp64_ratio,
                                CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, device);
    return select_rule_table(is_gpu_forced(), get_device_architecture(device), fp64_ratio);
}

static enum rule_table query_common_table(int device_count)
{
    const enum rule_table table = query_device_table(0);
    for (CUdevice device = 1; device < device_count; ++device)
        if (query_device_table(device) != table)
            return RULES_NONE;
    return table;
}

enum rule_table get_common_rule_table(void)
{
    enum { NOT_QUERIED = -1 };
    static _Atomic int cached_table = NOT_QUERIED;
    if (cached_table == NOT_QUERIED) {
        int device_count;
        if (!driver_is_available() || driver.cuDeviceGetCount(&device_count) != CUDA_SUCCESS)
            return RULES_NONE;
        cached_table = query_common_table(device_count);
    }
    return cached_table;
}
