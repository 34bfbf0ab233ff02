#include "program/reduce.h"

#include "launch/reduce.h"
#include "memory/workspace.h"

enum {
    SATURATING_THREADS_PER_SM = 1024,
    MAX_UNSPLIT_ITERATIONS = 8, /* more iterations per thread justify splitting */
    MIN_ITERATIONS_PER_SEGMENT = 2,
    NEGLIGIBLE_RATIO = 8, /* traffic this many times smaller than the rest is ignored */
    MIN_ELEMENTS_TO_DEFER = 1 << 16,
    MIN_LENGTH_TO_DEFER = 8,
    MAX_SCALAR_LOAD_WIDTH = 4,  /* each element of a scalar load takes a register */
    MIXED_LAYOUT_LANES = 4,     /* when the arrays have different fastest axes */
    MAX_SHORT_LENGTH = 7,       /* up to this reduced length, a thread computes several results */
    MAX_ACCUMULATOR_BYTES = 64, /* in a thread that computes a vector of results */
};

/* One kernel launch of a reduction. */
struct reduction_stage {
    struct iteration_space *space;
    int reduced_rank;          /* the leading axes, which this stage reduces */
    int deferred_rank;         /* the following axes, which the next stage reduces */
    double reduced_axis_bytes; /* in the arrays whose fastest axis is axis 0 */
    double kept_axis_bytes;    /* in the arrays whose fastest axis is the first kept axis */
    struct variant variant;
    int64_t segment_length, segment_count;
};

/* Returns the number of loads that a thread issues for each array per loop iteration. Scalar loads
 * get a higher count, to keep enough bytes in flight. */
static int get_loads_in_flight(int array_count, int vector_width, int max_vector_width)
{
    return (array_count <= 2 ? 4 : 2) * (vector_width > 1 ? 1 : max_vector_width >= 8 ? 4 : 2);
}

struct variant get_default_reduce_variant(const struct program *program)
{
    const int vector_width = get_max_vector_width(program, program->array_mask, false);
    return (struct variant){
        .template = TEMPLATE_REDUCE_ALL,
        .array_mask = program->array_mask,
        .rank = 1,
        .reduced_rank = 1,
        .vector_width = vector_width,
        .vectorized_mask = vector_width > 1 ? get_full_array_mask(program->array_mask) : 0,
        .lanes_per_result = WARP_SIZE,
        .loads_in_flight = get_loads_in_flight(__builtin_popcount(program->array_mask),
                                               vector_width, vector_width)};
}

/* Finds the axis, other than axis 0, that is the fastest for the most bytes, and makes it the first
 * kept axis so that loads coalesce. If that axis is a reduced one, it is deferred to the next
 * stage. */
static void select_coalesced_axis(struct reduction_stage *stage, int accumulator_bytes)
{
    struct iteration_space *space = stage->space;
    double axis_bytes[MAX_AXES] = {0};
    int coalesced_axis = 1;
    for (int i = 0; i < space->array_count; ++i)
        if (find_fastest_axis(space, i) != NONE)
            axis_bytes[find_fastest_axis(space, i)] += get_array_bytes(space, i);
    for (int a = 2; a < space->rank; ++a)
        coalesced_axis = axis_bytes[a] > axis_bytes[coalesced_axis] ? a : coalesced_axis;
    stage->reduced_axis_bytes = axis_bytes[0];
    if (axis_bytes[coalesced_axis] * NEGLIGIBLE_RATIO <= stage->reduced_axis_bytes)
        return;
    if (coalesced_axis >= stage->reduced_rank) {
        iteration_space_move_axis(space, coalesced_axis, stage->reduced_rank);
    } else if (iteration_space_get_size(space, 0, coalesced_axis) >= MIN_LENGTH_TO_DEFER &&
               iteration_space_get_size(space, 0, space->rank) >= MIN_ELEMENTS_TO_DEFER &&
               iteration_space_get_size(space, coalesced_axis, space->rank) <=
                   MAX_WORKSPACE_BYTES / accumulator_bytes) {
        stage->deferred_rank = stage->reduced_rank - coalesced_axis;
        stage->reduced_rank = coalesced_axis;
    } else {
        return;
    }
    stage->kept_axis_bytes = axis_bytes[coalesced_axis];
}

