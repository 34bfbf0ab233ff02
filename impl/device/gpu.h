/* Selects a device and a CUDA context, and holds reblas's per-context state. */
#ifndef REBLAS_DEVICE_GPU_H
#define REBLAS_DEVICE_GPU_H

#include "device/driver.h"

#include <pthread.h>

/* CURRENT_DEVICE and ANY_DEVICE both select the device of the thread's context. Without a context,
 * CURRENT_DEVICE selects device 0, as the CUDA runtime does, and ANY_DEVICE selects a device with
 * an active primary context, or else the device for the local MPI rank. */
enum { CURRENT_DEVICE = -1, ANY_DEVICE = -2, MAX_DEVICES = 64 };

enum { GREEN_ID_CACHE_SIZE = 64 };

/* The state of one CUDA context; never freed. A context that is reset gets a new id, and so a new
 * struct gpu. A green context uses its primary context's struct, because they share memory. */
struct gpu {
    unsigned long long context_id;
    _Atomic unsigned long long green_ids[GREEN_ID_CACHE_SIZE]; /* a direct-mapped cache */
    CUcontext context;
    CUdevice device;
    int architecture; /* 90 for sm_90 */
    int sm_count;
    int fp32_to_fp64_ratio; /* FP32 throughput / FP64 throughput */
    size_t memory_bytes;
    int max_shared_bytes;               /* per thread block */
    int shared_memory_limit;            /* a graphics (CiG) context's lower limit, or 0 */
    bool has_concurrent_managed_access; /* the host may use managed memory during a kernel */
    bool has_pageable_memory_access;    /* kernels can access pageable host memory */
    bool has_memory_pools;              /* false on some virtual GPUs */
    struct gpu *next;

    pthread_mutex_t lock; /* guards the pools below, each owned by one module */
    CUstream private_stream;
    struct scratch_buffer *scratch_buffers;
    int scratch_buffer_count;
    size_t large_scratch_bytes;
    struct mapped_result_buffer *result_buffers;
    struct private_handle *handles;
    struct private_handle *_Atomic cached_handle; /* lock-free fast path */
    struct copy_channel *copy_channels;
    int copy_channel_count; /* includes the channels that are being created */
    _Atomic bool has_copy_channel;
    pthread_cond_t copy_channel_released;

    pthread_mutex_t pipeline_lock; /* held during a tiled call; guards the fields below */
    struct exchange *exchange;
    CUstream copy_streams[2];
};

/* Uses the thread's current context if it is on `device`, and otherwise pushes the device's primary
 * context. A push sets `*is_pushed`, even if the function then fails, and the caller must pop the
 * context. */
cublasStatus_t context_enter(int device, struct gpu **gpu, bool *is_pushed);

/* Makes `gpu->context` current, in place of any green context, until the end of the block. Cached
 * streams and handles must be created in `gpu->context`, or they would be destroyed with the green
 * context. */
#define SCOPED_GPU_CONTEXT(gpu)                                                                    \
    __attribute__((cleanup(context_leave), unused)) const bool is_context_pushed =                 \
        driver.cuCtxPushCurrent((gpu)->context) == CUDA_SUCCESS

static inline void context_leave(const bool *is_pushed)
{
    CUcontext popped;
    if (*is_pushed)
        driver.cuCtxPopCurrent(&popped);
}

/* Whether `device` has an active context. Does not load the driver. */
bool device_is_in_use(int device);

/* Restricts ANY_DEVICE to the `count` devices in `list`, which must stay valid. */
void devices_restrict(const int *list, int count);

/* Resolves ANY_DEVICE for a thread without a context. */
int select_any_device(void);

/* Returns the device of the thread's context, or ANY_DEVICE. Does not load the driver. */
int query_program_device(void);

/* Copies up to MAX_DEVICES of devices_restrict's list, and returns their count. */
int list_allowed_devices(int *devices);

/* Returns 0 if the query fails. */
int get_device_attribute(CUdevice device, CUdevice_attribute name);
int get_device_architecture(CUdevice device);

/* Whether only one process at a time may have a context on `device`. */
bool is_device_exclusive(CUdevice device);

/* Returns the architecture of the thread's device or else of device 0, or 0 if there is no GPU.
 * Creates no context. */
int get_local_architecture(void);

/* Fails unless `device` is a valid device ordinal. Creates no context. */
cublasStatus_t device_check(int device);

#endif
