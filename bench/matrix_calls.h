/* Times a level-3 or batched routine at given sizes, with seeded random flags. */
#ifndef REBLAS_BENCH_MATRIX_CALLS_H
#define REBLAS_BENCH_MATRIX_CALLS_H

#include "bench.h"

enum { MAX_BATCH_COUNT = 2000000 };

struct matrix_case {
    int64_t m, n, k, batch; /* with a `side` argument, m is the order of A */
    int padding;            /* elements added to ld, and to the address unless in a pointer batch */
};

void time_matrices(const struct type_combination *combination, struct matrix_case sizes);
void time_trmm_in_place(const struct type_combination *combination, struct matrix_case sizes);

/* Returns a device array of `count` pointers to consecutive matrices in buffers[buffer]. */
void *make_pointer_array(int buffer, int64_t stride_bytes, int64_t count);

/* Returns the batch count at which an operand with `elements` per matrix far exceeds the caches. */
int64_t get_batch_count(const struct type_combination *combination, int64_t elements);

/* Half and bfloat16 are timed only for batched gemm with float accumulation. */
bool is_benchmarked(const struct routine *routine, const struct type_combination *combination);

static inline bool is_batched_solver(const struct routine *routine)
{
    return routine->id == ROUTINE_trsm_batched || routine->family == FAMILY_GETRF ||
           routine->family == FAMILY_GETRS;
}

static inline bool is_unbatched_level3(const struct routine *routine)
{
    return routine->id == ROUTINE_gemm || routine->id == ROUTINE_trsm ||
           routine->family == FAMILY_SYMM_TRMM;
}

#define FOR_EACH_TYPE_COMBINATION(routine, combination, condition)                                 \
    for (const struct routine *(routine) = routines; (routine) < routines + ROUTINE_COUNT;         \
         ++(routine))                                                                              \
        for (const struct type_combination *(combination) = (routine)->type_combinations;          \
             (condition) &&                                                                        \
             (combination) < (routine)->type_combinations + (routine)->type_combination_count;     \
             ++(combination))                                                                      \
            if (is_benchmarked(routine, combination))

#endif
