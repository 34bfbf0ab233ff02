#include "runtime.h"

#include "suite.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { BLOCK_TIMEOUT_MILLISECONDS = 3000 };

static atomic_bool is_blocked;

void *get_driver_function(const char *name)
{
    return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
}

static void wait_while_blocked(void *unused)
{
    (void)unused;
    for (int elapsed = 0; is_blocked && elapsed < BLOCK_TIMEOUT_MILLISECONDS; ++elapsed)
        usleep(1000);
    is_blocked = false;
}

void block_stream(cudaStream_t stream)
{
    is_blocked = true;
    OK(cudaLaunchHostFunc(stream, wait_while_blocked, NULL));
}

bool unblock_stream(void) { return atomic_exchange(&is_blocked, false); }

cudaStream_t create_test_stream(void)
{
    cudaStream_t stream;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

cublasHandle_t get_capturable_handle(void)
{
    if (!handle_stream)
        handle_stream = create_test_stream();
    return get_shared_handle();
}

cudaGraphExec_t end_capture(cudaStream_t stream)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&executable, graph, 0));
    OK(cudaGraphDestroy(graph));
    return executable;
}

static void *allocate_repeated(enum memory kind, int64_t count, const void *value, size_t bytes)
{
    char *values = malloc(count * bytes);
    for (int64_t i = 0; i < count; ++i)
        memcpy(values + i * bytes, value, bytes);
    void *copy = allocate_copy(kind, values, count * bytes);
    free(values);
    return copy;
}

double *allocate_doubles(enum memory kind, int64_t count, double value)
{
    return allocate_repeated(kind, count, &value, sizeof value);
}

float *allocate_floats(enum memory kind, int64_t count, float value)
{
    return allocate_repeated(kind, count, &value, sizeof value);
}

size_t get_free_device_bytes(void)
{
    size_t free_bytes, total;
    OK(cudaDeviceSynchronize());
    OK(cudaMemGetInfo(&free_bytes, &total));
    return free_bytes;
}

cudaKernel_t load_ptx_kernel(const char *ptx)
{
    cudaLibrary_t library;
    cudaKernel_t kernel;
    struct cudaFuncAttributes attributes;
    OK(cudaLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0));
    OK(cudaLibraryGetKernel(&kernel, library, "kernel"));
    /* This query loads the kernel into the context. */
    OK(cudaFuncGetAttributes(&attributes, kernel));
    return kernel;
}

void launch_one_thread(cudaKernel_t kernel, cudaStream_t stream, const volatile void *argument)
{
    OK(cudaLaunchKernel(kernel, (dim3){1, 1, 1}, (dim3){1, 1, 1}, (void *[]){(void *)&argument}, 0,
                        stream));
}

bool wait_until(bool (*condition)(const void *), const void *argument)
{
    enum { TIMEOUT_MILLISECONDS = 5000 };
    for (int elapsed = 0; elapsed < TIMEOUT_MILLISECONDS && !condition(argument); ++elapsed)
        usleep(1000);
    return condition(argument);
}