static void vectorize_reduced_axes(struct reduction_stage *stage)
{
    const struct iteration_space *space = stage->space;
    struct variant *variant = &stage->variant;
    struct variant widest_variant = *variant;
    const int all_arrays = (1 << space->array_count) - 1;
    if (vectorize_variant(space, 0, stage->reduced_rank, space->vector_width, &widest_variant) &&
        (widest_variant.vectorized_mask | widest_variant.broadcast_mask) == all_arrays)
        *variant = widest_variant;
    else
        vectorize_variant(space, 0, stage->reduced_rank,
                          (int)min_i64(space->vector_width, MAX_SCALAR_LOAD_WIDTH), variant);
}

static cublasStatus_t launch_full_reduction(const struct call *call, struct reduction_stage *stage)
{
    const struct program *program = call->run->program;
    const struct iteration_space *space = stage->space;
    const int64_t n = iteration_space_get_size(space, 0, space->rank);
    struct variant *variant = &stage->variant;
    *variant = make_scalar_variant(space, TEMPLATE_REDUCE_ALL, n);
    variant->reduced_rank = space->rank;
    variant->lanes_per_result = WARP_SIZE;
    vectorize_reduced_axes(stage);
    variant->loads_in_flight =
        get_loads_in_flight(space->array_count, variant->vector_width, space->vector_width);
    struct iteration_space_buffer buffer;
    iteration_space_serialize(space, variant, n, &buffer);
    struct reduction_launch reduction = {
        .queue = &call->queue,
        .argument.n = n,
        .blocks =
            get_reduction_block_count(call->queue.gpu, ceil_div(n, variant->vector_width), false),
        .accumulator_bytes = get_type_size(program->accumulator_type),
        .arrays = &buffer,
        .scalars = &call->run->scalars,
    };
    reduction.argument.elements_per_warp =
        round_up(ceil_div(n, reduction.blocks * REDUCE_THREADS / WARP_SIZE),
                 WARP_SIZE * variant->vector_width);
    TRY(load_variant_kernel(call, variant, &reduction.kernel));
    return launch_reduction(call, program->output, &reduction);
}

/* Selects the warp lanes per result and the vector width. If lanes_per_result stays 0, each thread
 * computes a vector of results. */
static void select_thread_mapping(struct reduction_stage *stage, int accumulator_bytes,
                                  int64_t saturating_threads)
{
    const struct iteration_space *space = stage->space;
    struct variant *variant = &stage->variant;
    const int reduced_rank = stage->reduced_rank;
    const int64_t length = iteration_space_get_size(space, 0, reduced_rank),
                  kept_extent = space->axes[reduced_rank].extent;
    const bool is_kept_axis_dominant =
        stage->kept_axis_bytes > stage->reduced_axis_bytes * NEGLIGIBLE_RATIO;
    if (is_kept_axis_dominant && kept_extent >= WARP_SIZE / 2) {
        const int vector_width = (int)min_i64(
            space->vector_width,
            max_i64(MAX_ACCUMULATOR_BYTES / round_up_to_power_of_two(accumulator_bytes), 1));
        struct variant candidate = *variant;
        if (kept_extent % vector_width == 0 &&
            vectorize_variant(space, reduced_rank, reduced_rank + 1, vector_width, &candidate) &&
            candidate.vectorized_mask)
            *variant = candidate;
        return;
    }
    const bool has_few_results =
        iteration_space_get_size(space, reduced_rank, space->rank) * WARP_SIZE < saturating_threads;
    if (length <= MAX_SHORT_LENGTH && length % space->vector_width != 0 &&
        iteration_space_get_size(space, reduced_rank, space->rank) >= saturating_threads &&
        accumulator_bytes <= MAX_ACCUMULATOR_BYTES / MAX_SCALAR_LOAD_WIDTH) {
        variant->vector_width = (int)min_i64(space->vector_width, MAX_SCALAR_LOAD_WIDTH);
        variant->vectors_can_wrap = true;
        return;
    }
    if (length >= 2 * space->vector_width || length % space->vector_width == 0)
        vectorize_reduced_axes(stage);
    const int64_t vector_count = ceil_div(length, max_i64(variant->vector_width, 1));
    const int64_t max_lanes =
        stage->kept_axis_bytes == 0 ? WARP_SIZE
        : is_kept_axis_dominant
            ? WARP_SIZE / round_up_to_power_of_two(kept_extent)
            : max_i64(MIXED_LAYOUT_LANES, WARP_SIZE / round_up_to_power_of_two(kept_extent));
    const int vectors_per_lane =
        has_few_results
            ? 1
            : get_loads_in_flight(space->array_count, variant->vector_width, space->vector_width);
    variant->lanes_per_result =
        (int)min_i64(round_up_to_power_of_two(ceil_div(vector_count, vectors_per_lane)), max_lanes);
}

