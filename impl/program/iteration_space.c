#include "program/iteration_space.h"

#include <stdlib.h>

/* The limit for 32-bit offsets. The margin below 2^31 covers the idle threads of the last block. */
#define MAX_32_BIT_OFFSET (((int64_t)1 << 31) - (1 << 20))

void iteration_space_init(struct iteration_space *space, const struct call *call,
                          const struct axes *shape, unsigned operand_mask, bool has_accumulators)
{
    /* Only the entries in use are initialized, because this is on the hot path of every run. */
    space->rank = shape->rank;
    space->array_count = has_accumulators;
    space->vector_width = get_max_vector_width(call->run->program, operand_mask, has_accumulators);
    space->operand_mask = operand_mask;
    space->has_accumulators = has_accumulators;
    memset(space->origins, 0, sizeof space->origins);
    space->arrays[0] = (struct iteration_array){
        NULL, get_type_size(call->run->program->accumulator_type), OPERAND_READ};
    for (int a = 0; a < space->rank; ++a) {
        space->axes[a].extent = shape->extents[shape->rank - 1 - a];
        space->axes[a].strides[0] = 0;
        memset(space->axes[a].counters, 0, sizeof space->axes[a].counters);
    }
    for (; operand_mask; operand_mask &= operand_mask - 1) {
        const int index = __builtin_ctz(operand_mask), array = space->array_count++;
        const struct operand *operand = &call->operands[index];
        space->arrays[array] =
            (struct iteration_array){get_tensor_data(operand), get_type_size(operand->type),
                                     call_get_spec(call, index)->access};
        for (int a = 0; a < space->rank; ++a)
            space->axes[a].strides[array] = get_stride_from_end(operand->tensor, a);
    }
}

int64_t iteration_space_get_size(const struct iteration_space *space, int first, int end)
{
    int64_t size = 1;
    for (int a = first; a < end; ++a)
        size *= space->axes[a].extent;
    return size;
}

void iteration_space_set_linear_counter(struct iteration_space *space, int first, int end,
                                        enum counter counter)
{
    for (int a = first; a < end; ++a)
        space->axes[a].counters[counter] = iteration_space_get_size(space, first, a);
}

void iteration_space_move_axis(struct iteration_space *space, int from, int to)
{
    if (from == to)
        return;
    const struct axis moved = space->axes[from];
    const int lower = (int)min_i64(from, to);
    memmove(&space->axes[lower + (to < from)], &space->axes[lower + (from < to)],
            abs(from - to) * sizeof moved);
    space->axes[to] = moved;
}

void iteration_space_insert_axis(struct iteration_space *space, int position, int64_t extent)
{
    space->axes[space->rank] = (struct axis){.extent = extent};
    iteration_space_move_axis(space, space->rank++, position);
}

static uint64_t get_sort_key(const struct axis *axis, int array)
{
    return (uint64_t)labs(axis->strides[array]) - 1;
}

void iteration_space_sort_axes(struct iteration_space *space, int first, int end, int array)
{
    for (int a = first + 1; a < end; ++a) {
        int position = a;
        while (position > first && get_sort_key(&space->axes[position - 1], array) >
                                       get_sort_key(&space->axes[a], array))
            --position;
        iteration_space_move_axis(space, a, position);
    }
}

static bool can_merge_axes(const struct iteration_space *space, const struct axis *inner,
                           const struct axis *outer)
{
    bool is_contiguous = true;
    for (int i = 0; i < space->array_count; ++i)
        is_contiguous &= outer->strides[i] == inner->strides[i] * inner->extent;
    for (int i = 0; i < COUNTER_COUNT; ++i)
        is_contiguous &= outer->counters[i] == inner->counters[i] * inner->extent;
    return is_contiguous;
}

int iteration_space_merge_axes(struct iteration_space *space, int first, int end)
{
    const int64_t size = iteration_space_get_size(space, first, end);
    for (int a = end - 1; a >= first; --a)
        if (size <= 1 || space->axes[a].extent == 1) {
            iteration_space_move_axis(space, a, --space->rank);
            --end;
        }
    for (int a = end - 1; a > first; --a)
        if (can_merge_axes(space, &space->axes[a - 1], &space->axes[a])) {
            space->axes[a - 1].extent *= space->axes[a].extent;
            iteration_space_move_axis(space, a, --space->rank);
            --end;
        }
    if (end == first)
        iteration_space_insert_axis(space, end++, size);
    /* Zero or one elements count as contiguous, so they need no separate kernel variant. */
    for (int i = 0; space->rank == 1 && size <= 1 && i < space->array_count; ++i)
        space->axes[0].strides[i] = 1;
    return end;
}

int find_fastest_axis(const struct iteration_space *space, int array)
{
    int fastest = 0;
    for (int a = 1; a < space->rank; ++a)
        if (get_sort_key(&space->axes[a], array) < get_sort_key(&space->axes[fastest], array))
            fastest = a;
    return space->axes[fastest].strides[array] ? fastest : NONE;
}

