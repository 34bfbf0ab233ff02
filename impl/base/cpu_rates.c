#include "base/cpu_rates.h"

#include "base/common.h"
#include "base/files.h"
#include "base/once.h"
#include "base/ranks.h"
#include "base/settings.h"
#include "base/thread_pool.h"

#include <cpuid.h>
#include <unistd.h>

/* The fraction of the peak rate at the highest clock that dgemm sustains on all cores. */
static const double GEMM_EFFICIENCY = 0.7;

/* For a system without cpufreq, such as a virtual machine. */
enum { DEFAULT_MAX_KILOHERTZ = 3000000 };

static struct cpu_rates rates;

static int get_flops_per_cycle(void)
{
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx512f") ? 32
           : __builtin_cpu_supports("fma")   ? 16
           : __builtin_cpu_supports("avx")   ? 8
                                             : 4;
}

/* A hypervisor may present each hardware thread as a core. */
static bool do_cpus_share_cores(void)
{
    enum { HYPERVISOR_BIT = 31 };
    unsigned unused, features = 0;
    __get_cpuid(1, &unused, &unused, &features, &unused);
    return features >> HYPERVISOR_BIT || file_read_integer("/sys/devices/system/cpu/smt/active", 0);
}

static void derive_rates(void)
{
    static const char *const names[] = {"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS",
                                        "BLIS_NUM_THREADS", "OMP_NUM_THREADS", NULL};
    /* An OpenMP runtime may have bound this thread to one core, so these variables override the
     * affinity. */
    rates.blas_thread_count = get_environment_integer(names, 1, get_cpu_count());
    const int64_t cores_per_rank = ceil_div(sysconf(_SC_NPROCESSORS_ONLN),
                                            (do_cpus_share_cores() ? 2L : 1L) * get_local_size());
    const int64_t kilohertz = file_read_integer(
        "/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", DEFAULT_MAX_KILOHERTZ);
    rates.fp64_flops = (double)(min_i64(rates.blas_thread_count, cores_per_rank) * kilohertz *
                                get_flops_per_cycle()) *
                       1e3 * GEMM_EFFICIENCY;
}

const struct cpu_rates *get_cpu_rates(void)
{
    ONCE(derive_rates);
    return &rates;
}
