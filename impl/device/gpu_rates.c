#include "device/gpu_rates.h"

#include "base/files.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

/* The fractions of the peak rates that tiled calls reach. */
static const double BUS_EFFICIENCY = 0.75, GEMM_EFFICIENCY = 0.6;

/* PCIe 3 with 16 lanes, for a system without sysfs. */
static const double DEFAULT_GIGATRANSFERS = 8, DEFAULT_LANE_COUNT = 16;

static double read_link_attribute(CUdevice device, const char *name, double default_value)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/sys/bus/pci/devices/%04x:%02x:%02x.0/%s",
             get_device_attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
             get_device_attribute(device, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
             get_device_attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID), name);
    return (double)file_read_integer(path, (int64_t)default_value);
}

/* The link's current speed drops while the GPU is idle, so the maximum speeds of the GPU and of its
 * port are used. A virtual machine's port may report a nominal speed below that of PCIe 3. */
static double query_bus_rate(CUdevice device)
{
    const double gpu_speed = read_link_attribute(device, "max_link_speed", DEFAULT_GIGATRANSFERS),
                 port_speed = read_link_attribute(device, "../max_link_speed", gpu_speed);
    return fmin(gpu_speed, fmax(port_speed, DEFAULT_GIGATRANSFERS)) * 1e9 / CHAR_BIT *
           read_link_attribute(device, "current_link_width", DEFAULT_LANE_COUNT) * BUS_EFFICIENCY;
}

struct gpu_rates query_gpu_rates(CUdevice device)
{
    const int architecture = get_device_architecture(device),
              fp32_lanes_per_sm = architecture <= 80 ? 64 : 128,
              fp64_ratio = get_device_attribute(
                  device, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
    const double fp32_flops =
        2.0 * fp32_lanes_per_sm *
        get_device_attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
        get_device_attribute(device, CU_DEVICE_ATTRIBUTE_CLOCK_RATE) * 1e3 * GEMM_EFFICIENCY;
    /* The FP64 tensor cores of sm_80 and sm_90 double the rate. */
    const int tensor_factor = architecture == 80 || architecture == 90 ? 2 : 1;
    return (struct gpu_rates){query_bus_rate(device), fp32_flops,
                              fp32_flops * tensor_factor / fmax(fp64_ratio, 1)};
}
