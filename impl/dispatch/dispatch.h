/* The path of every call: check arguments, classify operands, select a route, stage, run and copy
 * back. */
#ifndef REBLAS_DISPATCH_DISPATCH_H
#define REBLAS_DISPATCH_DISPATCH_H

#include "call/call.h"

/* Runs a call whose `struct call` is fully initialized. */
cublasStatus_t dispatch_call(struct call *call);

/* Builds a `struct call` and runs it. `signature` describes `raw_arguments`. `entry` gives the
 * routine, the types that the arguments do not name, and the cuBLAS function to forward to. */
cublasStatus_t dispatch_entry(const struct call_context *context, const struct entry *entry,
                              const struct signature *signature, const raw_argument *raw_arguments);

/* Runs a valid call on a built-in kernel or on cuBLAS. Its queue must be open, and its arrays in
 * device memory. */
cublasStatus_t run_on_device(struct call *call);

#endif
