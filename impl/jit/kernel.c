#include "jit/kernel.h"

#include "device/driver.h"
#include "jit/cache.h"
#include "jit/compile.h"
#include "jit/isolated_link.h"
#include "jit/jit_libraries.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/tables.h"

struct loaded_cubin {
    cache_key key;
    CUkernel kernel;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct loaded_cubin *loaded_cubins;

static struct translation_unit make_translation_unit(const struct kernel_source *source,
                                                     int architecture)
{
    return (struct translation_unit){.name = source->name,
                                     .source = source->text,
                                     .target = {architecture, source->is_arch_specific},
                                     .embedded = &kernel_headers};
}

cache_key get_kernel_key(const struct kernel_source *source, int architecture)
{
    const struct translation_unit unit = make_translation_unit(source, architecture);
    cache_key key = get_unit_key(&unit);
    for (int i = 0; i < source->link_input_count; ++i)
        key = extend_key(key, source->link_inputs[i].code.data, source->link_inputs[i].code.size);
    return key;
}

static cublasStatus_t compile_and_link(const struct kernel_source *source, int architecture,
                                       struct blob *cubin)
{
    struct link_input inputs[1 + MAX_FRAGMENTS] = {{source->name, FORMAT_LTO_IR, {0}}};
    for (int i = 0; i < source->link_input_count; ++i) {
        inputs[1 + i] = source->link_inputs[i];
        if (source->precompiled_input_mask >> i & 1U)
            TRY(check_prototypes(&source->link_inputs[i], source->prototypes,
                                 source->prototype_count, architecture));
    }
    const struct translation_unit unit = make_translation_unit(source, architecture);
    /* With user fragments, cache the template's LTO-IR, which stays valid when a fragment is
     * edited. */
    char *log = NULL;
    const cublasStatus_t compile_status = source->link_input_count
                                              ? compile_cached(&unit, &inputs[0].code, &log)
                                              : compile_uncached(&unit, &inputs[0].code);
    free(log);
    TRY(compile_status);
    const struct link_request request = {inputs, 1 + source->link_input_count, unit.target, false};
    cublasStatus_t status = load_jit_libraries();
    if (status == CUBLAS_STATUS_SUCCESS)
        status = (source->precompiled_input_mask ? link_in_subprocess : link_in_process)(&request,
                                                                                         cubin);
    free(inputs[0].code.data);
    return status;
}

bool read_bundled_kernel(const struct kernel_source *source, int architecture, struct blob *cubin)
{
    const int oldest = source->is_arch_specific ? architecture : architecture / 10 * 10;
    for (int older = architecture; older >= oldest; --older)
        if (bundle_read(get_kernel_key(source, older), cubin))
            return true;
    return false;
}

cublasStatus_t check_architecture(int architecture)
{
    if (architecture < MIN_JIT_ARCHITECTURE)
        return FAIL(CUBLAS_STATUS_ARCH_MISMATCH, "kernels need sm_%d or later, not sm_%d",
                    MIN_JIT_ARCHITECTURE, architecture);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t kernel_build(const struct kernel_source *source, int architecture,
                            struct blob *cubin)
{
    TRY(check_architecture(architecture));
    if (source->is_arch_specific && architecture < MIN_ARCH_SPECIFIC_ARCHITECTURE)
        return FAIL(CUBLAS_STATUS_ARCH_MISMATCH,
                    "%s is architecture-specific: architecture = %d, expected >= %d", source->name,
                    architecture, MIN_ARCH_SPECIFIC_ARCHITECTURE);
    if (source->link_input_count == 0 && read_bundled_kernel(source, architecture, cubin))
        return CUBLAS_STATUS_SUCCESS;
    cache_key key = get_kernel_key(source, architecture);
    TRY(extend_key_with_jit_libraries(&key));
    if (cache_read(key, cubin))
        return CUBLAS_STATUS_SUCCESS;
    TRY(compile_and_link(source, architecture, cubin));
    cache_write(key, cubin);
    return CUBLAS_STATUS_SUCCESS;
}

bool kernel_is_cached(const struct kernel_source *source, int architecture)
{
    cache_key key = get_kernel_key(source, architecture);
    struct blob cubin = {0};
    const bool is_cached =
        extend_key_with_jit_libraries(&key) == CUBLAS_STATUS_SUCCESS && cache_read(key, &cubin);
    if (is_cached)
        free(cubin.data);
    return is_cached;
}

static cublasStatus_t load_cubin(const struct blob *cubin, const char *name, CUkernel *kernel)
{
    RELAX_CAPTURE_MODE();
    CUlibrary library;
    TRY(DRIVER(cuLibraryLoadData, &library, cubin->data, NULL, NULL, 0, NULL, NULL, 0));
    const cublasStatus_t status = DRIVER(cuLibraryGetKernel, kernel, library, name);
    if (status != CUBLAS_STATUS_SUCCESS)
        driver.cuLibraryUnload(library);
    return status;
}

static bool find_loaded_kernel(cache_key key, CUkernel *kernel)
{
    struct loaded_cubin *loaded = NULL;
    HASH_FIND(hh, loaded_cubins, &key, sizeof key, loaded);
    if (loaded)
        *kernel = loaded->kernel;
    return loaded;
}

static cublasStatus_t add_loaded_kernel(cache_key key, const struct blob *cubin, const char *name,
                                        CUkernel *kernel)
{
    TRY(load_cubin(cubin, name, kernel));
    struct loaded_cubin *loaded = malloc(sizeof *loaded);
    if (loaded) {
        *loaded = (struct loaded_cubin){.key = key, .kernel = *kernel};
        HASH_ADD(hh, loaded_cubins, key, sizeof key, loaded);
    }
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t kernel_load(const struct kernel_source *source, int architecture, CUkernel *kernel)
{
    const cache_key key = get_kernel_key(source, architecture);
    pthread_mutex_lock(&lock);
    const bool is_loaded = find_loaded_kernel(key, kernel);
    pthread_mutex_unlock(&lock);
    if (is_loaded)
        return CUBLAS_STATUS_SUCCESS;
    /* Build without the lock, so that a compilation does not block other threads. */
    struct blob cubin;
    TRY(kernel_build(source, architecture, &cubin));
    pthread_mutex_lock(&lock);
    const cublasStatus_t status = find_loaded_kernel(key, kernel)
                                      ? CUBLAS_STATUS_SUCCESS
                                      : add_loaded_kernel(key, &cubin, source->name, kernel);
    pthread_mutex_unlock(&lock);
    free(cubin.data);
    return status;
}
