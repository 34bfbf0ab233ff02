/* A reference BLAS in long double. Array indexing is independent of the core's footprints. */
#ifndef REBLAS_TESTS_REFERENCE_H
#define REBLAS_TESTS_REFERENCE_H

#include "test_problem.h"

/* Returns false for rotg, rotmg and the factorizations. */
bool has_reference(const struct routine *routine);

/* Returns the expected contents of the problem's buffers. If `access_mask` is not null, it receives
 * buffers with 1 in the first byte of each element that was read or written, and 0 elsewhere. */
struct guarded_buffers compute_reference(const struct test_problem *problem,
                                         struct guarded_buffers *access_mask);

/* Runs a filled problem, compares the result with the reference, and frees the problem. A routine
 * with rounding error has a tolerance of `epsilons` machine epsilons. */
void check_against_reference(struct test_problem *problem, invoker *invoke, int epsilons);

/* State shared by reference_level1.c and reference_matrices.c. */
struct evaluation {
    const struct test_problem *problem;
    struct guarded_buffers after, *access_mask;
    int64_t batch_index;
};

/* Returns the index of the operand `name`, or -1. */
int find_operand_index(const struct evaluation *evaluation, const char *name);
number read_element(const struct evaluation *evaluation, int operand, int64_t offset);
void write_element(const struct evaluation *evaluation, int operand, int64_t offset, number value);
int64_t get_vector_offset(const struct evaluation *evaluation, int operand, int64_t length,
                          int64_t i);

void evaluate_level1(const struct evaluation *evaluation);
void evaluate_matrices(const struct evaluation *evaluation);

#endif
