/* Selects and launches the kernel variant of a map. */
#ifndef REBLAS_PROGRAM_MAP_H
#define REBLAS_PROGRAM_MAP_H

#include "program/iteration_space.h"

/* Returns the variant for contiguous, aligned operands. */
struct variant get_default_map_variant(const struct program *program);

/* Applies the program's operation at every position of `space`, whose last array must be an output.
 * Reorders the axes of `space`. */
cublasStatus_t launch_map_over_space(const struct call *call, struct iteration_space *space);

cublasStatus_t launch_user_map(const struct call *call);

#endif
