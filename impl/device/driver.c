#include "device/driver.h"

#include "base/once.h"
#include "loader/objects.h"

#include <dlfcn.h>
#include <pthread.h>

#define SONAME "libcuda.so.1"
#define INSTALL_HINT "install an NVIDIA driver for CUDA " CUDA_MAJOR_TEXT " or later"

struct driver driver;
static struct saved_error load_result;

/* CUDA is unusable in a child that was forked after cuInit. Failing before any reblas lock is
 * acquired also keeps the child from blocking on a lock that another thread held at the fork. */
static void disable_after_fork(void)
{
    saved_error_store(&load_result,
                      FAIL(CUBLAS_STATUS_NOT_INITIALIZED,
                           "the GPU cannot be used in a process forked after CUDA started"));
}

static cublasStatus_t load_driver(void)
{
#define SYMBOL(name) REQUIRED_SYMBOL(driver, name)
    const struct required_symbol symbols[] = {DRIVER_FUNCTIONS(SYMBOL){
        "cuGraphNodeGetDependencies", (void **)&driver.get_node_dependencies}};
    if (library_open(SONAME, symbols, COUNT_OF(symbols)) != CUBLAS_STATUS_SUCCESS)
        return FAIL(CUBLAS_STATUS_NOT_INITIALIZED, "no usable GPU driver (%s); " INSTALL_HINT,
                    get_last_error());
    driver.cuStreamGetGreenCtx = dlsym(dlopen(SONAME, RTLD_NOW), "cuStreamGetGreenCtx");
    return CUBLAS_STATUS_SUCCESS;
}

static atomic_bool is_load_attempted;

static void load_driver_once(void)
{
    saved_error_store(&load_result, load_driver());
    is_load_attempted = true;
}

static bool is_driver(const struct loaded_object *object, void *unused)
{
    (void)unused;
    return strcmp(object->soname, SONAME) == 0;
}

bool driver_is_loaded(void)
{
    static _Atomic uint64_t load_count_when_absent;
    if (is_load_attempted)
        return load_result.status == CUBLAS_STATUS_SUCCESS;
    /* The search takes microseconds and every CPU call runs this function, so a negative result is
     * cached. */
    const uint64_t load_count = get_load_event_count();
    if (load_count != load_count_when_absent && visit_loaded_objects(is_driver, NULL))
        return true;
    load_count_when_absent = load_count;
    return false;
}

void *find_loaded_driver_function(const char *name)
{
    void *library = driver_is_loaded() ? dlopen(SONAME, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return library ? dlsym(library, name) : NULL;
}

bool driver_is_available(void)
{
    ONCE(load_driver_once);
    return load_result.status == CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t initialize_driver(void)
{
    int version = 0;
    if (DRIVER(cuInit, 0) != CUBLAS_STATUS_SUCCESS)
        return FAIL(CUBLAS_STATUS_NOT_INITIALIZED,
                    "no usable GPU (%s); check nvidia-smi and CUDA_VISIBLE_DEVICES",
                    get_last_error());
    TRY(DRIVER(cuDriverGetVersion, &version));
    if (version / 1000 < REBLAS_CUDA_MAJOR)
        return FAIL(CUBLAS_STATUS_NOT_INITIALIZED, "libcuda.so.1 is for CUDA %d.%d; " INSTALL_HINT,
                    version / 1000, version % 1000 / 10);
    pthread_atfork(NULL, NULL, disable_after_fork);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t driver_initialize(void)
{
    if (!driver_is_available())
        return saved_error_restore(&load_result);
    static struct once_state once;
    return run_once(&once, initialize_driver);
}

cublasStatus_t translate_driver_error(CUresult result, const char *function)
{
    const char *text = NULL;
    driver.cuGetErrorString(result, &text);
    set_last_error("%s: %s (CUDA error %d)", function, text ? text : "failed", result);
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return CUBLAS_STATUS_ALLOC_FAILED;
    case CUDA_ERROR_NOT_INITIALIZED:
    case CUDA_ERROR_DEINITIALIZED:
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
        return CUBLAS_STATUS_NOT_INITIALIZED;
    case CUDA_ERROR_INVALID_DEVICE:
        return CUBLAS_STATUS_INVALID_VALUE;
    default:
        return CUBLAS_STATUS_EXECUTION_FAILED;
    }
}
