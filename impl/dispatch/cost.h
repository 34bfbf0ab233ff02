/* Estimates whether offloading a call on host arrays saves time. The estimates depend only on the
 * call and on the hardware's specifications, so that every run takes the same routes. */
#ifndef REBLAS_DISPATCH_COST_H
#define REBLAS_DISPATCH_COST_H

#include "call/call.h"
#include "device/gpu_rates.h"

/* In seconds. */
struct costs {
    double cpu, gpu;
};

/* For a level-3 call whose operands have been classified. */
struct costs estimate_costs(const struct call *call, const struct gpu_rates *rates);

/* Returns the seconds that the GPU saves, or 0 if the saving is within the estimates' error. */
double get_gain(struct costs costs);

#define NO_GAIN_REASON "estimated CPU time < GPU time"

/* A level-3 call with m * n * k < MIN_OFFLOAD_VOLUME runs on the CPU without a cost estimate. */
enum { MIN_OFFLOAD_VOLUME = 1 << 21 };

#endif
