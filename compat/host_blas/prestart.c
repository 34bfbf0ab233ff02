/* Implements `reblas run --prestart`. */
#include "base/settings.h"
#include "dispatch/offload.h"
#include "host_blas/nvblas_conf.h"

#include <unistd.h>

/* The variable holds the launched process's ID, so that its children start no worker. */
__attribute__((constructor)) static void prestart_if_requested(void)
{
    const int process_id = get_environment_integer((const char *[]){PRESTART_VARIABLE, NULL}, 1, 0);
    if (process_id == 0 || process_id != getpid())
        return;
    SCOPED_DEFAULT_FLOAT_ENVIRONMENT(caller_environment);
    nvblas_read_conf();
    prestart_worker();
}
