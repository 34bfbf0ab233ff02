#include "blas/trsm.h"

#include "blas/gemm_arguments.h"
#include "blas/kernel_cache.h"
#include "blas/triangular_blocks.h"
#include "launch/launch_kernel.h"
#include "selection_rules.h"

enum { MAX_ORDER = 4096, MAX_PANELS_PER_LAUNCH = SCRATCH_COUNTERS - 1 };

/* Narrow panels give more thread blocks, so a wide panel is used only if B has at least
 * MIN_WIDE_PANELS panels of that width. */
enum { MIN_WIDE_PANELS = 72 };

/* Transposes and reverses the system as needed, so that it is lower triangular with side = left. */
static struct trsm_argument make_trsm_argument(const struct call *call, struct index_range range)
{
    const bool is_left = call->parameters[PARAMETER_SIDE] == CUBLAS_SIDE_LEFT;
    const struct matrix_argument a =
        make_matrix_argument(call, TRSM_A, call->parameters[PARAMETER_TRANSA]);
    struct trsm_argument trsm = {.a = is_left ? a : transpose_matrix(a),
                                 .b = make_matrix_argument(call, TRSM_B, !is_left),
                                 .alpha = make_scalar_argument(call, TRSM_ALPHA),
                                 .m = (int)(range.end - range.begin),
                                 .has_unit_diagonal =
                                     call->parameters[PARAMETER_DIAG] == CUBLAS_DIAG_UNIT};
    const bool is_lower = is_effectively_lower(call);
    const int64_t first = is_lower ? range.begin : range.end - 1;
    trsm.a.first += first * (trsm.a.row_stride + trsm.a.column_stride);
    trsm.b.first += first * trsm.b.row_stride;
    if (!is_lower) {
        trsm.a.row_stride *= -1;
        trsm.a.column_stride *= -1;
        trsm.b.row_stride *= -1;
    }
    return trsm;
}

static cublasStatus_t launch_panels(const struct call *call, CUkernel kernel, int panel_width,
                                    struct trsm_argument *trsm)
{
    const int size = get_type_size(call_get_type(call));
    trsm->panel_count = (int)ceil_div(trsm->n, panel_width);
    trsm->counter_stride = SCRATCH_COUNTERS / (trsm->panel_count + 1);
    const int shared_elements = TRSM_TILE_ROWS * TRIANGLE_PITCH(TRSM_TILE_ROWS, size) +
                                TRSM_WARPS * ACCUMULATOR_PITCH(TRSM_TILE_ROWS) * panel_width;
    const struct launch_config config = {ceil_div(trsm->m, TRSM_TILE_ROWS) * trsm->panel_count,
                                         TRSM_WARPS * WARP_SIZE, shared_elements * size};
    return launch_kernel(&call->queue, kernel, config, (void *[]){trsm});
}

static const char *check_trsm(const struct call *call)
{
    return check_capacity(call->routine->get_k(call), MAX_ORDER);
}

cublasStatus_t trsm_solver_open(struct trsm_solver *solver, const struct call *call,
                                int64_t workspace_bytes)
{
    const int type = call_get_type(call);
    const int tile_index =
        find_covering_tile(&trsm_spec, type, TRSM_TILE_ROWS, call_get_nrhs(call) / MIN_WIDE_PANELS);
    solver->call = call;
    solver->panel_width = get_tile(&trsm_spec, tile_index, type).columns;
    TRY(get_matrix_kernel(call, &trsm_spec, tile_index, &solver->kernel));
    return workspace_acquire(&call->queue, workspace_bytes, SCRATCH_COUNTERS, &solver->workspace);
}

void trsm_solver_close(const struct trsm_solver *solver) { workspace_release(&solver->workspace); }

cublasStatus_t trsm_solver_launch(struct trsm_solver *solver, struct index_range range,
                                  bool applies_alpha, bool is_last)
{
    struct workspace *workspace = &solver->workspace;
    const int64_t nrhs = call_get_nrhs(solver->call);
    const int64_t max_nrhs = (int64_t)MAX_PANELS_PER_LAUNCH * solver->panel_width;
    struct trsm_argument trsm = make_trsm_argument(solver->call, range);
    trsm.applies_alpha = applies_alpha;
    trsm.counters = workspace->counters;
    for (int64_t solved = 0; solved < nrhs; solved += trsm.n) {
        trsm.n = (int)min_i64(nrhs - solved, max_nrhs);
        if (is_last && solved + trsm.n == nrhs)
            trsm.release = workspace->release;
        const cublasStatus_t status =
            launch_panels(solver->call, solver->kernel, solver->panel_width, &trsm);
        TRY(solved == 0 ? status : forbid_fallback(status));
        trsm.b.first += trsm.n * trsm.b.column_stride;
    }
    workspace->is_released_by_kernel = is_last;
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t launch_trsm(const struct call *call)
{
    SCOPED_TRSM_SOLVER(solver);
    TRY(trsm_solver_open(&solver, call, 0));
    return trsm_solver_launch(&solver, (struct index_range){0, call->routine->get_k(call)}, true,
                              true);
}

const struct kernel_spec trsm_spec = {.source = "level3/trsm.cuh",
                                      .tile_table = &trsm_tiles,
                                      .uses_max_shared_memory = true,
                                      .get_unsupported_reason = check_trsm,
                                      .launch = launch_trsm};
