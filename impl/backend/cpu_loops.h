/* The routines that the CPU route implements itself, because BLAS lacks them, or because CPU
 * libraries differ in how they return complex results or handle NaN. */
#ifndef REBLAS_BACKEND_CPU_LOOPS_H
#define REBLAS_BACKEND_CPU_LOOPS_H

#include "call/call.h"

typedef void cpu_loop(const struct call *);

struct cpu_loops {
    cpu_loop *routines[ROUTINE_COUNT];

    /* Multiplies the operand at index `array` by `scale_operand`. A null or zero scalar clears the
     * array without reading it. */
    void (*scale)(const struct call *call, int array, const struct operand *scale_operand);
};

/* Null unless `type` is S, D, C or Z. */
const struct cpu_loops *get_cpu_loops(cudaDataType_t type);

#endif
