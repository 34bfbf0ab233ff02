/* One run of a built program: binds its tensors to a call and validates their shapes. */
#ifndef REBLAS_PROGRAM_RUN_H
#define REBLAS_PROGRAM_RUN_H

#include "launch/launch_kernel.h"
#include "program/deferred_errors.h"
#include "program/variant.h"
#include "program_arguments.h"

struct program_run {
    struct program *program;
    struct deferred_errors *errors;
    struct axes shape; /* the broadcast shape; its strides are unset */
    bool is_empty;
    struct run_argument argument;
    struct loop_argument loop;
    struct scalar_arguments scalars; /* set at launch */
};

/* A tensor's layout and the address of its element 0. */
struct tensor_view {
    struct tensor layout;
    void *data;
};

/* Initializes `call` and `run`. `has_array_result` is true if a reduction's result has other than
 * one element. */
void run_init(struct call *call, struct program_run *run, const struct call_context *call_context,
              struct deferred_errors *errors, struct program *program, bool has_array_result);

/* Binds `tensor` to `operand`, after checking its type and that an output's elements do not
 * overlap. `tensor` must outlive the call. */
cublasStatus_t run_bind(struct call *call, int operand, const struct tensor_view *tensor);

/* Fails unless `operand` broadcasts to the run's shape. An output must have exactly that shape,
 * unless it is a reduction's result. */
cublasStatus_t run_check_shape(const struct call *call, int operand);

/* Runs a map or a reduction. */
cublasStatus_t program_run(const struct call_context *call_context, struct deferred_errors *errors,
                           struct program *program, const struct tensor_view *const *tensors);

static inline cublasStatus_t load_variant_kernel(const struct call *call,
                                                 const struct variant *variant, CUkernel *kernel)
{
    return variant_load(call->run->program, variant, call->queue.gpu->architecture, kernel);
}

/* Returns the address of element 0 of a tensor operand. */
static inline char *get_tensor_data(const struct operand *operand)
{
    return (char *)operand->data + operand->tensor->origin_offset * get_type_size(operand->type);
}

#endif
