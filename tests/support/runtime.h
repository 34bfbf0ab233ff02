/* Helpers for tests of streams, contexts and device memory. */
#ifndef REBLAS_TESTS_RUNTIME_H
#define REBLAS_TESTS_RUNTIME_H

#include "memory.h"

#include <cuda.h>
#include <stdbool.h>

/* Resolves a driver API function at run time, since the tests do not link libcuda. */
#define CU(name) ((__typeof__(&(name)))get_driver_function(EXPANDED_STRING_OF(name)))
void *get_driver_function(const char *name);

/* Blocks `stream` until unblock_stream, which returns whether the stream was still blocked. The
 * stream unblocks after a timeout of 3 s, so that a call that wrongly synchronizes fails its test
 * instead of hanging. */
void block_stream(cudaStream_t stream);
bool unblock_stream(void);

cudaStream_t create_test_stream(void);

/* Like get_shared_handle, but first replaces a default `handle_stream`, which cannot be captured.
 */
cublasHandle_t get_capturable_handle(void);

/* Ends the capture on `stream` and returns the instantiated graph. */
cudaGraphExec_t end_capture(cudaStream_t stream);

/* These functions allocate `count` elements, each set to `value`. */
double *allocate_doubles(enum memory kind, int64_t count, double value);
float *allocate_floats(enum memory kind, int64_t count, float value);

size_t get_free_device_bytes(void);

/* Loads the entry point named "kernel" from `ptx`. */
cudaKernel_t load_ptx_kernel(const char *ptx);
void launch_one_thread(cudaKernel_t kernel, cudaStream_t stream, const volatile void *argument);

/* Polls until `condition(argument)` is true. Returns false after a timeout of 5 s. */
bool wait_until(bool (*condition)(const void *), const void *argument);

#endif
