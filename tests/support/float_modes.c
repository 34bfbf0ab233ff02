#include "float_modes.h"

#include "suite.h"

#include <fenv.h>
#include <pmmintrin.h>

static fenv_t expected_environment;
static int current_mode;

void set_float_mode(int mode)
{
    static const int roundings[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    fesetenv(FE_DFL_ENV);
    if (mode < COUNT_OF(roundings))
        fesetround(roundings[mode]);
    else if (mode == COUNT_OF(roundings))
        _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    else
        feenableexcept(FE_ALL_EXCEPT);
    fegetenv(&expected_environment);
}

void assert_and_reset_float_mode(void)
{
    fenv_t actual;
    fegetenv(&actual);
    fesetenv(FE_DFL_ENV);
    ck_assert_uint_eq(actual.__mxcsr, expected_environment.__mxcsr);
    ck_assert_uint_eq(actual.__control_word, expected_environment.__control_word);
    ck_assert_uint_eq(actual.__status_word & FE_ALL_EXCEPT, 0);
}

static cublasStatus_t invoke_in_float_mode(const struct call *call)
{
    set_float_mode(current_mode);
    const cublasStatus_t status = invoke_native(call);
    assert_and_reset_float_mode();
    return status;
}

static void compare_float_modes(struct test_problem *problem)
{
    struct guarded_buffers expected, actual;
    OK(problem_run(problem, invoke_native, &expected));
    for (current_mode = 0; current_mode < FLOAT_MODE_COUNT; ++current_mode) {
        OK(problem_run(problem, invoke_in_float_mode, &actual));
        for (int i = 0; i < problem->call.routine->operand_count; ++i)
            ck_assert_msg(memcmp(actual.data[i], expected.data[i], problem->bytes[i]) == 0,
                          "mode %d changes %s", current_mode, problem_describe(problem));
        guarded_buffers_free(&actual);
    }
    guarded_buffers_free(&expected);
}

void assert_independent_of_float_mode(const struct routine *routine, enum memory memory)
{
    static const cudaDataType_t types[] = {CUDA_R_32F, CUDA_C_32F, CUDA_R_64F, CUDA_C_64F};
    seed_random(routine->id);
    for (struct type_combination *combination = routine->type_combinations;
         combination < routine->type_combinations + routine->type_combination_count;
         ++combination) {
        const cudaDataType_t type = combination->types[routine->primary_operand];
        const bool is_typed = combination->entry->signature.count == routine->signature.count;
        if (!is_typed || !memmem(types, sizeof types, &type, sizeof type))
            continue;
        /* With subnormal_index == -1, no operand is subnormal. */
        for (int subnormal_index = -1; subnormal_index < routine->operand_count;
             ++subnormal_index) {
            struct test_problem problem;
            problem_init(&problem, combination->entry, routine->level == 1 ? 50000 : 20);
            problem.use_small_integers = false;
            problem.has_finite_inputs = true;
            problem_fill(&problem);
            if (subnormal_index >= 0)
                scale_operand(&problem, subnormal_index, get_subnormal_scale(type));
            problem_set_memory(&problem, memory);
            compare_float_modes(&problem);
            problem_free(&problem);
        }
    }
}
