#include "worker/process/startup.h"

#include "base/thread_pool.h"
#include "dispatch/warm_up.h"
#include "vendor/library.h"

#include <stdlib.h>

cublasStatus_t check_client_has_no_cuda(pid_t client)
{
    char path[sizeof "/proc/2147483647/maps"], *line = NULL;
    size_t size;
    snprintf(path, sizeof path, "/proc/%d/maps", client);
    FILE *maps = fopen(path, "re");
    bool may_have_cuda = !maps;
    /* The text also matches libcudart. */
    while (!may_have_cuda && getline(&line, &size, maps) > 0)
        may_have_cuda = strstr(line, "/libcuda");
    free(line);
    if (maps)
        fclose(maps);
    return may_have_cuda
               ? FAIL(CUBLAS_STATUS_NOT_INITIALIZED,
                      "the GPU is in exclusive-process mode, and the program has loaded CUDA")
               : CUBLAS_STATUS_SUCCESS;
}

static void *load_cublas(void *unused)
{
    vendor_load(LIBRARY_CUBLAS);
    return unused;
}

/* Writing allocates the pages, which is most of the cost of pinning them. */
static void *populate_exchange(void *exchange)
{
    for (size_t offset = 0; offset < sizeof(struct exchange); offset += PAGE_BYTES)
        __atomic_fetch_or((char *)exchange + offset, 0, __ATOMIC_RELAXED);
    return NULL;
}

/* The work is only a prefetch, so it is skipped if no thread can be started. */
static void run_in_background(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    if (start_thread(&thread, run, argument))
        pthread_detach(thread);
}

cublasStatus_t start_gpu(struct shared_memory *shared, struct queue *queue,
                         struct device_memory *memory)
{
    /* Each compute connection adds 12 ms to the creation of the context. Copies have their own. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 1);
    /* cuInit would wait for the loader's lock, so cuBLAS is loaded after it. */
    TRY(driver_initialize());
    run_in_background(load_cublas, NULL);
    run_in_background(populate_exchange, &shared->exchange);
    devices_restrict(shared->devices, shared->device_count);
    const int device = select_any_device();
    TRY(device_check(device));
    if (is_device_exclusive(device))
        TRY(check_client_has_no_cuda(shared->client_pid));
    TRY(device_memory_open(memory, device, queue, &shared->max_budget));
    TRY(queue_open(queue, device, PRIVATE_STREAM));
    TRY(DRIVER(cuMemHostRegister, &shared->exchange, sizeof shared->exchange, 0));
    shared->rates = query_gpu_rates(device);
    return warm_up_gemm(queue, shared->warm_up_type);
}