static int64_t get_thread_count(const struct reduction_stage *stage)
{
    const struct variant *variant = &stage->variant;
    const int64_t result_count =
        iteration_space_get_size(stage->space, stage->reduced_rank, stage->space->rank);
    return variant->lanes_per_result ? result_count * variant->lanes_per_result
                                     : ceil_div(result_count, variant->vector_width);
}

static void split_into_segments(struct reduction_stage *stage, int accumulator_bytes,
                                int64_t saturating_threads)
{
    const struct iteration_space *space = stage->space;
    const struct variant *variant = &stage->variant;
    const int64_t length = iteration_space_get_size(space, 0, stage->reduced_rank);
    const int64_t elements_per_iteration =
        variant->loads_in_flight *
        (variant->lanes_per_result ? variant->lanes_per_result * variant->vector_width : 1);
    const int64_t iteration_count = ceil_div(length, elements_per_iteration);
    const int64_t max_segments_in_workspace =
        MAX_WORKSPACE_BYTES / accumulator_bytes /
        iteration_space_get_size(space, stage->reduced_rank, space->rank);
    const int64_t target_segment_count =
        min_i64(min_i64(saturating_threads / get_thread_count(stage), max_segments_in_workspace),
                iteration_count / MIN_ITERATIONS_PER_SEGMENT);
    const bool is_split = target_segment_count > 1 && iteration_count > MAX_UNSPLIT_ITERATIONS;
    stage->segment_length =
        is_split ? ceil_div(iteration_count, target_segment_count) * elements_per_iteration
                 : length;
    stage->segment_count = is_split ? ceil_div(length, stage->segment_length) : 1;
}

static cublasStatus_t launch_stage(const struct call *call, struct reduction_stage *stage,
                                   void *result, bool is_partial)
{
    const struct iteration_space *space = stage->space;
    struct variant *variant = &stage->variant;
    const int64_t length = iteration_space_get_size(space, 0, stage->reduced_rank),
                  thread_count = get_thread_count(stage);
    const int64_t result_count = iteration_space_get_size(space, stage->reduced_rank, space->rank);
    variant->rank = space->rank;
    variant->reduced_rank = stage->reduced_rank;
    variant->has_64_bit_offsets =
        make_scalar_variant(space, variant->template,
                            max_i64(length, max_i64(thread_count, result_count)))
            .has_64_bit_offsets;
    return iteration_space_launch(
        call, space, variant, result_count, ceil_div(thread_count, TENSOR_THREADS),
        &(struct axes_argument){length, stage->segment_length, result, is_partial});
}

/* Reduces into the workspace `partials`, and replaces `*stage` with the next stage. The partial
 * results are stored in the order of the kept axes, with the segment as the slowest axis. */
static cublasStatus_t launch_partial_stage(const struct call *call, struct reduction_stage *stage,
                                           char *partials)
{
    struct iteration_space *space = stage->space, next;
    const int first_kept = stage->reduced_rank;
    if (stage->segment_count > 1) {
        iteration_space_insert_axis(space, space->rank, stage->segment_count);
        space->axes[space->rank - 1].counters[COUNTER_START] = stage->segment_length;
    }
    iteration_space_init(&next, call, &(struct axes){0}, 0, true);
    next.arrays->data = partials;
    for (int a = first_kept; a < space->rank; ++a) {
        iteration_space_insert_axis(&next, next.rank, space->axes[a].extent);
        next.axes[a - first_kept].strides[0] = iteration_space_get_size(space, first_kept, a);
        next.axes[a - first_kept].counters[COUNTER_RESULT] =
            space->axes[a].counters[COUNTER_RESULT];
    }
    if (stage->segment_count > 1)
        iteration_space_move_axis(&next, next.rank - 1, 0);
    iteration_space_set_linear_counter(space, first_kept, space->rank, COUNTER_RESULT);
    TRY(launch_stage(call, stage, partials, true));
    *space = next;
    *stage =
        (struct reduction_stage){.space = space,
                                 .reduced_rank = stage->deferred_rank + (stage->segment_count > 1),
                                 .variant.vector_width = 1};
    return CUBLAS_STATUS_SUCCESS;
}

