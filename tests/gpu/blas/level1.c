/* Compares the built-in level-1 kernels with the long double reference on non-integer data. */
#include "reference.h"
#include "suite.h"

#include <math.h>
#include <stdlib.h>

enum { CASE_COUNT = 14, LONG_BYTES = 3 << 20 };

/* The error of a sum grows with n, and is relative to the terms rather than to the result. */
static double get_tolerance(const struct test_problem *problem)
{
    const struct call *call = &problem->call;
    const cudaDataType_t output_type = call_get_output(call)->type;
    const double compute_epsilon = fmin(get_epsilon(call_get_type(call)), get_epsilon(CUDA_R_32F));
    if (call->routine->family == FAMILY_ELEMENTWISE)
        return fmax(get_epsilon(call_get_type(call)), 4 * compute_epsilon);
    if (get_epsilon(output_type) == 0)
        return 0;
    const bool has_cancellation =
        call->routine->id == ROUTINE_dot || call->routine->id == ROUTINE_dotc;
    return get_epsilon(output_type) +
           compute_epsilon * (8 + (has_cancellation ? 2 * sqrt(call->parameters[PARAMETER_N]) : 0));
}

static void assert_bitwise_equal(const struct test_problem *problem,
                                 const struct guarded_buffers *a, const struct guarded_buffers *b)
{
    for (int i = 0; i < problem->call.routine->operand_count; ++i)
        ck_assert_msg(memcmp(a->data[i], b->data[i], problem->bytes[i]) == 0,
                      "a repeated run differs: %s", problem_describe(problem));
}

static void run_random_problem(const struct entry *entry, int iteration)
{
    struct test_problem problem;
    struct guarded_buffers actual, repeated;
    const bool is_long = iteration < 2;
    problem_init(&problem, entry, (int64_t)1 << get_random_between(1, 16));
    if (is_long) {
        const int size = get_type_size(entry->types->types[entry->routine->primary_operand]);
        problem.call.parameters[PARAMETER_N] = LONG_BYTES / size + get_random_between(0, 5000);
        for (int i = 0; i < entry->routine->operand_count; ++i)
            problem.call.operands[i].ld_or_inc = 1;
    }
    problem.use_small_integers = false;
    problem_fill(&problem);
    struct guarded_buffers expected = compute_reference(&problem, NULL);
    problem_randomize_memory(&problem);
    OK(cublasSetPointerMode(problem_handle, random_one_in(2)));
    ck_assert_msg(!problem_run(&problem, invoke_reblas, &actual), "%s", problem_describe(&problem));

    /* Contiguous vectors give bitwise equal results in every memory kind of the vectors and
     * scalars. */
    bool is_contiguous = true;
    for (int i = 0; i < entry->routine->operand_count; ++i) {
        is_contiguous &= problem.call.operands[i].ld_or_inc == 1;
        problem.memory[i] =
            call_is_scalar(&problem.call, i) && problem.memory[i] == DEVICE ? HOST : DEVICE;
    }
    OK(problem_run(&problem, invoke_reblas, &repeated));
    if (is_contiguous)
        assert_bitwise_equal(&problem, &actual, &repeated);
    else
        problem_compare(&problem, &expected, &repeated, get_tolerance(&problem));
    problem_compare(&problem, &expected, &actual, get_tolerance(&problem));
    guarded_buffers_free(&expected);
    guarded_buffers_free(&actual);
    guarded_buffers_free(&repeated);
    problem_free(&problem);
}

START_TEST(kernel_agrees_with_the_reference)
{
    const struct routine *routine = &routines[_i];
    setenv("REBLAS_ROUTE", "gpu", 1);
    problem_handle = get_shared_handle();
    seed_random(_i);
    for (int i = 0; routine->family != FAMILY_OTHER && i < routine->type_combination_count; ++i)
        for (int iteration = 0; iteration < CASE_COUNT; ++iteration)
            run_random_problem(routine->type_combinations[i].entry, iteration);
}
END_TEST

/* n and the index of the maximum both exceed 2^32. */
START_TEST(offsets_are_64_bits_wide)
{
    const int64_t n = ((int64_t)1 << 32) + 11, max_index = n - 3;
    const uint16_t half_two = 0x4000;
    const float three = 3;
    uint16_t *x;
    int64_t index = 0;
    float sum = 0;
    cublasHandle_t handle = get_shared_handle();
    OK(cudaMalloc((void **)&x, n * sizeof *x));
    OK(cudaMemset(x, 0, n * sizeof *x));
    OK(cudaMemcpy(x + max_index, &half_two, sizeof *x, cudaMemcpyDefault));
    OK(cublasScalEx_64(handle, n, &three, CUDA_R_32F, x, CUDA_R_16F, 1, CUDA_R_32F));
    OK(cublasScalEx_64(handle, n - 1, &three, CUDA_R_32F, x + 1, CUDA_R_16F, 1, CUDA_R_32F));
    OK(cublasScalEx_64(handle, 3, &three, CUDA_R_32F, x, CUDA_R_16F, max_index / 2, CUDA_R_32F));
    OK(cublasIamaxEx_64(handle, n, x, CUDA_R_16F, 1, &index));
    OK(cublasAsumEx_64(handle, n, x, CUDA_R_16F, 1, &sum, CUDA_R_32F, CUDA_R_32F));
    OK(cudaFree(x));
    ck_assert_int_eq(index, max_index + 1);
    ck_assert_float_eq(sum, 54);
}
END_TEST

/* The vector is larger than the L2 cache, and the last thread block is partial. */
START_TEST(long_scal_updates_each_element_once)
{
    const int64_t n = (20 << 20) + 1500 + 1027 * _i, guard_count = 5000;
    float *x = malloc((n + guard_count) * sizeof *x), *device;
    for (int64_t i = 0; i < n + guard_count; ++i)
        x[i] = (float)(i % 9973);
    OK(cudaMalloc((void **)&device, (n + guard_count) * sizeof *x));
    OK(cudaMemcpy(device, x, (n + guard_count) * sizeof *x, cudaMemcpyDefault));
    OK(cublasSscal_64(get_shared_handle(), n, &(float){3}, device, 1));
    copy_to_host_memory(x, DEVICE, device, (n + guard_count) * sizeof *x);
    int64_t mismatch_count = 0;
    for (int64_t i = 0; i < n + guard_count; ++i)
        mismatch_count += x[i] != (float)(i % 9973 * (i < n ? 3 : 1));
    free(x);
    OK(cudaFree(device));
    ck_assert_int_eq(mismatch_count, 0);
}
END_TEST

static bool has_ten_free_gigabytes(void)
{
    size_t free_bytes = 0, total;
    return cudaMemGetInfo(&free_bytes, &total) == cudaSuccess && free_bytes > (size_t)10 << 30U;
}

SUITE(ON_GPU_SHARED, REPEATED(kernel_agrees_with_the_reference, ROUTINE_iamin + 1),
      REPEATED(long_scal_updates_each_element_once, 2),
      TEST_IF(offsets_are_64_bits_wide, has_ten_free_gigabytes))
