#include "blas/gemm_arguments.h"

#include "launch/launch_kernel.h"

struct gemm_argument make_gemm_argument(const struct call *call)
{
    const int64_t *parameters = call->parameters;
    return (struct gemm_argument){
        .a = make_matrix_argument(call, GEMM_A, parameters[PARAMETER_TRANSA]),
        .b = transpose_matrix(make_matrix_argument(call, GEMM_B, parameters[PARAMETER_TRANSB])),
        .c = make_matrix_argument(call, GEMM_C, CUBLAS_OP_N),
        .m = parameters[PARAMETER_M],
        .n = parameters[PARAMETER_N],
        .k = parameters[PARAMETER_K],
        .alpha = make_scalar_argument(call, GEMM_ALPHA),
        .beta = make_scalar_argument(call, GEMM_BETA)};
}

void transpose_gemm(struct gemm_argument *gemm)
{
    const struct gemm_argument original = *gemm;
    gemm->a = original.b;
    gemm->b = original.a;
    gemm->c = transpose_matrix(original.c);
    gemm->m = original.n;
    gemm->n = original.m;
}

void transpose_gemm_batched(struct gemm_batched_argument *batch)
{
    const struct gemm_batched_argument original = *batch;
    transpose_gemm(&batch->gemm);
    batch->a = original.b;
    batch->b = original.a;
    batch->last_m = original.last_n;
    batch->last_n = original.last_m;
}

struct batch_addressing make_batch_addressing(const struct call *call, int index)
{
    const struct operand *operand = &call->operands[index];
    const bool is_pointer_array = call_get_spec(call, index)->kind == OPERAND_POINTER_BATCH;
    return (struct batch_addressing){
        is_pointer_array ? 0 : operand->batch_stride * get_type_size(operand->type),
        is_pointer_array};
}

/* With a negative increment, element 0 of a vector has the highest address. */
static void set_vector_start(struct matrix_argument *vector, struct batch_addressing *addressing,
                             int64_t stride, int64_t length)
{
    const int64_t offset = stride < 0 ? (1 - length) * stride : 0;
    if (addressing->is_pointer_array)
        addressing->stride = offset;
    else
        vector->first += offset;
}

static void set_gemv_operands(const struct call *call, struct gemm_batched_argument *batch)
{
    struct gemm_argument *gemm = &batch->gemm;
    const bool is_transposed = call->parameters[PARAMETER_TRANSA] != CUBLAS_OP_N;
    gemm->m = call->parameters[is_transposed ? PARAMETER_N : PARAMETER_M];
    gemm->k = call->parameters[is_transposed ? PARAMETER_M : PARAMETER_N];
    gemm->n = 1;
    gemm->b = make_matrix_argument(call, GEMV_X, CUBLAS_OP_N);
    gemm->c = make_matrix_argument(call, GEMV_Y, CUBLAS_OP_T);
    set_vector_start(&gemm->b, &batch->b, gemm->b.column_stride, gemm->k);
    set_vector_start(&gemm->c, &batch->c, gemm->c.row_stride, gemm->m);
}

struct gemm_batched_argument make_gemm_batched_argument(const struct call *call)
{
    _Static_assert(GEMV_A == GEMM_A && GEMV_X == GEMM_B && GEMV_Y == GEMM_C,
                   "gemv and gemm must have the same operand indices");
    const bool is_gemv = call->routine->level == 2;
    struct gemm_batched_argument batch = {.gemm = make_gemm_argument(call),
                                          .a = make_batch_addressing(call, GEMM_A),
                                          .b = make_batch_addressing(call, GEMM_B),
                                          .c = make_batch_addressing(call, GEMM_C),
                                          .batch_count = call->parameters[PARAMETER_BATCH],
                                          .has_narrow_scalars =
                                              get_type_size(call->operands[GEMM_ALPHA].type) == 2};
    batch.applies_alpha_to_x =
        call->parameters[PARAMETER_TRANSA] == CUBLAS_OP_N && (is_gemv || batch.gemm.m > 1);
    if (is_gemv)
        set_gemv_operands(call, &batch);
    else if (batch.gemm.m == 1)
        transpose_gemm_batched(&batch);
    return batch;
}

