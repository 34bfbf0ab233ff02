/* Tracks whether cuBLASLt's logger is enabled. It sees only the calls that cuBLASLt runs. */
#ifndef REBLAS_COMPAT_CUBLASLT_LOGGER_H
#define REBLAS_COMPAT_CUBLASLT_LOGGER_H

#include <stdbool.h>

bool is_lt_logger_enabled(void);

#endif
