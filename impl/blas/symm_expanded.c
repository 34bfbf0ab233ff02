/* Runs a large symm as a gemm, on panels of A that are expanded to general matrices. */
#include "blas/gemm_arguments.h"
#include "blas/kernel_cache.h"
#include "blas/subcall.h"
#include "gemm_tile_arguments.h"
#include "launch/launch_kernel.h"
#include "memory/workspace.h"
#include "selection_rules.h"
#include "staging/scalars.h"

enum { PANEL_MULTIPLE = 128, MAX_ORDER = 1 << 16 };

/* A panel has whole rows of A for side = left and whole columns for side = right, so each element
 * of C is computed by one gemm. */
static cublasStatus_t multiply_panel(const struct subcall_context *context, CUkernel kernel,
                                     char *memory, int64_t start, int64_t length)
{
    const struct call *call = context->parent;
    const int64_t *parameters = call->parameters;
    const bool is_left = parameters[PARAMETER_SIDE] == CUBLAS_SIDE_LEFT;
    const int64_t order = call->routine->get_k(call), size = get_type_size(call_get_type(call));
    const int64_t rows = is_left ? length : order, columns = is_left ? order : length;
    const int64_t row = is_left ? start : 0, column = is_left ? 0 : start;
    const bool is_upper = parameters[PARAMETER_UPLO] == CUBLAS_FILL_MODE_UPPER;
    struct operand panel = call->operands[SYMM_A];
    panel.data = memory;
    panel.ld_or_inc = round_up(rows, CACHE_LINE_BYTES / size);
    struct expand_symmetric_argument expansion = {
        .source = make_matrix_argument(call, SYMM_A, is_upper),
        .destination = {memory, size, panel.ld_or_inc * size, false},
        .first_row = (int)row,
        .first_column = (int)column,
        .row_count = (int)rows,
        .column_count = (int)columns};
    const struct launch_config config = {.blocks = ceil_div(rows, EXPAND_TILE_SIZE) *
                                                   ceil_div(columns, EXPAND_TILE_SIZE),
                                         .threads = EXPAND_THREADS};
    TRY(launch_kernel(&call->queue, kernel, config, (void *[]){&expansion}));
    const struct gemm_subcall gemm = {
        .m = is_left ? length : parameters[PARAMETER_M],
        .n = is_left ? parameters[PARAMETER_N] : length,
        .k = order,
        .alpha = call->operands[SYMM_ALPHA],
        .a = is_left ? panel : call->operands[SYMM_B],
        .b = is_left ? call->operands[SYMM_B] : panel,
        .beta = call->operands[SYMM_BETA],
        .c = get_submatrix(call->operands[SYMM_C], false, row, column)};
    return run_gemm_subcall(context, &gemm);
}

static cublasStatus_t multiply_panels(struct call *call)
{
    const int64_t order = call->routine->get_k(call);
    const int64_t line_bytes =
        round_up(order * get_type_size(call_get_type(call)), CACHE_LINE_BYTES);
    const int64_t panel_length = choose_panel_length(order, line_bytes, PANEL_MULTIPLE);
    CUkernel kernel;
    TRY(get_matrix_kernel(call, &symm_expanded_spec, 0, &kernel));
    SCOPED_SUBCALL_CONTEXT(context);
    TRY(subcall_context_open(&context, call, is_device_scalar(&call->operands[SYMM_ALPHA])));
    SCOPED_WORKSPACE(workspace);
    TRY(workspace_acquire(&call->queue, panel_length * line_bytes, 0, &workspace));
    for (int64_t start = 0; start < order; start += panel_length) {
        const cublasStatus_t status = multiply_panel(&context, kernel, workspace.memory, start,
                                                     min_i64(panel_length, order - start));
        TRY(start == 0 ? status : forbid_fallback(status));
    }
    return CUBLAS_STATUS_SUCCESS;
}

static const char *check_symm_expanded(const struct call *call)
{
    const char *reason = check_capacity(call->routine->get_k(call), MAX_ORDER);
    return reason ? reason : check_has_product(call);
}

static cublasStatus_t launch_symm_expanded(const struct call *call)
{
    struct call copy = *call;
    return run_with_scalars(&copy, true, multiply_panels);
}

const struct kernel_spec symm_expanded_spec = {.source = "level3/expand_symmetric.cuh",
                                               .tile_table = &symm_expanded_tiles,
                                               .get_unsupported_reason = check_symm_expanded,
                                               .launch = launch_symm_expanded};
