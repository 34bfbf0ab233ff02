#include "program/map.h"

#include "launch/map.h"

/* The size and preferred edge of a transpose tile. If the two transposed axes have fewer than
 * MIN_TRANSPOSE_ELEMENTS elements, the L1 cache absorbs the strided accesses and no tile is
 * used. */
enum { TILE_BYTES = 16 << 10, TILE_EDGE = 64, MIN_TRANSPOSE_ELEMENTS = 512 };

/* The level-1 map template has shared memory for this many arrays, and does not support structs. */
enum { MAX_LEVEL1_ARRAYS = 8 };

static bool can_use_level1_template(const struct program *program)
{
    for (unsigned array_mask = program->array_mask; array_mask; array_mask &= array_mask - 1)
        if (type_is_struct(program->type_combination.types[__builtin_ctz(array_mask)]))
            return false;
    return __builtin_popcount(program->array_mask) <= MAX_LEVEL1_ARRAYS;
}

struct variant get_default_map_variant(const struct program *program)
{
    const int vector_width = get_max_vector_width(program, program->array_mask, false);
    return (struct variant){.template = TEMPLATE_STRIDED_MAP,
                            .array_mask = program->array_mask,
                            .rank = 1,
                            .vector_width = vector_width,
                            .vectors_can_wrap = vector_width > 1,
                            .vectorized_mask =
                                vector_width > 1 ? get_full_array_mask(program->array_mask) : 0};
}

static cublasStatus_t launch_level1_map(const struct call *call,
                                        const struct iteration_space *space)
{
    const struct variant variant = {TEMPLATE_MAP, space->operand_mask,
                                    .vector_width = space->vector_width};
    CUkernel kernel;
    TRY(load_variant_kernel(call, &variant, &kernel));
    struct vector_launch launch;
    vector_launch_init(&launch, &call->queue, kernel, space->axes->extent, space->vector_width,
                       &call->run->scalars);
    for (int i = 0; i < space->array_count; ++i)
        vector_launch_add(&launch,
                          (struct vector_argument){space->arrays[i].data, space->axes->strides[i]},
                          space->arrays[i].element_bytes, space->arrays[i].access);
    return launch_map(&launch);
}

static cublasStatus_t launch_strided_map(const struct call *call,
                                         const struct iteration_space *space)
{
    const int64_t size = iteration_space_get_size(space, 0, space->rank);
    struct variant variant = make_scalar_variant(space, TEMPLATE_STRIDED_MAP, size);
    vectorize_variant(space, 0, space->rank, space->vector_width, &variant);
    /* At rank 1, always use the variant that handles a partial last vector, so that one kernel
     * covers every length. */
    variant.vectors_can_wrap |= space->rank == 1 && variant.vector_width > 1;
    const int elements_per_block =
        TENSOR_THREADS * TENSOR_VECTORS_PER_THREAD(space->array_count, variant.vector_width) *
        variant.vector_width;
    return iteration_space_launch(call, space, &variant, size, ceil_div(size, elements_per_block),
                                  NULL);
}

static bool is_transposed(const struct iteration_space *space, int array, int axis)
{
    return axis > 0 && find_fastest_axis(space, array) == axis &&
           space->axes[0].strides[array] != 0;
}

/* Finds the largest array whose fastest axis is not axis 0, and moves that axis to index 1. Returns
 * a mask of the arrays whose fastest axis is then axis 1. */
static int select_transposed_arrays(struct iteration_space *space)
{
    int largest_array = NONE, transposed_mask = 0;
    for (int i = 0; i < space->array_count; ++i)
        if (is_transposed(space, i, find_fastest_axis(space, i)) &&
            (largest_array == NONE ||
             get_array_bytes(space, i) > get_array_bytes(space, largest_array)))
            largest_array = i;
    if (largest_array == NONE)
        return 0;
    iteration_space_move_axis(space, find_fastest_axis(space, largest_array), 1);
    for (int i = 0; i < space->array_count; ++i)
        transposed_mask |= is_transposed(space, i, 1) << i;
    return transposed_mask;
}

/* Enables vector accesses in `variant` if every output allows them. An array's vectors lie along
 * its own fastest axis of the tile. */
static void vectorize_tile(const struct iteration_space *space, struct variant *variant)
{
    int vectorized_mask = 0;
    if (space->vector_width == 1 ||
        (space->axes[0].extent | space->axes[1].extent) % space->vector_width != 0)
        return;
    for (int i = 0; i < space->array_count; ++i) {
        const int fastest_axis = variant->transposed_mask >> i & 1;
        const bool is_vectorizable =
            can_vectorize_array(space, i, fastest_axis, fastest_axis + 1, space->vector_width);
        if (!is_vectorizable && (space->arrays[i].access & OPERAND_WRITTEN))
            return;
        vectorized_mask |= is_vectorizable << i;
    }
    variant->vector_width = space->vector_width;
    variant->vectorized_mask = vectorized_mask;
}

