#include "blas/gemv_arguments.h"

#include "launch/launch_kernel.h"

/* The kernels treat the main diagonal of a symmetric or triangular matrix separately. */
static void separate_diagonal(const struct call *call, struct gemv_argument *gemv)
{
    if (call->parameters[PARAMETER_UPLO] == CUBLAS_FILL_MODE_UPPER)
        gemv->a.lower_bandwidth = -1;
    else
        gemv->a.upper_bandwidth = -1;
    gemv->diagonal = call->parameters[PARAMETER_DIAG] == CUBLAS_DIAG_UNIT ? DIAGONAL_UNIT
                     : call->routine->symmetry == SYMMETRY_HERMITIAN      ? DIAGONAL_REAL
                                                                          : DIAGONAL_STORED;
}

struct gemv_argument make_gemv_argument(const struct call *call)
{
    const struct routine *routine = call->routine;
    const int64_t transpose = call->parameters[PARAMETER_TRANSA];
    const bool in_place = routine->output_operand == TRMV_X, sums_rows = transpose == CUBLAS_OP_N;
    struct gemv_argument gemv = {.a = make_matrix_storage(call, routine->primary_operand),
                                 .sums_rows = sums_rows,
                                 .sums_columns = !sums_rows || routine->symmetry != SYMMETRY_NONE,
                                 .conjugated = transpose == CUBLAS_OP_C ||
                                               routine->symmetry == SYMMETRY_HERMITIAN,
                                 .in_place = in_place,
                                 .applies_alpha_to_x = routine->id == ROUTINE_gemv && sums_rows};
    gemv.output_count = sums_rows ? gemv.a.rows : gemv.a.columns;
    gemv.input_count = sums_rows ? gemv.a.columns : gemv.a.rows;
    gemv.x = make_vector_argument(call, in_place ? TRMV_X : GEMV_X, gemv.input_count);
    gemv.y = make_vector_argument(call, routine->output_operand, gemv.output_count);
    if (!in_place) {
        gemv.alpha = make_scalar_argument(call, GEMV_ALPHA);
        gemv.beta = make_scalar_argument(call, GEMV_BETA);
    }
    if (in_place || routine->symmetry != SYMMETRY_NONE)
        separate_diagonal(call, &gemv);
    return gemv;
}

int64_t count_active_outputs(const struct gemv_argument *gemv)
{
    const int64_t bandwidth = gemv->sums_rows ? gemv->a.lower_bandwidth : gemv->a.upper_bandwidth;
    return is_general_matrix(gemv) ? min_i64(gemv->input_count + bandwidth, gemv->output_count)
                                   : gemv->output_count;
}
