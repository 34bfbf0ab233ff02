#include "backend/cpu_loops.h"

#include <complex.h>
#include <math.h>

#define NAMED(name) NAMED_WITH(name, LETTER)
#define NAMED_WITH(name, letter) JOINED(name, letter)
#define JOINED(name, letter) name##_##letter

#define LETTER s
#define REAL float
#define IS_COMPLEX 0
#include "backend/cpu_loops.inc"

#define LETTER d
#define REAL double
#define IS_COMPLEX 0
#include "backend/cpu_loops.inc"

#define LETTER c
#define REAL float
#define IS_COMPLEX 1
#include "backend/cpu_loops.inc"

#define LETTER z
#define REAL double
#define IS_COMPLEX 1
#include "backend/cpu_loops.inc"

const struct cpu_loops *get_cpu_loops(cudaDataType_t type)
{
    switch (type) {
    case CUDA_R_32F:
        return &loops_s;
    case CUDA_R_64F:
        return &loops_d;
    case CUDA_C_32F:
        return &loops_c;
    case CUDA_C_64F:
        return &loops_z;
    default:
        return NULL;
    }
}
