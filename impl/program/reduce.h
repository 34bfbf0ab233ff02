/* Selects and launches the kernels of a reduction. Elements are combined in order. A reduction
 * takes several stages if a single stage would leave SMs idle or make uncoalesced loads. */
#ifndef REBLAS_PROGRAM_REDUCE_H
#define REBLAS_PROGRAM_REDUCE_H

#include "program/iteration_space.h"

/* Returns the variant that reduces contiguous, aligned operands to a scalar. */
struct variant get_default_reduce_variant(const struct program *program);

/* Reduces the first `reduced_rank` axes of `space`. COUNTER_RESULT holds the other axes' strides in
 * `result`, which receives accumulators if `is_partial`. A null `result` selects the program's
 * scalar result. */
cublasStatus_t launch_reduce_over_space(const struct call *call, struct iteration_space *space,
                                        int reduced_rank, void *result, bool is_partial);

cublasStatus_t launch_user_reduce(const struct call *call);

#endif
