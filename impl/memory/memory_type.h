/* Classifies pointers by memory type and device. */
#ifndef REBLAS_MEMORY_MEMORY_TYPE_H
#define REBLAS_MEMORY_MEMORY_TYPE_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

enum memory_type {
    MEMORY_HOST, /* pageable, or any address not registered with the driver */
    MEMORY_DEVICE,
    MEMORY_PINNED,
    MEMORY_MANAGED,
    MEMORY_RESIDENT, /* host memory in a region that has a device copy */
};

struct location {
    enum memory_type memory_type;
    int device;
};

static inline bool is_on_device(struct location location)
{
    return location.memory_type == MEMORY_DEVICE || location.memory_type == MEMORY_MANAGED;
}

/* Does not initialize a GPU, and never returns MEMORY_RESIDENT. */
struct location query_pointer_location(const void *pointer);

/* Classifies memory that a call accesses and that query_pointer_location reports as MEMORY_HOST.
 * The driver has no record of the heap of device-side malloc, nor of a graph's allocations before
 * its first launch. The host cannot read either of them. */
struct location query_unregistered_location(const char *start, int64_t byte_count);

/* Calls query_pointer_location, and then query_unregistered_location for MEMORY_HOST. */
struct location query_accessed_location(const void *pointer);

bool is_host_readable(const void *pointer);

/* The driver can copy page-locked memory asynchronously, even if kernels cannot access it. */
bool is_page_locked(const void *pointer);

bool is_range_pinned(const char *start, int64_t bytes);

/* Like query_accessed_location, but in host pointer mode pinned and managed memory are reported as
 * MEMORY_HOST. */
struct location query_scalar_location(const void *pointer, bool device_pointer_mode);

#endif
