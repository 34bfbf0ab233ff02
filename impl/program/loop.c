#include "program/loop.h"

#include "dispatch/dispatch.h"

/* A thread runs several iterations only if the grid has at least this many blocks per SM; below
 * that, parallelism matters more. */
enum { MIN_BLOCKS_PER_SM_TO_UNROLL = 16 };

/* Uses unsigned arithmetic, because end - start may overflow int64_t. */
static uint64_t get_trip_count(struct bounds bounds)
{
    const bool is_ascending = bounds.step > 0;
    const uint64_t start = bounds.start, end = bounds.end, step = bounds.step;
    if (is_ascending ? bounds.start >= bounds.end : bounds.start <= bounds.end)
        return 0;
    return ((is_ascending ? end - start : start - end) - 1) / (is_ascending ? step : -step) + 1;
}

static cublasStatus_t describe_argument(const struct program_argument *argument,
                                        const struct loop_request *request,
                                        struct tensor_view *tensor, reblas_obstacle *obstacle)
{
    const int index = argument->operand;
    const bool is_array = argument->kind == PROGRAM_LOOP_ARRAY;
    const int64_t run_extent = request->extents ? request->extents[index] : NONE;
    const int64_t extent = argument->extent == NONE ? run_extent : argument->extent;
    if (is_array && extent < 0) {
        *obstacle = REBLAS_UNKNOWN_EXTENT;
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "the extent of tensor%d is unknown: expected extents[%d] >= 0", index, index);
    }
    if (is_array && run_extent >= 0 && run_extent < extent)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "extents[%d] = %lld, but tensor%d is declared with %lld elements", index,
                    (long long)run_extent, index, (long long)extent);
    tensor->data = request->data[index];
    return tensor_describe(&tensor->layout, argument->type, is_array, &extent, NULL);
}

static bool tensors_overlap(const struct tensor_view *a, const struct tensor_view *b)
{
    const uintptr_t a_start = (uintptr_t)a->data, b_start = (uintptr_t)b->data;
    const struct tensor *first = a_start <= b_start ? &a->layout : &b->layout;
    const uintptr_t distance = a_start <= b_start ? b_start - a_start : a_start - b_start;
    return a->layout.size > 0 && b->layout.size > 0 &&
           distance < (uintptr_t)first->size * get_type_size(first->type);
}

static cublasStatus_t check_overlaps(const struct program *program,
                                     const struct tensor_view *tensors, reblas_obstacle *obstacle)
{
    const struct program_argument *end = program->arguments + program->argument_count;
    for (const struct program_argument *output = program->arguments; output < end; ++output)
        for (const struct program_argument *other = program->arguments; other < end; ++other)
            if ((output->access & OPERAND_WRITTEN) && other != output &&
                other->kind == PROGRAM_LOOP_ARRAY &&
                tensors_overlap(&tensors[output->operand], &tensors[other->operand])) {
                *obstacle = REBLAS_OVERLAPPING_OUTPUT;
                return FAIL(
                    CUBLAS_STATUS_INVALID_VALUE,
                    "the output tensor%d overlaps tensor%d; declare one array with REBLAS_IN_OUT",
                    output->operand, other->operand);
            }
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t describe_request(const struct program *program,
                                       const struct loop_request *request,
                                       struct tensor_view *tensors, reblas_obstacle *obstacle)
{
    *obstacle = REBLAS_NO_OBSTACLE;
    if (request->bounds.step == 0)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "the loop has no bounds, or step = 0; expected a nonzero step");
    for (int i = 0; i < program->argument_count; ++i)
        if (program->arguments[i].kind != REBLAS_INDEX)
            TRY(describe_argument(&program->arguments[i], request,
                                  &tensors[program->arguments[i].operand], obstacle));
    TRY(check_overlaps(program, tensors, obstacle));
    if (get_trip_count(request->bounds) <= (uint64_t)INT32_MAX * program->block_size)
        return CUBLAS_STATUS_SUCCESS;
    *obstacle = REBLAS_TOO_MANY_BLOCKS;
    return FAIL(CUBLAS_STATUS_NOT_SUPPORTED,
                "%llu iterations need more than 2^31 - 1 blocks of %d threads",
                (unsigned long long)get_trip_count(request->bounds), program->block_size);
}

cublasStatus_t loop_check(const struct program *program, const struct loop_request *request,
                          reblas_obstacle *obstacle)
{
    struct tensor_view tensors[MAX_OPERANDS];
    return describe_request(program, request, tensors, obstacle);
}

cublasStatus_t loop_run(const struct call_context *call_context, struct deferred_errors *errors,
                        struct program *program, const struct loop_request *request,
                        int64_t (*moved_bytes)[2])
{
    struct tensor_view tensors[MAX_OPERANDS];
    struct program_run run;
    struct call call;
    reblas_obstacle obstacle;
    if (moved_bytes)
        memset(moved_bytes, 0, program->tensor_count * sizeof *moved_bytes);
    run_init(&call, &run, call_context, errors, program, false);
    TRY(describe_request(program, request, tensors, &obstacle));
    for (int i = 0; i < program->tensor_count; ++i)
        TRY(run_bind(&call, i, &tensors[i]));
    run.loop = (struct loop_argument){request->bounds.start, request->bounds.step,
                                      get_trip_count(request->bounds), 1};
    run.is_empty = run.loop.trip_count == 0;
    call.parameters[PARAMETER_N] = (int64_t)run.loop.trip_count;
    call.moved_bytes = moved_bytes;
    return dispatch_call(&call);
}

static struct variant make_loop_variant(const struct program *program, int64_t step)
{
    return (struct variant){.template = TEMPLATE_LOOP,
                            .array_mask = program->array_mask,
                            .vector_width = 1,
                            .block_threads = program->block_size,
                            .has_unit_step = step == 1};
}

struct variant get_default_loop_variant(const struct program *program)
{
    return make_loop_variant(program, program->bounds.step ? program->bounds.step : 1);
}

cublasStatus_t launch_user_loop(const struct call *call)
{
    const struct program *program = call->run->program;
    struct loop_argument loop = call->run->loop;
    const struct variant variant = make_loop_variant(program, loop.step);
    CUkernel kernel;
    TRY(load_variant_kernel(call, &variant, &kernel));
    const int64_t block_count = ceil_div((int64_t)loop.trip_count, program->block_size);
    if (block_count >= (int64_t)MIN_BLOCKS_PER_SM_TO_UNROLL * call->queue.gpu->sm_count)
        loop.iterations_per_thread = LOOP_UNROLL;
    void *arguments[2 + MAX_OPERANDS] = {&loop, call->run->scalars.words};
    for (int i = 0, argument_count = 2; i < program->tensor_count; ++i)
        if (!call_is_scalar(call, i))
            arguments[argument_count++] = (void *)&call->operands[i].data;
    return launch_kernel(&call->queue, kernel,
                         (struct launch_config){ceil_div(block_count, loop.iterations_per_thread),
                                                program->block_size, 0},
                         arguments);
}
