#include "launch/vectors.h"

void vector_launch_init(struct vector_launch *launch, const struct queue *queue, CUkernel kernel,
                        int64_t n, int vector_width, const struct scalar_arguments *scalars)
{
    /* launch->arrays stays uninitialized, because this is on the hot path of every level-1 call. */
    launch->kernel = kernel;
    launch->queue = queue;
    launch->n = n;
    launch->vector_width = vector_width;
    launch->array_count = 0;
    launch->max_stride_bytes = 1;
    launch->are_outputs_line_aligned = true;
    launch->has_full_width_update = false;
    launch->layout = LAYOUT_ALIGNED;
    launch->scalars = scalars;
}

void vector_launch_add(struct vector_launch *launch, struct vector_argument array,
                       int element_bytes, int access)
{
    const uintptr_t address = (uintptr_t)array.first;
    const int vector_bytes = launch->vector_width * element_bytes;
    launch->arrays[launch->array_count++] = array;
    launch->max_stride_bytes =
        max_i64(launch->max_stride_bytes, max_i64(array.stride, -array.stride) * element_bytes);
    if (access & OPERAND_WRITTEN)
        launch->are_outputs_line_aligned &= address % CACHE_LINE_BYTES == 0;
    if ((access & OPERAND_WRITTEN) && (access & OPERAND_READ))
        launch->has_full_width_update |= vector_bytes == VECTOR_BYTES;
    if (array.stride != 1)
        launch->layout = LAYOUT_STRIDED;
    else if (launch->layout == LAYOUT_ALIGNED && (address & (vector_bytes - 1U)))
        launch->layout = LAYOUT_CONTIGUOUS;
}
