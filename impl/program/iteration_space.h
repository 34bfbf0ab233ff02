/* The iteration space of a kernel: its axes, and each array's stride along each axis. The device
 * side is iteration_space.cuh.
 *
 * A function with the parameters `first` and `end` operates on the axes [first, end). */
#ifndef REBLAS_PROGRAM_ITERATION_SPACE_H
#define REBLAS_PROGRAM_ITERATION_SPACE_H

#include "program/run.h"

/* A reduction may add an axis of extent 1 and an axis that indexes its segments. */
enum { MAX_AXES = MAX_RANK + 2, MAX_ARRAYS = MAX_OPERANDS + 1 };

struct axis {
    int64_t extent;
    int64_t counters[COUNTER_COUNT], strides[MAX_ARRAYS];
};

struct iteration_array {
    char *data;
    int element_bytes, access;
};

struct iteration_space {
    int rank, array_count;
    int vector_width; /* the widest vector, in elements, that the arrays' types allow */
    unsigned operand_mask;
    bool has_accumulators; /* arrays[0] holds the accumulators of an earlier kernel */
    int64_t origins[COUNTER_COUNT];
    struct iteration_array arrays[MAX_ARRAYS];
    struct axis axes[MAX_AXES]; /* fastest first */
};

/* Initializes `space` over `shape`, with the axes in reverse order, for the operands in
 * `operand_mask`. The caller sets the address and strides of the accumulators, if any. */
void iteration_space_init(struct iteration_space *space, const struct call *call,
                          const struct axes *shape, unsigned operand_mask, bool has_accumulators);

/* Returns the stride of `tensor` along axis `reverse_index`, counted from its last axis, or 0
 * beyond its rank. */
static inline int64_t get_stride_from_end(const struct tensor *tensor, int reverse_index)
{
    return reverse_index < tensor->axes.rank
               ? tensor->axes.strides[tensor->axes.rank - 1 - reverse_index]
               : 0;
}

int64_t iteration_space_get_size(const struct iteration_space *space, int first, int end);

/* Sets the strides of `counter` so that it is the linear index over the axes. */
void iteration_space_set_linear_counter(struct iteration_space *space, int first, int end,
                                        enum counter counter);

void iteration_space_move_axis(struct iteration_space *space, int from, int to);
void iteration_space_insert_axis(struct iteration_space *space, int position, int64_t extent);

/* Sorts the axes by the increasing absolute stride of `array`, with zero strides last. */
void iteration_space_sort_axes(struct iteration_space *space, int first, int end, int array);

/* Merges adjacent axes that are contiguous in every array and counter, and leaves at least one.
 * Returns the new `end`. */
int iteration_space_merge_axes(struct iteration_space *space, int first, int end);

/* Returns the axis with the smallest nonzero absolute stride of `array`, or NONE. */
int find_fastest_axis(const struct iteration_space *space, int array);

/* Returns the total size in bytes of the distinct elements of `array`. */
double get_array_bytes(const struct iteration_space *space, int array);

/* Returns a variant with the arrays and rank of `space` and a vector width of 1. `thread_count` and
 * the strides determine the offset width. */
struct variant make_scalar_variant(const struct iteration_space *space, enum template template,
                                   int64_t thread_count);

/* Whether `array` is contiguous over the axes, and its address and other strides are aligned to
 * `vector_width` elements. */
bool can_vectorize_array(const struct iteration_space *space, int array, int first, int end,
                         int vector_width);

/* Configures `variant` for vectors of `vector_width` elements along axis `first`, which may
 * continue into the following axes. Returns false, with `variant` unchanged, if an output cannot be
 * stored as aligned vectors, because partial vector stores are slow. */
bool vectorize_variant(const struct iteration_space *space, int first, int end, int vector_width,
                       struct variant *variant);

/* An iteration space in the layout of the kernel's parameter. */
struct iteration_space_buffer {
    unsigned long long
        data[sizeof(struct iteration_space_argument) / 8 + MAX_ARRAYS +
             MAX_AXES * (sizeof(struct axis_argument) / 8 + MAX_ARRAYS + COUNTER_COUNT)];
};

void iteration_space_serialize(const struct iteration_space *space, const struct variant *variant,
                               int64_t size, struct iteration_space_buffer *buffer);

/* Loads and launches the kernel for `variant`. `template_argument`, unless null, is passed before
 * the iteration space. */
cublasStatus_t iteration_space_launch(const struct call *call, const struct iteration_space *space,
                                      const struct variant *variant, int64_t size,
                                      int64_t block_count, void *template_argument);

#endif
