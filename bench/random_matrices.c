/* The sweep's batched, tall-skinny and unbatched level-3 calls. */
#include "matrix_calls.h"

#include <math.h>

enum family {
    BATCHED_GEMM,
    BATCHED_SOLVERS,
    TALL_SKINNY_GEMM,
    TALL_SKINNY_RANK_K,
    SMALL,
    TRSM,
    FAMILY_COUNT
};

static bool is_in_family(const struct routine *routine, enum family family)
{
    const bool is_member[FAMILY_COUNT] = {routine->family == FAMILY_GEMM_GEMV_BATCHED,
                                          is_batched_solver(routine),
                                          routine->id == ROUTINE_gemm,
                                          routine->family == FAMILY_RANK_K,
                                          is_unbatched_level3(routine),
                                          routine->id == ROUTINE_trsm};
    return is_member[family];
}

static const struct type_combination *choose_type_combination(enum family family)
{
    const struct type_combination *chosen = NULL;
    int candidate_count = 0;
    FOR_EACH_TYPE_COMBINATION (routine, combination, is_in_family(routine, family))
        chosen = random_one_in(++candidate_count) ? combination : chosen;
    return chosen;
}

/* Each routine uses only those of `m`, `n`, `k` and `batch` that are among its parameters. */
static void time_sizes(const struct type_combination *combination, int64_t m, int64_t n, int64_t k,
                       int64_t batch)
{
    const struct routine *routine = combination->entry->routine;
    const int padding = random_one_in(2) ? 0 : (int)get_random_between(1, 3);
    if (routine->level == LEVEL_LAPACK || routine->family == FAMILY_RANK_K)
        n = m;
    const int64_t max_dimension = max_i64(max_i64(m, n), k) + padding;
    batch =
        routine->unbatched || routine->level == LEVEL_LAPACK
            ? max_i64(min_i64(batch, get_batch_count(combination, max_dimension * max_dimension)),
                      1)
            : 1;
    time_matrices(combination, (struct matrix_case){m, n, k, batch, padding});
}

/* Times a call with random dimensions. In half of the calls, m = n = k. */
static void time_random_dimensions(const struct type_combination *combination, double min_exponent,
                                   double max_exponent, int64_t batch)
{
    int64_t dimensions[3];
    const bool is_square = random_one_in(2);
    for (int i = 0; i < 3; ++i)
        dimensions[i] =
            i > 0 && is_square ? dimensions[0] : get_random_log_uniform(min_exponent, max_exponent);
    time_sizes(combination, dimensions[0], dimensions[1], dimensions[2], batch);
}

static void time_tall_skinny(const struct type_combination *combination, int64_t length)
{
    const int long_axis =
        combination->entry->routine->id == ROUTINE_gemm ? (int)get_random_between(0, 2) : 2;
    int64_t dimensions[3] = {get_random_between(1, 48), get_random_between(1, 48),
                             get_random_between(1, 48)};
    dimensions[long_axis] = 1;
    const int64_t max_short_dimension =
        max_i64(max_i64(dimensions[0], dimensions[1]), dimensions[2]) + 3;
    dimensions[long_axis] = min_i64(length, BUFFER_BYTES / 2 / max_short_dimension /
                                                get_type_size(combination->types[1]));
    time_sizes(combination, dimensions[0], dimensions[1], dimensions[2], 1);
}

static void time_random_case(const void *argument)
{
    const enum family family = *(const enum family *)argument;
    const struct type_combination *combination = choose_type_combination(family);
    if (family == BATCHED_GEMM || family == BATCHED_SOLVERS)
        time_random_dimensions(combination, log10(2), log10(33), get_random_log_uniform(3, 6.3));
    else if (family == TALL_SKINNY_GEMM || family == TALL_SKINNY_RANK_K)
        time_tall_skinny(combination,
                         get_random_log_uniform(5, family == TALL_SKINNY_GEMM ? 7.5 : 6));
    else
        time_random_dimensions(combination, log10(family == SMALL ? 2 : 256),
                               log10(family == SMALL ? 257 : 2001), 1);
}

static void time_batch_of_any_size(const void *unused)
{
    (void)unused;
    const struct type_combination *combination =
        choose_type_combination(random_one_in(2) ? BATCHED_GEMM : BATCHED_SOLVERS);
    /* matinv supports orders up to 32. */
    time_random_dimensions(
        combination, 0, log10(combination->entry->routine->id == ROUTINE_matinv_batched ? 33 : 70),
        get_random_log_uniform(0, 5));
}

static void time_call_of_any_size(const void *unused)
{
    (void)unused;
    const enum family family = get_random_between(TALL_SKINNY_GEMM, TRSM);
    if (family == TALL_SKINNY_GEMM && random_one_in(2))
        time_tall_skinny(choose_type_combination(family), get_random_log_uniform(2, 5));
    else
        time_random_dimensions(choose_type_combination(family), 0, 3.6, 1);
}

void sweep_matrices(void)
{
    static const char *const names[FAMILY_COUNT] = {
        "batched gemm and gemv",      "batched solvers",      "tall-skinny gemm",
        "tall-skinny rank-k updates", "level 3 to order 256", "trsm of order 256 to 2,000"};
    REQUIRE(cublasSetPointerMode(problem_handle, CUBLAS_POINTER_MODE_HOST));
    fill_buffers();
    for (enum family family = 0; family < FAMILY_COUNT; ++family)
        sweep_family(names[family], time_random_case, &family);
    sweep_any_size("Batches of any size", time_batch_of_any_size);
    sweep_any_size("Level 3 of any size", time_call_of_any_size);
}
