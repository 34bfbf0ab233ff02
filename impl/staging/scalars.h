/* Copies scalars and results to the device where a route cannot use them in place. */
#ifndef REBLAS_STAGING_SCALARS_H
#define REBLAS_STAGING_SCALARS_H

#include "call/call.h"

/* Calls `run` with every scalar that is on another GPU copied to the call's GPU. With
 * `needs_one_pointer_mode`, as for cuBLAS, host scalars are copied too unless all scalars are on
 * the host. */
cublasStatus_t run_with_scalars(struct call *call, bool needs_one_pointer_mode,
                                cublasStatus_t (*run)(struct call *));

/* Sets the result of an empty reduction to zero. */
cublasStatus_t clear_reduction_result(struct call *call);

/* Copies a few bytes to, from or within the device, in stream order. Host memory is no longer in
 * use when this returns. */
cublasStatus_t copy_scalar(const struct queue *queue, void *to, bool to_host, const void *from,
                           bool from_host, int bytes);

#endif
