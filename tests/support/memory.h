/* Allocates test operands in each memory kind, and provides a handle for reblas and cuBLAS. */
#ifndef REBLAS_TESTS_MEMORY_H
#define REBLAS_TESTS_MEMORY_H

#include "vendor/library.h"

#include <cuda_runtime_api.h>

enum memory { HOST, DEVICE, PINNED, REGISTERED, MANAGED, MEMORY_KIND_COUNT };

extern const char *const memory_names[MEMORY_KIND_COUNT];

/* Copies `bytes` bytes of host memory to a 256-byte-aligned arena allocation, which is valid until
 * reset_arenas. */
void *allocate_copy(enum memory kind, const void *contents, size_t bytes);
void reset_arenas(void);

/* Synchronizes the device first, unless `kind` is HOST. */
void copy_to_host_memory(void *destination, enum memory kind, const void *source, size_t bytes);

#define DOUBLES(kind, ...)                                                                         \
    ((double *)allocate_copy(kind, (const double[]){__VA_ARGS__},                                  \
                             sizeof((const double[]){__VA_ARGS__})))
#define FLOATS(kind, ...)                                                                          \
    ((float *)allocate_copy(kind, (const float[]){__VA_ARGS__},                                    \
                            sizeof((const float[]){__VA_ARGS__})))

/* These functions synchronize the device, then read one value from any memory kind. */
double read_double(const double *pointer);
float read_float(const float *pointer);

/* Returns the process-wide handle, reset to `handle_stream` and host pointer mode. The handle is
 * valid for both reblas's functions and NVIDIA's, which VENDOR(name) selects. */
cublasHandle_t get_shared_handle(void);
extern cudaStream_t handle_stream;

/* Selects NVIDIA's or reblas's function `name`. Call get_shared_handle first. */
#define LIBRARY_FUNCTION(uses_cublas, name)                                                        \
    ((uses_cublas) ? (__typeof__(&(name)))vendor_functions[VENDOR_##name] : (name))

#endif
