#include "cublaslt/logger.h"

#include "base/common.h"
#include "base/once.h"
#include "base/settings.h"
#include "vendor/library.h"

#include <cublasLt.h>
#include <stdlib.h>

static atomic_bool is_enabled;

static void read_environment(void)
{
    const char *const variables[] = {"CUBLASLT_LOG_LEVEL", "CUBLASLT_LOG_MASK"};
    for (int i = 0; i < COUNT_OF(variables); ++i) {
        const char *value = get_environment_value(variables[i]);
        if (value && strtol(value, NULL, 10) != 0)
            is_enabled = true;
    }
}

static void read_environment_once(void) { ONCE(read_environment); }

bool is_lt_logger_enabled(void)
{
    read_environment_once();
    return is_enabled;
}

/* The level and the mask are two ways to set the same state. */
static cublasStatus_t configure_logger(int vendor_function, int level_or_mask)
{
    TRY(vendor_require(LIBRARY_CUBLASLT));
    cublasStatus_t (*configure)(int) = vendor_functions[vendor_function];
    TRY(configure(level_or_mask));
    read_environment_once();
    is_enabled = level_or_mask != 0;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t override_cublasLtLoggerSetLevel(int level)
{
    return configure_logger(VENDOR_cublasLtLoggerSetLevel, level);
}

cublasStatus_t override_cublasLtLoggerSetMask(int mask)
{
    return configure_logger(VENDOR_cublasLtLoggerSetMask, mask);
}
