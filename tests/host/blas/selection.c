/* Kernel selection: the rule tables, and the calls that fall back to cuBLAS at any size. */
#include "blas/registry.h"
#include "blas/rule_table.h"
#include "numbers.h"
#include "suite.h"
#include "threshold_cases.h"

static struct gpu h100 = {.architecture = 90, .fp32_to_fp64_ratio = 2};

/* Every dimension is 1. The operands are distinct and aligned, and the first starts with 1. */
static struct call make_call(enum routine_id id, cudaDataType_t type)
{
    static _Alignas(VECTOR_BYTES) char arrays[MAX_OPERANDS][VECTOR_BYTES];
    struct call call;
    call_init(&call, &(struct call_context){0}, &routines[id],
              find_type_combination(&routines[id], type)->entry->types);
    call.queue.gpu = &h100;
    for (enum parameter dimension = PARAMETER_M; dimension <= PARAMETER_BATCH; ++dimension)
        call.parameters[dimension] = 1;
    for (int i = 0; i < call.routine->operand_count; ++i)
        call.operands[i].data = arrays[i];
    store_number(call.operands[0].type, arrays[0], 1);
    return call;
}

START_TEST(output_aliasing_input_falls_back)
{
    static const enum routine_id ids[] = {ROUTINE_gemm, ROUTINE_gemv, ROUTINE_symv,
                                          ROUTINE_gemv_strided_batched};
    struct call call = make_call(ids[_i / 2], CUDA_R_64F);
    ck_assert_ptr_null(get_fallback_reason(&call));
    call.operands[GEMM_C].data = call.operands[_i % 2 ? GEMM_A : GEMM_B].data;
    ck_assert_pstr_eq(get_fallback_reason(&call), "the output aliases an input");
}
END_TEST

START_TEST(only_small_batches_may_alias_an_input)
{
    struct call call = make_call(ROUTINE_gemm_strided_batched, CUDA_R_32F);
    call.parameters[PARAMETER_M] = call.parameters[PARAMETER_N] = 32;
    call.operands[GEMM_C].data = call.operands[GEMM_A].data;
    ck_assert_ptr_null(get_fallback_reason(&call));
    ++call.parameters[PARAMETER_M];
    ck_assert_pstr_eq(get_fallback_reason(&call), "the output aliases an input");
}
END_TEST

START_TEST(pedantic_half_batch_falls_back)
{
    struct call call = make_call(ROUTINE_gemm_strided_batched, CUDA_R_16F);
    ck_assert_ptr_null(get_fallback_reason(&call));
    call.parameters[PARAMETER_COMPUTE] =
        _i ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_16F_PEDANTIC;
    ck_assert_pstr_eq(get_fallback_reason(&call), "pedantic arithmetic is requested");
}
END_TEST

START_TEST(trmv_beyond_kernel_capacity_falls_back)
{
    struct call call = make_call(ROUTINE_trmv, CUDA_R_32F);
    call.parameters[PARAMETER_N] = 262144;
    ck_assert_ptr_null(get_fallback_reason(&call));
    ++call.parameters[PARAMETER_N];
    ck_assert_pstr_eq(get_fallback_reason(&call), "too large for the built-in kernel");
}
END_TEST

START_TEST(architecture_selects_rule_table)
{
    static const struct {
        int sm, fp64_ratio;
        enum rule_table expected;
    } gpus[] = {{75, 32, RULES_SLOW_FP64},      {80, 2, RULES_CONSERVATIVE},
                {89, 64, RULES_SLOW_FP64},      {90, 2, RULES_SM90},
                {90, 64, RULES_SM90_SLOW_FP64}, {100, 2, RULES_CONSERVATIVE},
                {120, 64, RULES_SLOW_FP64}};
    for (int i = 0; i < COUNT_OF(gpus); ++i) {
        const struct gpu gpu = {.architecture = gpus[i].sm,
                                .fp32_to_fp64_ratio = gpus[i].fp64_ratio};
        ck_assert_int_eq(get_rule_table(&gpu), gpus[i].expected);
        ck_assert_int_eq(select_rule_table(true, gpus[i].sm, gpus[i].fp64_ratio),
                         gpus[i].sm == 90 ? RULES_FORCED_SM90 : RULES_FORCED);
    }
}
END_TEST

static void check_threshold_case(int case_index, enum rule_table table)
{
    const struct threshold_case *test_case = &threshold_cases[case_index];
    struct call call = make_call(test_case->routine, test_case->type);
    int info;
    apply_threshold_case(test_case, &call);
    call.parameters[PARAMETER_INFO] = (intptr_t)&info;
    if (test_case->allows_tf32)
        call.parameters[PARAMETER_COMPUTE] = CUBLAS_COMPUTE_32F_FAST_TF32;
    if (test_case->is_in_place)
        call.operands[TRMM_C].data = call.operands[TRMM_B].data;
    const struct kernel_spec *spec = select_kernel(table, &call);
    ck_assert_msg(spec == test_case->expected_kernel, "threshold_cases[%d], table %d: selected %s",
                  case_index, table, spec ? spec->source : "cuBLAS");
    const char *reason =
        spec && spec->get_unsupported_reason ? spec->get_unsupported_reason(&call) : NULL;
    ck_assert_msg(!reason, "threshold_cases[%d], table %d: %s", case_index, table, reason);
    if (spec && table != RULES_FORCED && table != RULES_FORCED_SM90 && table != RULES_SM90)
        ck_assert_msg(select_kernel(RULES_SM90, &call),
                      "threshold_cases[%d]: table %d selects a kernel where sm_90 selects cuBLAS",
                      case_index, table);
}

START_TEST(thresholds_select_expected_kernels)
{
    ck_assert_int_ge(threshold_case_count, 1000);
    for (int i = 0; i < threshold_case_count; ++i)
        for (unsigned mask = threshold_cases[i].table_mask; mask; mask &= mask - 1)
            check_threshold_case(i, __builtin_ctz(mask));
}
END_TEST

SUITE(ON_HOST, TEST(only_small_batches_may_alias_an_input),
      REPEATED(output_aliasing_input_falls_back, 8), REPEATED(pedantic_half_batch_falls_back, 2),
      TEST(trmv_beyond_kernel_capacity_falls_back), TEST(architecture_selects_rule_table),
      TEST(thresholds_select_expected_kernels))
