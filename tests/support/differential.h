/* Compares every v2 function of a routine with NVIDIA's cuBLAS on seeded random problems. */
#ifndef REBLAS_TESTS_DIFFERENTIAL_H
#define REBLAS_TESTS_DIFFERENTIAL_H

#include "test_problem.h"

/* Runs `problem_count` problems per function, with dimensions up to `max_size`. With `all_on_host`,
 * every operand is in pageable host memory; otherwise each has a random memory kind. The cuBLAS run
 * always uses device arrays. */
void compare_with_cublas(const struct routine *routine, int problem_count, int64_t max_size,
                         bool all_on_host);

#endif
