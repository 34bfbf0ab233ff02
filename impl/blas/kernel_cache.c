#include "blas/kernel_cache.h"

#include "base/atomic_list.h"
#include "base/thread_pool.h"
#include "blas/kernel_source.h"

#include <stdlib.h>

struct loaded_kernel {
    int device;
    CUkernel kernel; /* null if the build failed, which is not retried */
    struct loaded_kernel *next;
};

static cublasStatus_t set_kernel_attributes(const struct kernel_spec *spec, CUkernel kernel,
                                            const struct gpu *gpu)
{
    RELAX_CAPTURE_MODE();
    if (spec->shared_carveout_percent)
        TRY(DRIVER(cuKernelSetAttribute, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                   spec->shared_carveout_percent, kernel, gpu->device));
    if (!spec->uses_max_shared_memory)
        return CUBLAS_STATUS_SUCCESS;
    int static_bytes = 0;
    TRY(DRIVER(cuKernelGetAttribute, &static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel,
               gpu->device));
    return DRIVER(cuKernelSetAttribute, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                  gpu->max_shared_bytes - static_bytes, kernel, gpu->device);
}

static cublasStatus_t load_kernel(const struct prebuilt_kernel *prebuilt, const struct gpu *gpu,
                                  CUkernel *kernel)
{
    struct kernel_source source;
    cublasStatus_t status = make_prebuilt_source(prebuilt, &source);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = kernel_load(&source, gpu->architecture, kernel);
    free(source.text);
    TRY(status);
    return prebuilt->spec ? set_kernel_attributes(prebuilt->spec, *kernel, gpu)
                          : CUBLAS_STATUS_SUCCESS;
}

static struct loaded_kernel *_Atomic *get_kernel_list(const struct prebuilt_kernel *prebuilt)
{
    if (prebuilt->routine)
        return &prebuilt->types->kernels;
    return &prebuilt->spec->tile_table->loaded_kernels[prebuilt->tile_index][prebuilt->type];
}

static const struct loaded_kernel *find_loaded_kernel(const struct prebuilt_kernel *prebuilt,
                                                      const struct gpu *gpu)
{
    const struct loaded_kernel *loaded = *get_kernel_list(prebuilt);
    while (loaded && loaded->device != gpu->device)
        loaded = loaded->next;
    return loaded;
}

static cublasStatus_t load_and_cache_kernel(const struct prebuilt_kernel *prebuilt,
                                            const struct gpu *gpu, CUkernel *kernel)
{
    struct loaded_kernel *_Atomic *list = get_kernel_list(prebuilt);
    const cublasStatus_t status = load_kernel(prebuilt, gpu, kernel);
    if (status == CUBLAS_STATUS_ALLOC_FAILED || status == CUBLAS_STATUS_EXECUTION_FAILED)
        return status;
    if (status != CUBLAS_STATUS_SUCCESS) {
        set_last_error("falling back to cuBLAS for kernels that cannot be built: %s",
                       get_last_error());
        print_last_error();
        *kernel = NULL;
    }
    struct loaded_kernel *loaded = malloc(sizeof *loaded);
    if (loaded) {
        *loaded = (struct loaded_kernel){gpu->device, *kernel, NULL};
        ATOMIC_LIST_PUSH(list, loaded);
    }
    return *kernel ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

static cublasStatus_t get_kernel(const struct prebuilt_kernel *prebuilt, const struct gpu *gpu,
                                 CUkernel *kernel)
{
    const struct loaded_kernel *loaded = find_loaded_kernel(prebuilt, gpu);
    if (!loaded) {
        /* The native API has no equivalent of cublasCreate, so eager loading happens on first
         * use. */
        load_kernels_if_eager(gpu->device);
        loaded = find_loaded_kernel(prebuilt, gpu);
    }
    if (!loaded)
        return load_and_cache_kernel(prebuilt, gpu, kernel);
    *kernel = loaded->kernel;
    return *kernel ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t get_level1_kernel(const struct routine *routine, struct type_combination *types,
                                 const struct gpu *gpu, CUkernel *kernel)
{
    return get_kernel(&(struct prebuilt_kernel){.routine = routine, .types = types}, gpu, kernel);
}

cublasStatus_t get_typed_kernel(const struct gpu *gpu, const struct kernel_spec *spec,
                                int tile_index, cudaDataType_t type, CUkernel *kernel)
{
    const struct prebuilt_kernel prebuilt = {.spec = spec, .tile_index = tile_index, .type = type};
    return get_kernel(&prebuilt, gpu, kernel);
}

cublasStatus_t get_matrix_kernel(const struct call *call, const struct kernel_spec *spec,
                                 int tile_index, CUkernel *kernel)
{
    return get_typed_kernel(call->queue.gpu, spec, tile_index, call_get_type(call), kernel);
}

struct load_job {
    const struct gpu *gpu;
    atomic_int next_index;
};

/* A kernel that fails to load here is reported, or retried, when a call needs it. */
static void load_remaining_kernels(void *argument)
{
    struct load_job *job = argument;
    CUkernel kernel;
    for (struct prebuilt_kernel prebuilt;
         get_prebuilt_kernel(job->gpu->architecture, job->next_index++, &prebuilt);)
        if (!find_loaded_kernel(&prebuilt, job->gpu))
            load_and_cache_kernel(&prebuilt, job->gpu, &kernel);
}

void load_kernels_if_eager(int device)
{
    static atomic_bool are_kernels_loaded[MAX_DEVICES];
    CUmoduleLoadingMode mode;
    SCOPED_QUEUE(queue);
    if (get_settings()->route == ROUTE_VENDOR || driver_initialize() != CUBLAS_STATUS_SUCCESS ||
        driver.cuModuleGetLoadingMode(&mode) != CUDA_SUCCESS || mode != CU_MODULE_EAGER_LOADING ||
        queue_enter(&queue, device, NULL) != CUBLAS_STATUS_SUCCESS ||
        are_kernels_loaded[queue.gpu->device])
        return;
    run_on_thread_pool(get_pool_thread_count(), load_remaining_kernels,
                       &(struct load_job){queue.gpu, 0});
    are_kernels_loaded[queue.gpu->device] = true;
}