static void merge_axes(struct reduction_stage *stage, bool is_full_reduction)
{
    struct iteration_space *space = stage->space;
    int largest_array = 0;
    for (int i = 1; stage->reduced_rank < space->rank && i < space->array_count; ++i)
        largest_array =
            get_array_bytes(space, i) > get_array_bytes(space, largest_array) ? i : largest_array;
    iteration_space_sort_axes(space, stage->reduced_rank, space->rank, largest_array);
    if (!is_full_reduction)
        iteration_space_merge_axes(space, stage->reduced_rank, space->rank);
    stage->reduced_rank =
        iteration_space_merge_axes(space, 0, is_full_reduction ? space->rank : stage->reduced_rank);
}

/* Launches one stage. Unless it is the last stage, `*partials` receives the workspace that it
 * writes. */
static cublasStatus_t run_stage(const struct call *call, struct reduction_stage *stage,
                                void *result, bool is_partial, struct workspace *partials)
{
    const struct iteration_space *space = stage->space;
    const int accumulator_bytes = get_type_size(call->run->program->accumulator_type);
    const int64_t saturating_threads =
        (int64_t)SATURATING_THREADS_PER_SM * call->queue.gpu->sm_count;
    merge_axes(stage, !result);
    if (space->rank > 1)
        select_coalesced_axis(stage, accumulator_bytes);
    if (!result && !stage->deferred_rank)
        return launch_full_reduction(call, stage);
    stage->variant = make_scalar_variant(space, TEMPLATE_REDUCE_AXES, 0);
    select_thread_mapping(stage, accumulator_bytes, saturating_threads);
    stage->variant.loads_in_flight =
        get_loads_in_flight(space->array_count, stage->variant.vector_width, space->vector_width);
    split_into_segments(stage, accumulator_bytes, saturating_threads);
    if (stage->segment_count == 1 && !stage->deferred_rank)
        return launch_stage(call, stage, result, is_partial);
    const int64_t partial_count =
        iteration_space_get_size(space, stage->reduced_rank, space->rank) * stage->segment_count;
    TRY(workspace_acquire(&call->queue, partial_count * accumulator_bytes, 0, partials));
    return launch_partial_stage(call, stage, partials->memory);
}

cublasStatus_t launch_reduce_over_space(const struct call *call, struct iteration_space *space,
                                        int reduced_rank, void *result, bool is_partial)
{
    struct reduction_stage stage = {.space = space, .reduced_rank = reduced_rank};
    SCOPED_WORKSPACE(input_partials);
    cublasStatus_t status;
    do {
        struct workspace output_partials = {0};
        status = run_stage(call, &stage, result, is_partial, &output_partials);
        workspace_release(&input_partials);
        input_partials = output_partials;
    } while (status == CUBLAS_STATUS_SUCCESS && input_partials.memory);
    return status;
}

cublasStatus_t launch_user_reduce(const struct call *call)
{
    const struct program *program = call->run->program;
    const struct operand *result = &call->operands[program->output];
    struct iteration_space space;
    iteration_space_init(&space, call, &call->run->shape, program->array_mask, false);
    int reduced_rank = 0;
    for (int a = 0; a < space.rank; ++a) {
        space.axes[a].counters[COUNTER_RESULT] = get_stride_from_end(result->tensor, a);
        if (space.axes[a].counters[COUNTER_RESULT] == 0)
            iteration_space_move_axis(&space, a, reduced_rank++);
    }
    if (program->has_index)
        iteration_space_set_linear_counter(&space, 0, reduced_rank, COUNTER_INDEX);
    return launch_reduce_over_space(
        call, &space, reduced_rank,
        call_is_scalar(call, program->output) ? NULL : get_tensor_data(result), false);
}
