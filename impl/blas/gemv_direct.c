/* Launches the matrix-vector kernel that computes each output in one thread or one warp. */
#include "blas/gemv_arguments.h"
#include "blas/kernel_cache.h"
#include "blas/level1.h"
#include "launch/launch_kernel.h"
#include "memory/workspace.h"
#include "selection_rules.h"

/* One thread per output is faster for few terms, and for more terms if many outputs fill the GPU.
 * In column sums, adjacent threads share no sector, so each term counts twice. */
static bool uses_thread_per_output(const struct gemv_argument *gemv, int64_t active_outputs)
{
    enum { MIN_TERM_LIMIT = 32, OUTPUTS_PER_TERM = 64 };
    const int64_t term_count =
        min_i64(gemv->input_count, gemv->a.lower_bandwidth + gemv->a.upper_bandwidth + 1);
    return is_general_matrix(gemv) &&
           (gemv->sums_rows ? term_count : 2 * term_count) <=
               max_i64(MIN_TERM_LIMIT, active_outputs / OUTPUTS_PER_TERM);
}

static cublasStatus_t launch_gemv_direct(const struct call *call)
{
    const struct queue *queue = &call->queue;
    struct gemv_argument gemv = make_gemv_argument(call);
    CUkernel kernel;
    TRY(get_matrix_kernel(call, &gemv_direct_spec, 0, &kernel));
    SCOPED_WORKSPACE(x_copy);
    if (gemv.in_place) {
        TRY(workspace_acquire(queue, gemv.input_count * get_element_bytes(call), 0, &x_copy));
        gemv.x = (struct vector_argument){x_copy.memory, 1};
        TRY(copy_vector(queue, call_get_type(call), gemv.input_count, gemv.y, gemv.x));
    }
    const int64_t active_outputs = count_active_outputs(&gemv);
    int64_t warp_per_output_blocks =
        uses_thread_per_output(&gemv, active_outputs) ? 0 : ceil_div(active_outputs, LEVEL2_WARPS);
    const int64_t remaining_outputs =
        max_i64(gemv.output_count - warp_per_output_blocks * LEVEL2_WARPS, 0);
    const struct launch_config config = {
        warp_per_output_blocks + ceil_div(remaining_outputs, LEVEL2_THREADS), LEVEL2_THREADS, 0};
    return launch_kernel(queue, kernel, config, (void *[]){&gemv, &warp_per_output_blocks});
}

const struct kernel_spec gemv_direct_spec = {.source = "level2/gemv_direct.cuh",
                                             .tile_table = &gemv_direct_tiles,
                                             .launch = launch_gemv_direct};