/* Sets the tile dimensions of `variant`. Returns false if no tile fits in shared memory. */
static bool select_tile_size(const struct iteration_space *space, struct variant *variant)
{
    int max_element_bytes = variant->vector_width > 1 ? 2 : 4, transposed_bytes = 0;
    for (int i = 0; i < space->array_count; ++i) {
        max_element_bytes = (int)max_i64(max_element_bytes, space->arrays[i].element_bytes);
        transposed_bytes += (variant->transposed_mask >> i & 1) * space->arrays[i].element_bytes;
    }
    for (int64_t elements =
             max_i64(TILE_BYTES / round_up_to_power_of_two(max_element_bytes), TENSOR_THREADS);
         elements >= TENSOR_THREADS * variant->vector_width; elements /= 2) {
        const int64_t edge = elements < TILE_EDGE * WARP_SIZE ? WARP_SIZE : TILE_EDGE;
        const int64_t columns = min_i64(round_up_to_power_of_two(space->axes[1].extent), edge);
        variant->tile_rows =
            (int)min_i64(round_up_to_power_of_two(space->axes[0].extent), elements / columns);
        variant->tile_columns = (int)(elements / variant->tile_rows);
        if ((variant->tile_rows + 1) * variant->tile_columns * transposed_bytes <
            DEFAULT_MAX_SHARED_BYTES - VECTOR_BYTES * MAX_ARRAYS)
            return true;
    }
    return false;
}

static cublasStatus_t launch_merged_map(const struct call *call, struct iteration_space *space)
{
    const int transposed_mask = select_transposed_arrays(space);
    if (!transposed_mask || iteration_space_get_size(space, 0, 2) < MIN_TRANSPOSE_ELEMENTS)
        return launch_strided_map(call, space);
    struct variant variant = make_scalar_variant(space, TEMPLATE_TRANSPOSE_MAP,
                                                 iteration_space_get_size(space, 0, space->rank));
    variant.transposed_mask = transposed_mask;
    vectorize_tile(space, &variant);
    if (!select_tile_size(space, &variant))
        return launch_strided_map(call, space);
    const int64_t row_tile_count = ceil_div(space->axes[0].extent, variant.tile_rows);
    const int64_t column_tile_count = ceil_div(space->axes[1].extent, variant.tile_columns);
    return iteration_space_launch(call, space, &variant, 0,
                                  row_tile_count * column_tile_count *
                                      iteration_space_get_size(space, 2, space->rank),
                                  &(struct tile_grid_argument){column_tile_count, row_tile_count});
}

static void reverse_axis(struct iteration_space *space, struct axis *axis)
{
    for (int i = 0; i < space->array_count; ++i) {
        space->arrays[i].data +=
            (axis->extent - 1) * axis->strides[i] * space->arrays[i].element_bytes;
        axis->strides[i] = -axis->strides[i];
    }
    for (int i = 0; i < COUNTER_COUNT; ++i) {
        space->origins[i] += (axis->extent - 1) * axis->counters[i];
        axis->counters[i] = -axis->counters[i];
    }
}

/* Reverses, sorts and merges the axes to match the last output's memory order. A map may visit its
 * elements in any order. */
static void order_axes_by_output(struct iteration_space *space)
{
    const int output = space->array_count - 1;
    for (struct axis *axis = space->axes; axis < space->axes + space->rank; ++axis)
        if (axis->strides[output] < 0)
            reverse_axis(space, axis);
    iteration_space_sort_axes(space, 0, space->rank, output);
    iteration_space_merge_axes(space, 0, space->rank);
}

cublasStatus_t launch_map_over_space(const struct call *call, struct iteration_space *space)
{
    order_axes_by_output(space);
    return launch_merged_map(call, space);
}

/* Whether every array allows aligned vector accesses. The level-1 template also vectorizes
 * misaligned arrays, but takes twice as long to link. */
static bool are_arrays_aligned(const struct iteration_space *space)
{
    bool aligned = true;
    for (int i = 0; i < space->array_count; ++i)
        aligned &= can_vectorize_array(space, i, 0, 1, space->vector_width);
    return aligned;
}

cublasStatus_t launch_user_map(const struct call *call)
{
    const struct program *program = call->run->program;
    struct iteration_space space;
    iteration_space_init(&space, call, &call->run->shape, program->array_mask, false);
    if (program->has_index)
        iteration_space_set_linear_counter(&space, 0, space.rank, COUNTER_INDEX);
    order_axes_by_output(&space);
    if (space.rank == 1 && space.axes->counters[COUNTER_INDEX] >= 0 &&
        !are_arrays_aligned(&space) && can_use_level1_template(program))
        return launch_level1_map(call, &space);
    return launch_merged_map(call, &space);
}
