#include "memory/memory_type.h"

#include "device/gpu.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns 0 if `pointer` is not registered with the driver. */
static uint64_t get_pointer_attribute(const void *pointer, CUpointer_attribute name)
{
    uint64_t value = 0;
    driver.cuPointerGetAttributes(1, &name, &(void *){&value}, (CUdeviceptr)pointer);
    return value;
}

/* Write-combined memory may have a different address on the device, and so may registered memory on
 * some systems. */
static bool has_unified_address(const void *pinned)
{
    const CUdeviceptr device_address =
        get_pointer_attribute(pinned, CU_POINTER_ATTRIBUTE_DEVICE_POINTER);
    return !device_address || device_address == (CUdeviceptr)pinned;
}

bool is_page_locked(const void *pointer)
{
    return get_pointer_attribute(pointer, CU_POINTER_ATTRIBUTE_MEMORY_TYPE) == CU_MEMORYTYPE_HOST;
}

struct location query_pointer_location(const void *pointer)
{
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0, managed = 0;
    int device = 0;
    void *values[] = {&type, &managed, &device};
    /* The query fails until the program initializes CUDA, and all memory is host memory until
     * then. */
    if (!driver_is_available() ||
        driver.cuPointerGetAttributes(COUNT_OF(names), names, values, (CUdeviceptr)pointer) !=
            CUDA_SUCCESS ||
        (!type && !managed))
        return (struct location){MEMORY_HOST, 0};
    if (managed)
        return (struct location){MEMORY_MANAGED, device};
    if (type != CU_MEMORYTYPE_HOST)
        return (struct location){MEMORY_DEVICE, device};
    return (struct location){has_unified_address(pointer) ? MEMORY_PINNED : MEMORY_HOST, device};
}

bool is_host_readable(const void *pointer)
{
    /* This futex operation requeues no waiters: it only reads `word`, or fails with EFAULT. */
    const uintptr_t word = (uintptr_t)pointer / sizeof(int) * sizeof(int);
    const int saved_errno = errno;
    const bool is_readable =
        syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, NULL, word, 0) == 0 ||
        errno != EFAULT;
    errno = saved_errno;
    return is_readable;
}

struct location query_unregistered_location(const char *start, int64_t byte_count)
{
    struct location location = {MEMORY_HOST, 0};
    /* Both ends are probed, since a routine need not access the first element. */
    if (!start || is_host_readable(start) ||
        (byte_count > 1 && is_host_readable(start + byte_count - 1)) ||
        !device_is_in_use(CURRENT_DEVICE))
        return location;
    location.memory_type = MEMORY_DEVICE;
    driver.cuCtxGetDevice(&location.device);
    return location;
}

struct location query_accessed_location(const void *pointer)
{
    const struct location location = query_pointer_location(pointer);
    return location.memory_type == MEMORY_HOST ? query_unregistered_location(pointer, 1) : location;
}

bool is_range_pinned(const char *start, int64_t bytes)
{
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    for (CUdeviceptr address = (CUdeviceptr)start; address < (CUdeviceptr)start + bytes;) {
        CUdeviceptr range_start = 0;
        size_t size = 0;
        driver.cuPointerGetAttributes(COUNT_OF(names), names, (void *[]){&range_start, &size},
                                      address);
        if (address < range_start || address >= range_start + size)
            return false;
        address = range_start + size;
    }
    return true;
}

/* The executable's constants, variables and heap lie between its program headers and the program
 * break, unless ld.so was run as the executable and so owns the break. */
static bool is_in_executable_or_heap(const void *pointer)
{
    static _Atomic uintptr_t start;
    if (!start)
        start = getauxval(AT_BASE) ? getauxval(AT_PHDR) : UINTPTR_MAX;
    return start <= (uintptr_t)pointer && (uintptr_t)pointer < (uintptr_t)sbrk(0);
}

static bool is_on_stack(const void *pointer)
{
    static _Thread_local uintptr_t bottom, top;
    if (!top) {
        pthread_attr_t attributes;
        void *lowest = NULL;
        size_t size = 1;
        if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
            pthread_attr_getstack(&attributes, &lowest, &size);
            pthread_attr_destroy(&attributes);
        }
        bottom = (uintptr_t)lowest;
        top = bottom + size;
    }
    /* A fiber's frame lies outside these bounds, and the memory above it need not be a stack. */
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    return bottom <= frame && frame <= (uintptr_t)pointer && (uintptr_t)pointer < top;
}

struct location query_scalar_location(const void *pointer, bool device_pointer_mode)
{
    /* Nearly all host scalars pass one of these tests, which are much faster than a driver
     * query. */
    if (!device_pointer_mode && (is_on_stack(pointer) || is_in_executable_or_heap(pointer)))
        return (struct location){MEMORY_HOST, 0};
    const struct location location = query_accessed_location(pointer);
    if (location.memory_type == MEMORY_PINNED || location.memory_type == MEMORY_MANAGED)
        return (struct location){device_pointer_mode ? location.memory_type : MEMORY_HOST, 0};
    return location;
}
