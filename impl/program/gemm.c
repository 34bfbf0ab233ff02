#include "program/gemm.h"

#include "dispatch/dispatch.h"
#include "program/gemm_panels.h"
#include "program/gemm_tiles.h"

/* Up to these limits on min(m, n) and m * n, most of a tile is empty and a reduction is faster. */
enum { MAX_SKINNY_DIMENSION = 4, MAX_SMALL_C_ELEMENTS = 144 };

/* For k >= MIN_K_TO_SPLIT, a reduction splits k among the SMs if C has too few elements to occupy
 * them. */
enum { MIN_K_TO_SPLIT = 1024, MIN_RESULTS_PER_SM = 128 };

/* Above these values of k, cuBLAS followed by an epilogue kernel is faster than the fused kernel.
 * MAX_FUSED_COMPLEX_K applies only if there are enough multiply-adds to amortize the second
 * launch. */
enum { MAX_FUSED_K = 160, MAX_FUSED_COMPLEX_K = 48, MIN_CUBLAS_MULTIPLY_ADDS = 1 << 25 };

static cublasStatus_t bind_alpha_beta(struct call *call, const struct gemm_problem *problem)
{
    /* Defaults for a null beta and a null alpha. The kernels never multiply by `nonzero`. Its bits
     * are a normal number in every type, because the caller may have enabled denormals-are-zero. */
    static const _Alignas(VECTOR_BYTES) unsigned zero[4], nonzero[4] = {0x3f3f3f3f, 0x3f3f3f3f};
    struct program_run *run = call->run;
    if (!run->program->has_alpha_beta && (problem->alpha || problem->beta))
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "alpha and beta must be null: C cannot be converted to the accumulator's type");
    struct operand *alpha_beta = &call->operands[run->program->tensor_count];
    alpha_beta[0].data = (void *)(problem->alpha ? problem->alpha : nonzero);
    alpha_beta[1].data = (void *)(problem->beta ? problem->beta : zero);
    run->argument.has_alpha = problem->alpha != NULL;
    run->argument.conjugates_a = problem->conjugates_a && type_is_complex(problem->a.layout.type);
    run->argument.conjugates_b = problem->conjugates_b && type_is_complex(problem->b.layout.type);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t gemm_run(const struct call_context *call_context, struct deferred_errors *errors,
                        struct program *program, const struct gemm_problem *problem,
                        const struct tensor_view *const *other_tensors)
{
    struct program_run run;
    struct call call;
    run_init(&call, &run, call_context, errors, program, false);
    run.shape = problem->c.layout.axes;
    run.is_empty = problem->c.layout.size == 0;
    call.parameters[PARAMETER_BATCH] = problem->a.layout.axes.extents[0];
    call.parameters[PARAMETER_M] = problem->a.layout.axes.extents[1];
    call.parameters[PARAMETER_K] = problem->a.layout.axes.extents[2];
    call.parameters[PARAMETER_N] = problem->b.layout.axes.extents[2];
    if ((__int128)problem->c.layout.size * call.parameters[PARAMETER_K] > MAX_ELEMENTS)
        return FAIL(CUBLAS_STATUS_NOT_SUPPORTED,
                    "m * n * k * batch is too large, expected at most 2^56");
    for (int i = 0; i < program->tensor_count; ++i) {
        const bool is_a_or_b = i == program->gemm_inputs[0] || i == program->gemm_inputs[1];
        TRY(run_bind(&call, i,
                     i == program->output           ? &problem->c
                     : !is_a_or_b                   ? *other_tensors++
                     : i == program->gemm_inputs[0] ? &problem->a
                                                    : &problem->b));
        if (!is_a_or_b && !call_is_scalar(&call, i))
            TRY(run_check_shape(&call, i));
    }
    TRY(bind_alpha_beta(&call, problem));
    return dispatch_call(&call);
}

static bool is_k_or_alpha_zero(const struct call *call)
{
    const struct operand *alpha = &call->operands[call->run->program->tensor_count];
    return call->parameters[PARAMETER_K] == 0 || (alpha->location.memory_type == MEMORY_HOST &&
                                                  type_value_is_zero(alpha->type, alpha->data));
}

cublasStatus_t launch_user_gemm(const struct call *call)
{
    const struct program *program = call->run->program;
    const int64_t m = call->parameters[PARAMETER_M], n = call->parameters[PARAMETER_N],
                  k = call->parameters[PARAMETER_K];
    const bool is_skinny = min_i64(m, n) <= MAX_SKINNY_DIMENSION || m * n <= MAX_SMALL_C_ELEMENTS;
    const bool has_large_k =
        k > MAX_FUSED_K ||
        (k > MAX_FUSED_COMPLEX_K && type_is_complex(program->accumulator_type) &&
         m * n * k * call->parameters[PARAMETER_BATCH] >= MIN_CUBLAS_MULTIPLY_ADDS);
    const bool uses_cublas = has_large_k && min_i64(m, n) > 1 && m * n > MAX_SMALL_C_ELEMENTS &&
                             is_plus_times_gemm(program);
    const bool has_few_results = m * n * call->parameters[PARAMETER_BATCH] <
                                 (int64_t)MIN_RESULTS_PER_SM * call->queue.gpu->sm_count;
    if (!is_k_or_alpha_zero(call) &&
        (is_skinny || uses_cublas || (k >= MIN_K_TO_SPLIT && has_few_results))) {
        bool has_written_c = false;
        const cublasStatus_t status = launch_gemm_panels(call, uses_cublas, &has_written_c);
        /* The fused kernel needs neither a workspace nor cuBLAS, so it is the fallback. */
        if (status == CUBLAS_STATUS_SUCCESS || has_written_c)
            return status;
    }
    return launch_gemm_tiles(call);
}
