/* Launches the kernel for rank-1 and rank-2 updates. */
#include "blas/kernel_cache.h"
#include "blas/matrix_storage.h"
#include "launch/launch_kernel.h"
#include "selection_rules.h"

static cublasStatus_t launch_ger_syr(const struct call *call)
{
    const struct routine *routine = call->routine;
    const bool has_y = routine->output_operand == GER_A;
    const bool is_triangular = routine->symmetry != SYMMETRY_NONE;
    struct ger_syr_argument update = {
        .a = make_matrix_storage(call, routine->output_operand),
        .alpha = make_scalar_argument(call, GER_SYR_ALPHA),
        .is_triangular = is_triangular,
        .conjugated = routine->symmetry == SYMMETRY_HERMITIAN || routine->id == ROUTINE_gerc,
        .is_rank2 = is_triangular && has_y,
        .has_real_alpha = call->operands[GER_SYR_ALPHA].type != call_get_type(call)};
    update.x = make_vector_argument(call, GER_SYR_X, update.a.rows);
    update.y = make_vector_argument(call, has_y ? GER_SYR_Y : GER_SYR_X, update.a.columns);
    const int64_t block_rows = WARP_SIZE * GER_BYTES_PER_LANE / get_element_bytes(call);
    const int64_t alignment_rows = CACHE_LINE_BYTES / get_element_bytes(call) - 1;
    const int64_t group_count = ceil_div(update.a.columns, LEVEL2_WARPS);
    update.blocks_per_group =
        is_triangular
            ? ceil_div((group_count + 1) * LEVEL2_WARPS + 2 * alignment_rows, block_rows) + 1
            : ceil_div(update.a.rows + alignment_rows, block_rows);
    CUkernel kernel;
    TRY(get_matrix_kernel(call, &ger_syr_spec, 0, &kernel));
    const struct launch_config config = {
        update.blocks_per_group * (is_triangular ? ceil_div(group_count, 2) : group_count),
        LEVEL2_THREADS, 0};
    return launch_kernel(&call->queue, kernel, config, (void *[]){&update});
}

const struct kernel_spec ger_syr_spec = {
    .source = "level2/ger_syr.cuh", .tile_table = &ger_syr_tiles, .launch = launch_ger_syr};
