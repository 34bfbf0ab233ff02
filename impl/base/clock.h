#ifndef REBLAS_BASE_CLOCK_H
#define REBLAS_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t get_time_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

#endif
