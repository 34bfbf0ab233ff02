/* The sustained rates of the CPUs that the process may use, derived from their specifications. */
#ifndef REBLAS_BASE_CPU_RATES_H
#define REBLAS_BASE_CPU_RATES_H

struct cpu_rates {
    int blas_thread_count;
    double fp64_flops; /* of a large dgemm on that many threads */
};

const struct cpu_rates *get_cpu_rates(void);

#endif
