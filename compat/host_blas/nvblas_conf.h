/* Applies the settings of nvblas.conf that reblas supports. The first call of any function reads
 * the file and reports its invalid lines. */
#ifndef REBLAS_COMPAT_HOST_BLAS_NVBLAS_CONF_H
#define REBLAS_COMPAT_HOST_BLAS_NVBLAS_CONF_H

#include <stdbool.h>

void nvblas_read_conf(void);

/* Returns the dlopen handle of NVBLAS_CPU_BLAS_LIB, or null. */
void *nvblas_open_cpu_blas(void);

/* Returns the descriptor of the trace log, or -1 if NVBLAS_TRACE_LOG_ENABLED is absent. */
int nvblas_get_trace_file(void);

/* `routine` is a BLAS name such as "dgemm". */
bool nvblas_is_disabled(const char *routine);

#endif
