/* Launches the kernel for batched getrf, and its variant for matinv. */
#include "blas/kernel_cache.h"
#include "blas/shared_batch.h"
#include "selection_rules.h"

/* With more matrices per block, a thread reuses its index arithmetic more often. */
enum { TARGET_BLOCK_BYTES = 36 << 10 };

static cublasStatus_t launch_getrf_batched(const struct call *call)
{
    const bool is_matinv = call->routine->id == ROUTINE_matinv_batched;
    const struct kernel_spec *spec = is_matinv ? &matinv_batched_spec : &getrf_batched_spec;
    const int64_t n = call->parameters[PARAMETER_N];
    const int type = call_get_type(call), tile_index = find_covering_tile(spec, type, n, n);
    const int lanes = get_tile(spec, tile_index, type).group_size;
    /* An entry stride that is an odd multiple of `lanes` avoids bank conflicts within a warp. */
    const struct shared_layout layout = {n, n, 1, n, (ceil_div(n * n, lanes) | 1) * lanes};
    const int64_t warp_bytes = WARP_SIZE / lanes * layout.entry_stride * get_type_size(type);
    struct launch_config config = {
        .threads = (int)min_i64(max_i64(TARGET_BLOCK_BYTES / warp_bytes, 1) * WARP_SIZE,
                                MAX_SHARED_BATCH_THREADS)};
    const int entry_count = config.threads / lanes;
    struct getrf_batched_argument lu = {.batch_count = call->parameters[PARAMETER_BATCH],
                                        .n = (int)n,
                                        .pivots =
                                            is_matinv ? NULL : call->operands[GETRF_PIVOTS].data,
                                        .infos = call->operands[GETRF_INFOS].data};
    lu.uses_pivoting = is_matinv || lu.pivots;
    lu.a = make_shared_batch(call, GETRF_A, layout, entry_count, &config);
    lu.result =
        is_matinv ? make_shared_batch(call, MATINV_BATCHED_C, layout, entry_count, &config) : lu.a;
    lu.a.matrices_offset = lu.result.matrices_offset =
        allocate_shared(&config, (int64_t)entry_count * lu.a.entry_bytes);
    lu.pivots_offset = allocate_shared(&config, entry_count * n * (int64_t)sizeof(int));
    config.blocks = ceil_div(lu.batch_count, entry_count);
    CUkernel kernel;
    TRY(get_matrix_kernel(call, spec, tile_index, &kernel));
    return launch_kernel(&call->queue, kernel, config, (void *[]){&lu});
}

const struct kernel_spec getrf_batched_spec = {.source = "batched/getrf_batched.cuh",
                                               .defines = "#define IS_MATINV false\n",
                                               .tile_table = &getrf_batched_tiles,
                                               .get_unsupported_reason = check_lu_routine,
                                               .launch = launch_getrf_batched};

const struct kernel_spec matinv_batched_spec = {.source = "batched/getrf_batched.cuh",
                                                .defines = "#define IS_MATINV true\n",
                                                .tile_table = &matinv_batched_tiles,
                                                .get_unsupported_reason = check_lu_routine,
                                                .launch = launch_getrf_batched};
