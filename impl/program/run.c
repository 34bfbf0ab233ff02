#include "program/run.h"

#include "dispatch/dispatch.h"

#include <stdio.h>

void run_init(struct call *call, struct program_run *run, const struct call_context *call_context,
              struct deferred_errors *errors, struct program *program, bool has_array_result)
{
    call_init(call, call_context, &program->routines[has_array_result], &program->type_combination);
    call->context.name = call->trace.name = call->routine->name;
    call->run = run;
    run->program = program;
    run->errors = errors;
    run->argument = (struct run_argument){0};
}

cublasStatus_t run_bind(struct call *call, int index, const struct tensor_view *tensor)
{
    struct operand *operand = &call->operands[index];
    const struct tensor *layout = &tensor->layout;
    const char *name = call_get_spec(call, index)->name;
    if (layout->type != (int)operand->type)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "%s has type %s, expected %s", name,
                    get_type_name(layout->type).text, get_type_name(operand->type).text);
    if (call_is_scalar(call, index) && layout->size != 1)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "%s has %lld elements, expected 1 for a parameter",
                    name, (long long)layout->size);
    if (layout->may_overlap && (operand->access & OPERAND_WRITTEN))
        return FAIL(CUBLAS_STATUS_INVALID_VALUE, "%s is an output, but its strides overlap", name);
    operand->tensor = layout;
    operand->data = tensor->data
                        ? (char *)tensor->data - layout->origin_offset * get_type_size(layout->type)
                        : NULL;
    return CUBLAS_STATUS_SUCCESS;
}

enum { SHAPE_TEXT_BYTES = 24 * MAX_RANK };

static const char *format_shape(const struct axes *shape, char *text)
{
    char *end = stpcpy(text, "(");
    for (int a = 0; a < shape->rank; ++a)
        end += sprintf(end, a ? ", %lld" : "%lld", (long long)shape->extents[a]);
    memcpy(end, ")", sizeof ")");
    return text;
}

/* Axes are aligned at the last one, as in NumPy broadcasting. A missing axis has extent 1. */
static int64_t get_extent_from_end(const struct axes *axes, int reverse_index)
{
    return reverse_index < axes->rank ? axes->extents[axes->rank - 1 - reverse_index] : 1;
}

cublasStatus_t run_check_shape(const struct call *call, int index)
{
    const struct program *program = call->run->program;
    const struct axes *shape = &call->run->shape,
                      *operand_shape = &call->operands[index].tensor->axes;
    const bool is_result = program->kind == REBLAS_REDUCE && index == program->output;
    const bool may_broadcast = is_result || call->operands[index].access == OPERAND_READ;
    for (int reverse_index = 0; reverse_index < max_i64(shape->rank, operand_shape->rank);
         ++reverse_index) {
        const int64_t extent = get_extent_from_end(operand_shape, reverse_index);
        char actual_text[SHAPE_TEXT_BYTES], expected_text[SHAPE_TEXT_BYTES];
        if (extent != get_extent_from_end(shape, reverse_index) && (extent != 1 || !may_broadcast))
            return FAIL(CUBLAS_STATUS_INVALID_VALUE, "%s has the shape %s, which does not %s %s",
                        call_get_spec(call, index)->name, format_shape(operand_shape, actual_text),
                        may_broadcast ? "broadcast to" : "equal",
                        format_shape(shape, expected_text));
    }
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t compute_broadcast_shape(struct call *call)
{
    struct axes *shape = &call->run->shape;
    const unsigned array_mask = call->run->program->array_mask;
    const int operand_count = call->routine->operand_count;
    shape->rank = 0;
    for (int i = 0; i < operand_count; ++i)
        if (array_mask >> i & 1U)
            shape->rank = (int)max_i64(shape->rank, call->operands[i].tensor->axes.rank);
    int64_t *size = &call->parameters[PARAMETER_N];
    *size = 1;
    for (int reverse_index = 0; reverse_index < shape->rank; ++reverse_index) {
        int64_t extent = 1;
        for (int i = 0; i < operand_count && extent == 1; ++i)
            if (array_mask >> i & 1U)
                extent = get_extent_from_end(&call->operands[i].tensor->axes, reverse_index);
        shape->extents[shape->rank - 1 - reverse_index] = extent;
        if (__builtin_mul_overflow(*size, extent, size) || *size > MAX_ELEMENTS)
            return FAIL(CUBLAS_STATUS_NOT_SUPPORTED,
                        "the broadcast shape is too large, expected at most 2^56 elements");
    }
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t program_run(const struct call_context *call_context, struct deferred_errors *errors,
                           struct program *program, const struct tensor_view *const *tensors)
{
    const int operand_count = program->tensor_count;
    const int64_t last_size = tensors[operand_count - 1]->layout.size;
    struct program_run run;
    struct call call;
    run_init(&call, &run, call_context, errors, program, last_size != 1);
    for (int i = 0; i < operand_count; ++i)
        TRY(run_bind(&call, i, tensors[i]));
    TRY(compute_broadcast_shape(&call));
    for (int i = 0; i < operand_count; ++i)
        if (!call_is_scalar(&call, i))
            TRY(run_check_shape(&call, i));
    /* A reduction over zero elements still runs, to store its identity. */
    run.is_empty = last_size == 0;
    return dispatch_call(&call);
}
