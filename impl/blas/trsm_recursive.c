/* Solves a large triangular system by recursion, with gemm calls that update B. The diagonal blocks
 * are solved by substitution, so none is inverted. */
#include "blas/triangular_blocks.h"
#include "blas/trsm.h"
#include "selection_rules.h"

struct recursive_solve {
    const struct subcall_context *context;
    struct trsm_solver *solver;
    struct operand one, minus_one;
    int64_t max_block_order;
};

/* The substitution kernel has a third of gemm's rate, but a gemm must be large to reach its own. */
static int64_t choose_max_block_order(const struct call *call)
{
    const cudaDataType_t type = call_get_type(call);
    const int64_t real_nrhs = call_get_nrhs(call) * (type_is_complex(type) ? 2 : 1);
    if (real_nrhs >= 6000 && get_type_info(type)->real == CUDA_R_64F)
        return 640;
    return real_nrhs >= 2500 ? 1280 : real_nrhs >= 500 ? 2048 : 4096;
}

/* The first operation on each element of B applies alpha. */
/* NOLINTNEXTLINE(misc-no-recursion): each level halves `range` */
static cublasStatus_t solve_range(const struct recursive_solve *solve, struct index_range range,
                                  bool applies_alpha)
{
    const struct call *call = solve->context->parent;
    if (range.end - range.begin <= solve->max_block_order)
        return trsm_solver_launch(solve->solver, range, applies_alpha, false);
    const struct triangle_halves halves = split_triangle(call, range);
    const struct operand *beta = applies_alpha ? &call->operands[TRSM_ALPHA] : &solve->one;
    TRY(solve_range(solve, halves.independent, applies_alpha));
    TRY(forbid_fallback(
        multiply_off_diagonal_block(solve->context, halves, &solve->minus_one, beta)));
    return forbid_fallback(solve_range(solve, halves.dependent, false));
}

static cublasStatus_t launch_trsm_recursive(const struct call *call)
{
    SCOPED_SUBCALL_CONTEXT(context);
    TRY(subcall_context_open(&context, call, is_device_scalar(&call->operands[TRSM_ALPHA])));
    SCOPED_TRSM_SOLVER(solver);
    TRY(trsm_solver_open(&solver, call, 2L * VECTOR_BYTES));
    struct recursive_solve solve = {&context, &solver,
                                    .max_block_order = choose_max_block_order(call)};
    TRY(make_unit_scalar(&context, 1, solver.workspace.memory, &solve.one));
    TRY(make_unit_scalar(&context, -1, solver.workspace.memory + VECTOR_BYTES, &solve.minus_one));
    return solve_range(&solve, (struct index_range){0, call->routine->get_k(call)}, true);
}

const struct kernel_spec trsm_recursive_spec = {.get_unsupported_reason = check_has_product,
                                                .launch = launch_trsm_recursive};
