/* When preloaded, makes reblas see an sm_90 GPU as an older one: OLDER_GPU is 75 or 86. Kernels are
 * compiled for the emulated architecture, and so use its code paths, but are linked for sm_90. */
#include <cuda.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <nvJitLink.h>
#include <stdlib.h>
#include <string.h>

static __typeof__(&cuDeviceGetAttribute) real_get_attribute;
static __typeof__(&nvJitLinkCreate) real_create_linker;

/* Each row has an attribute, its value on a virtualized T4, and its value on an A40. */
static const int attribute_overrides[][3] = {
    {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 7, 8},
    {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 5, 6},
    {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 40, 84},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 64 << 10, 99 << 10},
    {CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 32, 64},
    {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 0, 1},
    {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 0, 1}};

static CUresult get_overridden_attribute(int *value, CUdevice_attribute name, CUdevice device)
{
    const CUresult result = real_get_attribute(value, name, device);
    const char *architecture = getenv("OLDER_GPU");
    for (size_t i = 0; architecture && i < sizeof attribute_overrides / sizeof *attribute_overrides;
         ++i)
        if (attribute_overrides[i][0] == (int)name)
            *value = attribute_overrides[i][strcmp(architecture, "75") == 0 ? 1 : 2];
    return result;
}

static nvJitLinkResult create_sm90_linker(nvJitLinkHandle *linker, uint32_t count,
                                          const char **options)
{
    for (uint32_t i = 0; i < count; ++i)
        if (strncmp(options[i], "-arch=", strlen("-arch=")) == 0)
            options[i] = "-arch=sm_90";
    return real_create_linker(linker, count, options);
}

/* The CUDA runtime and cuBLAS resolve driver functions without this interposed dlsym, so they
 * detect the real GPU. */
void *dlsym(void *library, const char *name) /* NOLINT(readability-inconsistent-*) */
{
    __typeof__(&dlsym) real_dlsym = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    if (strcmp(name, "cuDeviceGetAttribute") == 0)
        return real_get_attribute = real_dlsym(library, name), get_overridden_attribute;
    /* reblas resolves the versioned name of the first release of its CUDA major version. */
    if (fnmatch("__nvJitLinkCreate_*_0", name, 0) == 0)
        return real_create_linker = real_dlsym(library, name), create_sm90_linker;
    return real_dlsym(library, name);
}
