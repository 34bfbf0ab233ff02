#include "differential.h"

#include "guarded_gemm.h"
#include "reference.h"
#include "suite.h"

/* The type combinations of cuBLAS's GemmEx family: A and B, C, the scalars, and the compute
 * type. */
static const struct gemm_types gemm_type_table[] = {
    {CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F},
    {CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    {CUDA_R_16F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_PEDANTIC},
    {CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    {CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    {CUDA_R_8I, CUDA_R_32I, CUDA_R_32I, CUBLAS_COMPUTE_32I},
    {CUDA_R_8I, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    {CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32},
    {CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F},
    {CUDA_C_8I, CUDA_C_32F, CUDA_C_32F, CUBLAS_COMPUTE_32F},
    {CUDA_C_32F, CUDA_C_32F, CUDA_C_32F, CUBLAS_COMPUTE_32F},
    {CUDA_C_64F, CUDA_C_64F, CUDA_C_64F, CUBLAS_COMPUTE_64F},
    {CUDA_R_64F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F}, /* unsupported */
};

static bool has_argument(const struct entry *entry, enum argument_kind kind, int index)
{
    for (int i = 0; i < entry->signature.count; ++i)
        if (entry->signature.arguments[i].kind == kind &&
            (index < 0 || entry->signature.arguments[i].index == index))
            return true;
    return false;
}

static void randomize_types(struct call *call)
{
    const struct routine *routine = call->routine;
    const int output_index = routine->output_operand;
    if (!has_argument(call->entry, ARGUMENT_TYPE, -1))
        return;
    /* Level 1 has an entry for each supported type combination. Test an unsupported combination in
     * 1 of 4 calls. */
    if (routine->level == 1) {
        if (random_one_in(4))
            call->operands[routine->primary_operand].type = CUDA_R_32I;
        return;
    }
    const struct gemm_types *types =
        &gemm_type_table[get_random_between(0, COUNT_OF(gemm_type_table) - 1)];
    const bool has_compute_type = has_argument(call->entry, ARGUMENT_VALUE, PARAMETER_COMPUTE);
    while (!has_compute_type &&
           type_is_complex(types->output) != type_is_complex(call->operands[output_index].type))
        types = &gemm_type_table[get_random_between(0, COUNT_OF(gemm_type_table) - 1)];
    call->parameters[PARAMETER_COMPUTE] = types->compute;
    for (int i = 0; i <= output_index; ++i)
        if (!call_is_scalar(call, i))
            call->operands[i].type = i == output_index ? types->output : types->inputs;
        else if (has_compute_type)
            call->operands[i].type = types->scalars;
    /* cuBLAS's 8-bit gemm mostly requires m, n and k to be multiples of 4. */
    for (int size = PARAMETER_M;
         (types->inputs == CUDA_R_8I || types->inputs == CUDA_C_8I) && size <= PARAMETER_K; ++size)
        call->parameters[size] -= call->parameters[size] % 4;
}

/* cuBLAS's quick returns depend on the pointer mode, so this uses the mode in which the reblas call
 * will run. Returns the `info` output. */
static int run_on_cublas(struct test_problem problem, bool uses_device_mode, cublasStatus_t *status,
                         struct guarded_buffers *after)
{
    bool on_device = false;
    for (int i = 0; i < problem.call.routine->operand_count; ++i)
        on_device |=
            call_is_scalar(&problem.call, i) &&
            (problem.memory[i] == DEVICE || (problem.memory[i] != HOST && uses_device_mode));
    problem_set_memory(&problem, DEVICE);
    for (int i = 0; on_device && i < problem.call.routine->operand_count; ++i)
        problem.memory[i] = DEVICE;
    OK(cublasSetPointerMode(problem_handle, on_device));
    *status = problem_run(&problem, invoke_vendor, after);
    return problem.info;
}

static void compare_one_problem(const struct entry *entry, int64_t max_size, bool all_on_host)
{
    struct test_problem problem;
    struct guarded_buffers expected, actual;
    problem_init(&problem, entry, max_size);
    randomize_types(&problem.call);
    problem.has_finite_inputs = true;
    problem_fill(&problem);
    all_on_host ? problem_set_memory(&problem, HOST) : problem_randomize_memory(&problem);
    const bool uses_device_mode = random_one_in(2);
    cublasStatus_t expected_status;
    const int expected_info = run_on_cublas(problem, uses_device_mode, &expected_status, &expected);
    OK(cublasSetPointerMode(problem_handle, uses_device_mode));
    const cublasStatus_t status = problem_run(&problem, invoke_reblas, &actual);
    /* cuBLAS rejects some 8-bit and 3m gemm shapes that other routes support, and some batches with
     * k == 0. The reference supplies the expected result for those calls. */
    const cudaDataType_t inputs = problem.call.operands[entry->routine->primary_operand].type;
    const bool is_restricted_in_cublas = get_type_size(get_type_info(inputs)->real) == 1 ||
                                         (inputs == CUDA_C_32F && strstr(entry->name, "3m")) ||
                                         (entry->routine->family == FAMILY_GEMM_GEMV_BATCHED &&
                                          entry->routine->get_k(&problem.call) == 0);
    if (is_restricted_in_cublas && expected_status == CUBLAS_STATUS_NOT_SUPPORTED && !status) {
        guarded_buffers_free(&expected);
        expected = compute_reference(&problem, NULL);
        expected_status = status;
    }
    ck_assert_msg(status == expected_status && problem.info == expected_info,
                  "status = %d and info = %d, expected %d and %d, in %s", status, problem.info,
                  expected_status, expected_info, problem_describe(&problem));
    const double epsilon = get_epsilon(inputs);
    if (status == CUBLAS_STATUS_SUCCESS)
        problem_compare(&problem, &expected, &actual,
                        has_rounding_error(entry->routine) ? epsilon * (epsilon > 1e-6 ? 2 : 30)
                                                           : 0);
    else
        problem_assert_unmodified(&problem, &actual);
    guarded_buffers_free(&expected);
    guarded_buffers_free(&actual);
    problem_free(&problem);
}

void compare_with_cublas(const struct routine *routine, int problem_count, int64_t max_size,
                         bool all_on_host)
{
    problem_handle = get_shared_handle();
    seed_random(routine->id + max_size);
    for (const struct entry *entry = entries; entry < entries + ENTRY_COUNT; ++entry) {
        const int iteration_count =
            problem_count * (routine->level > 1 && has_argument(entry, ARGUMENT_TYPE, -1) ? 5 : 1);
        for (int iteration = 0; entry->routine == routine && iteration < iteration_count;
             ++iteration)
            compare_one_problem(entry, max_size, all_on_host);
    }
}
