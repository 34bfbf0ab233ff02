/* Launches the level-1 kernels, which are generated for each routine and type combination. */
#include "blas/level1.h"

#include "blas/kernel_cache.h"
#include "blas/kernel_source.h"
#include "launch/map.h"
#include "launch/reduce.h"
#include "selection_rules.h"

/* If all increments are negative, negating them preserves the pairing of elements. */
static bool can_reverse_vectors(const struct call *call)
{
    for (int i = 0; i < call->routine->operand_count; ++i)
        if (!call_is_scalar(call, i) && call->operands[i].ld_or_inc >= 0)
            return false;
    return true;
}

static cublasStatus_t launch_level1_reduction(const struct call *call, struct vector_launch *launch)
{
    const bool is_strided = launch->layout == LAYOUT_STRIDED;
    const int64_t load_count = ceil_div(launch->n, is_strided ? 1 : launch->vector_width);
    struct reduction_launch reduction = {
        .kernel = launch->kernel,
        .queue = launch->queue,
        .argument = {.n = launch->n, .layout = (short)launch->layout},
        .blocks = get_reduction_block_count(launch->queue->gpu, load_count, is_strided),
        .accumulator_bytes = ACCUMULATOR_BYTES,
        .arrays = launch->arrays,
        .scalars = launch->scalars,
    };
    return launch_reduction(call, call->routine->output_operand, &reduction);
}

static cublasStatus_t launch_level1(const struct call *call)
{
    CUkernel kernel;
    TRY(get_level1_kernel(call->routine, call->types, call->queue.gpu, &kernel));
    struct scalar_arguments scalars;
    struct vector_launch launch;
    collect_scalar_arguments(call, &scalars);
    vector_launch_init(&launch, &call->queue, kernel, call->parameters[PARAMETER_N],
                       get_vector_width(call->routine, call->types), &scalars);
    const bool is_reversed = can_reverse_vectors(call);
    for (int i = 0; i < call->routine->operand_count; ++i) {
        const struct operand *operand = &call->operands[i];
        if (call_is_scalar(call, i))
            continue;
        const struct vector_argument vector = {
            is_reversed ? operand->data : get_vector_start(operand, launch.n),
            is_reversed ? -operand->ld_or_inc : operand->ld_or_inc};
        vector_launch_add(&launch, vector, get_type_size(operand->type), operand->access);
    }
    return call->routine->family == FAMILY_ELEMENTWISE ? launch_map(&launch)
                                                       : launch_level1_reduction(call, &launch);
}

const struct kernel_spec level1_spec = {.launch = launch_level1};

cublasStatus_t copy_vector(const struct queue *queue, cudaDataType_t type, int64_t n,
                           struct vector_argument source, struct vector_argument destination)
{
    static const struct scalar_arguments no_scalars;
    const struct routine *copy = &routines[ROUTINE_copy];
    struct type_combination *types = find_type_combination(copy, type);
    CUkernel kernel;
    TRY(get_level1_kernel(copy, types, queue->gpu, &kernel));
    struct vector_launch launch;
    vector_launch_init(&launch, queue, kernel, n, get_vector_width(copy, types), &no_scalars);
    vector_launch_add(&launch, source, get_type_size(type), OPERAND_READ);
    vector_launch_add(&launch, destination, get_type_size(type), OPERAND_WRITTEN);
    return launch_map(&launch);
}
