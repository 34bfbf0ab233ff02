/* The sustained rates of a GPU and its bus, derived from their specifications. */
#ifndef REBLAS_DEVICE_GPU_RATES_H
#define REBLAS_DEVICE_GPU_RATES_H

#include "device/gpu.h"

struct gpu_rates {
    double bus_bytes_per_second; /* in each direction */
    double fp32_flops, fp64_flops;
};

/* Assumed until a GPU has been started: a data-center GPU on PCIe 5. */
#define ASSUMED_GPU_RATES                                                                          \
    {                                                                                              \
        48e9, 40e12, 40e12                                                                         \
    }

struct gpu_rates query_gpu_rates(CUdevice device);

#endif