double get_array_bytes(const struct iteration_space *space, int array)
{
    double bytes = space->arrays[array].element_bytes;
    for (int a = 0; a < space->rank; ++a)
        if (space->axes[a].strides[array])
            bytes *= (double)space->axes[a].extent;
    return bytes;
}

static bool needs_64_bit_offsets(const struct iteration_space *space, int64_t thread_count)
{
    int64_t max_offset = 0;
    for (const struct axis *axis = space->axes; axis < space->axes + space->rank; ++axis) {
        int64_t max_stride = 0;
        for (int i = 0; i < space->array_count; ++i)
            max_stride = max_i64(max_stride, labs(axis->strides[i]));
        for (int i = 0; i < COUNTER_COUNT; ++i)
            max_stride = max_i64(max_stride, labs(axis->counters[i]));
        max_offset += max_i64(axis->extent - 1, 0) * max_stride;
    }
    return max_i64(max_offset, thread_count) >= MAX_32_BIT_OFFSET;
}

struct variant make_scalar_variant(const struct iteration_space *space, enum template template,
                                   int64_t thread_count)
{
    return (struct variant){.template = template,
                            .array_mask = space->operand_mask,
                            .reads_accumulators = space->has_accumulators,
                            .rank = space->rank,
                            .vector_width = 1,
                            .has_64_bit_offsets = needs_64_bit_offsets(space, thread_count)};
}

bool can_vectorize_array(const struct iteration_space *space, int array, int first, int end,
                         int vector_width)
{
    const struct iteration_array *array_info = &space->arrays[array];
    bool is_vectorizable =
        ((uintptr_t)array_info->data & (vector_width * array_info->element_bytes - 1U)) == 0;
    for (int a = 0; a < space->rank; ++a) {
        const int64_t stride = space->axes[a].strides[array];
        is_vectorizable &= a >= first && a < end
                               ? stride == iteration_space_get_size(space, first, a)
                               : (stride & (vector_width - 1)) == 0;
    }
    return is_vectorizable;
}

bool vectorize_variant(const struct iteration_space *space, int first, int end, int vector_width,
                       struct variant *variant)
{
    const bool vectors_can_wrap =
        end > first + 1 && (space->axes[first].extent & (vector_width - 1)) != 0;
    int vectorized_mask = 0, broadcast_mask = 0;
    for (int i = 0; vector_width > 1 && i < space->array_count; ++i) {
        const bool is_vectorizable =
            can_vectorize_array(space, i, first, vectors_can_wrap ? end : first + 1, vector_width);
        if (!is_vectorizable && (space->arrays[i].access & OPERAND_WRITTEN))
            return false;
        vectorized_mask |= is_vectorizable << i;
        broadcast_mask |= (!vectors_can_wrap && space->axes[first].strides[i] == 0) << i;
    }
    variant->vector_width = vector_width;
    variant->vectors_can_wrap = vectors_can_wrap;
    variant->vectorized_mask = vectorized_mask;
    variant->broadcast_mask = broadcast_mask;
    return true;
}

/* Computes the constants for division by `extent`: n / extent = (mulhi(n, multiplier) + n) >>
 * shift, provided that the top bit of n is clear. */
static struct axis_argument make_fast_divisor(int64_t extent, bool has_64_bit_offsets)
{
    const int64_t power = round_up_to_power_of_two(extent);
    const unsigned __int128 excess = (unsigned __int128)(power - extent)
                                     << (has_64_bit_offsets ? 64U : 32U);
    return (struct axis_argument){extent, excess / max_i64(extent, 1) + 1, __builtin_ctzll(power)};
}

void iteration_space_serialize(const struct iteration_space *space, const struct variant *variant,
                               int64_t size, struct iteration_space_buffer *buffer)
{
    struct iteration_space_argument header = {.size = size};
    memcpy(header.origins, space->origins, sizeof header.origins);
    char *cursor = mempcpy(buffer->data, &header, sizeof header);
    for (int i = 0; i < space->array_count; ++i)
        cursor = mempcpy(cursor, &space->arrays[i].data, sizeof(void *));
    for (const struct axis *axis = space->axes; axis < space->axes + space->rank; ++axis) {
        const struct axis_argument divisor =
            make_fast_divisor(axis->extent, variant->has_64_bit_offsets);
        cursor = mempcpy(cursor, &divisor, sizeof divisor);
        cursor = mempcpy(cursor, axis->strides, space->array_count * sizeof *axis->strides);
        cursor = mempcpy(cursor, axis->counters, sizeof axis->counters);
    }
}

cublasStatus_t iteration_space_launch(const struct call *call, const struct iteration_space *space,
                                      const struct variant *variant, int64_t size,
                                      int64_t block_count, void *template_argument)
{
    CUkernel kernel;
    struct iteration_space_buffer buffer;
    TRY(load_variant_kernel(call, variant, &kernel));
    iteration_space_serialize(space, variant, size, &buffer);
    void *arguments[] = {template_argument, &buffer, call->run->scalars.words};
    return launch_kernel(&call->queue, kernel,
                         (struct launch_config){block_count, TENSOR_THREADS, 0},
                         arguments + !template_argument);
}