struct gemm_split_k_argument make_rank_k_argument(const struct call *call)
{
    const struct routine *routine = call->routine;
    const bool has_b = routine->output_operand == SYR2K_C;
    const int beta_index = has_b ? SYR2K_BETA : SYRK_BETA;
    const bool is_transposed = call->parameters[PARAMETER_TRANSA] != CUBLAS_OP_N;
    struct gemm_split_k_argument split = {
        .gemm = {.a = make_matrix_argument(call, RANK_K_A, is_transposed),
                 .b = make_matrix_argument(call, has_b ? RANK_K_B : RANK_K_A, is_transposed),
                 .c = make_matrix_argument(call, routine->output_operand, CUBLAS_OP_N),
                 .m = call->parameters[PARAMETER_N],
                 .n = call->parameters[PARAMETER_N],
                 .k = call->parameters[PARAMETER_K],
                 .alpha = make_scalar_argument(call, RANK_K_ALPHA),
                 .beta = make_scalar_argument(call, beta_index)},
        .writes_triangle = true,
        .is_b_same_as_a = !has_b,
        .is_rank2k = get_product_count(routine) == 2,
        .is_hermitian = routine->symmetry == SYMMETRY_HERMITIAN,
        .has_real_alpha = call->operands[RANK_K_ALPHA].type != call_get_type(call),
        .has_real_beta = call->operands[beta_index].type != call_get_type(call),
        .has_beta = true,
        .skips_unit_beta = routine->id == ROUTINE_her2k && !is_transposed};
    (is_transposed ? &split.gemm.a : &split.gemm.b)->conjugated = split.is_hermitian;
    if (call->parameters[PARAMETER_UPLO] == CUBLAS_FILL_MODE_UPPER)
        transpose_gemm(&split.gemm);
    return split;
}

static enum structure get_structure(const struct call *call)
{
    if (call->routine->id != ROUTINE_trmm)
        return call->routine->id == ROUTINE_hemm ? STRUCTURE_HERMITIAN : STRUCTURE_SYMMETRIC;
    return call->parameters[PARAMETER_DIAG] == CUBLAS_DIAG_UNIT ? STRUCTURE_UNIT_TRIANGULAR
                                                                : STRUCTURE_TRIANGULAR;
}

struct gemm_split_k_argument make_symm_trmm_argument(const struct call *call)
{
    const struct routine *routine = call->routine;
    struct gemm_split_k_argument split = {
        .gemm = {.a = make_matrix_argument(call, SYMM_TRMM_A, call->parameters[PARAMETER_TRANSA]),
                 .b = make_matrix_argument(call, SYMM_TRMM_B, CUBLAS_OP_T),
                 .c = make_matrix_argument(call, routine->output_operand, CUBLAS_OP_N),
                 .m = call->parameters[PARAMETER_M],
                 .n = call->parameters[PARAMETER_N],
                 .k = routine->get_k(call),
                 .alpha = make_scalar_argument(call, SYMM_TRMM_ALPHA)},
        .stores_lower = is_effectively_lower(call),
        .structure = get_structure(call),
        .has_beta = routine->id != ROUTINE_trmm};
    struct gemm_argument *gemm = &split.gemm;
    if (split.has_beta)
        gemm->beta = make_scalar_argument(call, SYMM_BETA);
    if (call->parameters[PARAMETER_SIDE] == CUBLAS_SIDE_RIGHT) {
        const struct matrix_argument transposed_a = transpose_matrix(gemm->a);
        gemm->a = transpose_matrix(gemm->b);
        gemm->b = transposed_a;
        transpose_gemm(gemm);
    }
    return split;
}
