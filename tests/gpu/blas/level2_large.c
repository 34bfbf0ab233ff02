/* Level-2 routines on multi-gigabyte operands. */
#include "exact.h"
#include "suite.h"

#include <stdlib.h>

enum { FIRST_ROUTINE = ROUTINE_gemv, LEVEL2_ROUTINE_COUNT = ROUTINE_hpr2 - ROUTINE_gemv + 1 };

/* Dense and banded sizes that cover each kernel and launch configuration. At the last size, the
 * matrix spans more than 2^31 elements. */
static const struct size {
    int64_t n, ld, band_order, diagonal_count, band_ld;
} sizes[] = {{6007, 6007, 270001, 3, 4},
             {12001, 12002, 20011, 500, 500},
             {3001, 3001, 9001, 5000, 5003},
             {66000, 0, 28001, 40, 80000}};

static void choose_arguments(struct call *call, const struct size *size)
{
    const bool is_banded = call->routine->name[1] == 'b', is_packed = call->routine->name[1] == 'p';
    const int64_t n = is_banded ? size->band_order : size->ld || is_packed ? size->n : 5000;
    call->parameters[PARAMETER_M] = call->parameters[PARAMETER_N] = n;
    call->parameters[PARAMETER_K] = size->diagonal_count - 1;
    call->parameters[PARAMETER_KL] = size->diagonal_count / 3;
    call->parameters[PARAMETER_KU] = size->diagonal_count - 1 - size->diagonal_count / 3;
    /* A unit diagonal with small off-diagonal elements keeps every sum exact. */
    if (call->routine->family == FAMILY_TRSV)
        call->parameters[PARAMETER_DIAG] = CUBLAS_DIAG_UNIT;
    for (int i = 0; i < call->routine->operand_count; ++i)
        if (!call_is_scalar(call, i) && !call_get_spec(call, i)->is_vector)
            call->operands[i].ld_or_inc = is_banded ? size->band_ld : size->ld ? size->ld : 440000;
}

static void assert_exact_at_size(const struct entry *entry, const struct size *size)
{
    struct test_problem problem;
    struct call *call = &problem.call;
    problem_init(&problem, entry, 1);
    choose_arguments(call, size);
    assert_exact_result(call);
}

START_TEST(routine_is_exact)
{
    const struct routine *routine = &routines[FIRST_ROUTINE + _i % LEVEL2_ROUTINE_COUNT];
    const struct size *size = &sizes[_i / LEVEL2_ROUTINE_COUNT];
    setenv("REBLAS_ROUTE", "gpu", 1);
    problem_handle = get_shared_handle();
    seed_random(_i);
    assert_exact_at_size(
        routine
            ->type_combinations[size->ld
                                    ? get_random_between(0, routine->type_combination_count - 1)
                                    : 0]
            .entry,
        size);
}
END_TEST

SUITE(ON_GPU_SHARED, REPEATED(routine_is_exact, LEVEL2_ROUTINE_COUNT *COUNT_OF(sizes)))
