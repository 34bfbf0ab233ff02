/* Weak definitions of every function that reblas requires of a driver, for the mock drivers.
 * Each returns DEFAULT_RESULT. */
#include "device/driver.h"

CUresult return_default_result(void) { return DEFAULT_RESULT; }

#define DEFINE_WEAK_ALIAS(symbol)                                                                  \
    __asm__(".weak " symbol "; .set " symbol ", return_default_result");
#define DEFINE_FUNCTION(name) DEFINE_WEAK_ALIAS(EXPANDED_STRING_OF(name))
DRIVER_FUNCTIONS(DEFINE_FUNCTION)
DEFINE_WEAK_ALIAS("cuGraphNodeGetDependencies")
