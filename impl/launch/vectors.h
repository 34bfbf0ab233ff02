/* Collects the 1-D arrays of a map or a reduction, and classifies their memory layout. */
#ifndef REBLAS_LAUNCH_VECTORS_H
#define REBLAS_LAUNCH_VECTORS_H

#include "launch/launch_kernel.h"

struct vector_launch {
    CUkernel kernel;
    const struct queue *queue;
    int64_t n;
    int vector_width; /* elements per vectorized load or store */
    int array_count;
    int64_t max_stride_bytes;
    bool are_outputs_line_aligned; /* to CACHE_LINE_BYTES */
    bool has_full_width_update;    /* some array is read and written, VECTOR_BYTES at a time */
    enum layout layout;
    const struct scalar_arguments *scalars;
    /* The driver copies only as many arrays as the kernel declares. */
    struct vector_argument arrays[MAX_OPERANDS];
};

/* The caller then adds the arrays, in the order of the kernel's parameters. */
void vector_launch_init(struct vector_launch *launch, const struct queue *queue, CUkernel kernel,
                        int64_t n, int vector_width, const struct scalar_arguments *scalars);
void vector_launch_add(struct vector_launch *launch, struct vector_argument array,
                       int element_bytes, int access);

#endif
