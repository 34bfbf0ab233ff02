/* Launches kernels/common/reduce.cuh. */
#ifndef REBLAS_LAUNCH_REDUCE_H
#define REBLAS_LAUNCH_REDUCE_H

#include "launch/launch_kernel.h"

struct reduction_launch {
    CUkernel kernel;
    const struct queue *queue;
    struct reduce_argument argument; /* the caller sets n, elements_per_warp and layout */
    int blocks, accumulator_bytes;
    void *arrays;
    const struct scalar_arguments *scalars;
};

/* `load_count` is the number of vectorized loads per array, or of elements if `is_strided`. The
 * block count, and so the order of the additions, depends only on these arguments. */
int get_reduction_block_count(const struct gpu *gpu, int64_t load_count, bool is_strided);

/* Runs the reduction and stores its result in the scalar operand `result_index`. */
cublasStatus_t launch_reduction(const struct call *call, int result_index,
                                struct reduction_launch *reduction);

#endif
