/* Combines the partial results of a sum, iamax or iamin on the host. For a host result this is 1 us
 * faster than combining them on the device, and gives the same bits. */
#ifndef REBLAS_LAUNCH_HOST_REDUCTION_H
#define REBLAS_LAUNCH_HOST_REDUCTION_H

#include "call/call.h"

/* A thread block's accumulator, with the layout of kernels/level1/operations.cuh. */
union partial_result {
    float sum_f32[2];
    double sum_f64[2];
    struct {
        int64_t index;
        union {
            float magnitude_f32;
            double magnitude_f64;
        };
    } extremum;
};

/* Returns the size of the call's accumulator, or 0 if reduce_on_host does not support the call. */
int get_partial_result_bytes(const struct call *call);

/* Writes the call's result. Overwrites `partials`. */
void reduce_on_host(const struct call *call, union partial_result *partials, int count);

#endif
