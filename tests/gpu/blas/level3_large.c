/* Batched routines, tall-skinny gemm and triangular solves at sizes where a count or an offset
 * could overflow. */
#include "exact.h"
#include "suite.h"

#include <stdlib.h>

#define OVER_INT32_MAX(width) (((int64_t)1 << 31) / (width) + 77)

/* A `type` of -1 selects every type wider than 16 bits. */
static const struct large_case {
    enum routine_id routine;
    int type;
    int64_t m, n, k, batch;
} cases[] = {
    {ROUTINE_gemm_strided_batched, -1, 3, 2, 4, 70001},
    {ROUTINE_gemv_strided_batched, -1, 7, 9, 0, 70001},
    {ROUTINE_gemm_strided_batched, CUDA_R_32F, 32, 32, 2, OVER_INT32_MAX(32 * 32)},
    {ROUTINE_gemm_strided_batched, CUDA_R_32F, 16, 1, 32, OVER_INT32_MAX(16 * 32)},
    {ROUTINE_gemm, CUDA_R_32F, OVER_INT32_MAX(16), 16, 2, 1},
    {ROUTINE_gemm, CUDA_R_32F, 2, OVER_INT32_MAX(16), 16, 1},
    {ROUTINE_gemm, CUDA_R_32F, 17, OVER_INT32_MAX(17), 3, 1},
    {ROUTINE_gemm, CUDA_R_32F, OVER_INT32_MAX(17), 2, 17, 1},
    {ROUTINE_gemm, -1, 47, 40003, 4, 1},
    {ROUTINE_gemm, -1, 40003, 47, 7, 1},
    {ROUTINE_gemm_strided_batched, -1, 2, 3, 255, 7001},
    {ROUTINE_gemm_strided_batched, -1, 1, 255, 256, 101},
    {ROUTINE_gemm, CUDA_R_64F, 16, 2, OVER_INT32_MAX(16), 1},
    {ROUTINE_gemm, -1, 2, 3, 1000003, 1},
    {ROUTINE_gemv_strided_batched, CUDA_R_32F, 3, 1, 0, OVER_INT32_MAX(3)},
    {ROUTINE_gemm, -1, 45, 41, 400003, 1},
    {ROUTINE_gemm, CUDA_C_64F, 30, 27, 200003, 1},
    {ROUTINE_syrk, -1, 47, 47, 400003, 1},
    {ROUTINE_her2k, -1, 40, 40, 300007, 1},
    {ROUTINE_syrk, -1, 699, 699, 255, 1},
    {ROUTINE_syrkx, CUDA_R_32F, 899, 899, 20003, 1},
    {ROUTINE_herk, -1, 359, 359, 9001, 1},
    {ROUTINE_herkx, CUDA_C_32F, 1000, 1000, 125, 1},
    {ROUTINE_syr2k, CUDA_R_32F, 900, 900, 5000, 1},
    {ROUTINE_her2k, -1, 339, 339, 1001, 1},
    {ROUTINE_her2k, CUDA_C_32F, 999, 999, 20003, 1},
    {ROUTINE_gemm, -1, 255, 256, 257, 1},
    {ROUTINE_symm, -1, 251, 256, 0, 1},
    {ROUTINE_symm, CUDA_R_32F, 441, 3999, 0, 1},
    {ROUTINE_hemm, CUDA_C_32F, 1023, 1024, 0, 1},
    {ROUTINE_trmm, -1, 256, 249, 0, 1},
    {ROUTINE_trsm, -1, 5, (1 << 19) + 77, 0, 1},
    {ROUTINE_trsm, -1, 35, (1 << 19) + 77, 0, 1},
    {ROUTINE_trsm, CUDA_R_32F, 16, OVER_INT32_MAX(16), 0, 1},
    {ROUTINE_trsm, -1, 700, 9, 0, 1},
    {ROUTINE_trsm, -1, 1999, 2001, 0, 1},
    {ROUTINE_trsm, -1, 300, 9000, 0, 1},
};

static void assert_exact_at_size(const struct entry *entry, const struct large_case *sizes)
{
    struct test_problem problem;
    struct call *call = &problem.call;
    problem_init(&problem, entry, 1);
    const bool is_right_side = call->parameters[PARAMETER_SIDE];
    call->parameters[PARAMETER_M] = is_right_side ? sizes->n : sizes->m;
    call->parameters[PARAMETER_N] = is_right_side ? sizes->m : sizes->n;
    call->parameters[PARAMETER_K] = sizes->k;
    call->parameters[PARAMETER_BATCH] = sizes->batch;
    if (sizes->routine == ROUTINE_trsm)
        call->parameters[PARAMETER_DIAG] = CUBLAS_DIAG_UNIT;
    for (int i = 0; i < entry->routine->operand_count; ++i) {
        if (!call_get_spec(call, i)->is_vector)
            call->operands[i].ld_or_inc = call_get_footprint(call, i).height;
        const struct footprint shape = call_get_footprint(call, i);
        call->operands[i].batch_stride = footprint_get_span(&shape);
    }
    assert_exact_result(call);
}

START_TEST(routine_is_exact)
{
    const struct routine *routine = &routines[cases[_i].routine];
    setenv("REBLAS_ROUTE", "gpu", 1);
    problem_handle = get_shared_handle();
    seed_random(_i);
    for (const struct type_combination *combination = routine->type_combinations;
         combination < routine->type_combinations + routine->type_combination_count;
         ++combination) {
        const int type = combination->types[routine->primary_operand];
        if (cases[_i].type < 0 ? get_type_size(type) > 2 : type == cases[_i].type)
            for (int iteration = 0; iteration < (cases[_i].type < 0 ? 3 : 1); ++iteration)
                assert_exact_at_size(combination->entry, &cases[_i]);
    }
}
END_TEST

SUITE(ON_GPU_SHARED, REPEATED(routine_is_exact, COUNT_OF(cases)))
