/* Builds every prebuilt kernel, in parallel. */
#ifndef REBLAS_BLAS_ALL_KERNELS_H
#define REBLAS_BLAS_ALL_KERNELS_H

#include <stdbool.h>

/* Stores the kernels in the cache, and in `bundle_directory` unless it is null. `report_progress`
 * may be null, and is called from any thread. Prints the error and returns false on failure. */
bool build_prebuilt_kernels(int architecture, const char *bundle_directory,
                            void (*report_progress)(int built_count, int total_count));

int count_prebuilt_kernels(int architecture);

#endif
