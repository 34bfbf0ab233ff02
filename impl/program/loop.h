/* Counted loops whose body is a user function. */
#ifndef REBLAS_PROGRAM_LOOP_H
#define REBLAS_PROGRAM_LOOP_H

#include "program/run.h"

/* The arguments of one run. `data` and `extents` have an entry for each argument except the loop
 * index. */
struct loop_request {
    struct bounds bounds;
    void *const *data;
    const int64_t *extents; /* may be null */
};

/* Validates `request` without a build or a GPU. If `*obstacle` is set to a value other than
 * REBLAS_NO_OBSTACLE, the call also fails and sets the error message. */
cublasStatus_t loop_check(const struct program *program, const struct loop_request *request,
                          reblas_obstacle *obstacle);

/* `moved_bytes`, unless null, receives the bytes uploaded and downloaded for each argument. */
cublasStatus_t loop_run(const struct call_context *call_context, struct deferred_errors *errors,
                        struct program *program, const struct loop_request *request,
                        int64_t (*moved_bytes)[2]);

/* Returns the variant for the step that was set, or for a step of 1. */
struct variant get_default_loop_variant(const struct program *program);

cublasStatus_t launch_user_loop(const struct call *call);

#endif
