/* Launches the kernel for small triangular systems: trsm, and batched trsm, getrs and getri. */
#include "blas/kernel_cache.h"
#include "blas/shared_batch.h"
#include "selection_rules.h"

/* A block's shared memory exceeds TARGET_BLOCK_BYTES only if that keeps more threads active. */
enum { TARGET_BLOCK_BYTES = 16 << 10, MAX_BLOCK_BYTES = 44 << 10 };
enum { TARGET_BLOCKS_PER_SM = 8, BYTES_PER_COPY_THREAD = 256 };

/* With nrhs < LARGE_NRHS, several lanes cooperate on each right-hand side if n > MAX_THREAD_ORDER.
 * If the batch has too few right-hand sides to fill the GPU, the limit is
 * MAX_UNDERFILLED_THREAD_ORDER, for any nrhs. */
enum { LARGE_NRHS = 8, MAX_THREAD_ORDER = 12, MAX_UNDERFILLED_THREAD_ORDER = 8 };

/* `max_entries` distributes a small batch over all SMs before any block is filled. */
static int choose_entries_per_block(int64_t entry_bytes, int64_t entry_threads, int64_t max_entries)
{
    const int64_t full_block_entries =
        min_i64(MAX_SHARED_BATCH_THREADS / entry_threads, MAX_BLOCK_BYTES / entry_bytes);
    const int64_t entry_count =
        min_i64(max_i64(TARGET_BLOCK_BYTES / entry_bytes, full_block_entries), max_entries);
    const int64_t threads = entry_count * entry_threads;
    return (int)max_i64(threads > MAX_SHARED_BATCH_THREADS
                            ? threads / WARP_SIZE * WARP_SIZE / entry_threads
                            : entry_count,
                        1);
}

/* A stride of an odd number of vectors (A) or elements (B) avoids bank conflicts. */
static struct shared_layout make_a_layout(int n, int tile_rows, int size, bool is_transposed)
{
    const int64_t pitch = TRIANGLE_PITCH(tile_rows, size), vector_width = VECTOR_BYTES / size;
    return (struct shared_layout){n, n, is_transposed ? pitch : 1, is_transposed ? 1 : pitch,
                                  (pitch * n / vector_width | 1) * vector_width};
}

static struct shared_layout make_b_layout(int n, int64_t block_nrhs, bool is_right_side)
{
    const int64_t pitch = n | 1;
    return is_right_side ? (struct shared_layout){block_nrhs, n, pitch, 1, block_nrhs * pitch}
                         : (struct shared_layout){n, block_nrhs, 1, pitch, block_nrhs * pitch};
}

/* `b_index` is the operand that receives the solution. */
static cublasStatus_t launch_systems(const struct call *call, struct trsm_batched_argument *solve,
                                     int b_index, bool is_transposed)
{
    const int type = call_get_type(call), size = get_type_size(type), n = solve->n;
    const struct footprint b_shape = call_get_footprint(call, b_index);
    const int64_t nrhs = solve->is_right_side ? b_shape.rows : b_shape.columns;
    const int64_t target_blocks = (int64_t)TARGET_BLOCKS_PER_SM * call->queue.gpu->sm_count;
    const int64_t max_block_nrhs =
        min_i64(TARGET_BLOCK_BYTES / size / (n | 1), nrhs * solve->batch_count / target_blocks);
    const int64_t block_nrhs = min_i64(nrhs, max_i64(max_block_nrhs / WARP_SIZE, 1) * WARP_SIZE);
    const bool is_underfilled = nrhs * solve->batch_count < target_blocks * LARGE_NRHS;
    const bool has_few_rhs = nrhs < LARGE_NRHS || is_underfilled;
    const struct kernel_spec *spec =
        has_few_rhs && n > (is_underfilled ? MAX_UNDERFILLED_THREAD_ORDER : MAX_THREAD_ORDER)
            ? &trsm_batched_cooperative_spec
            : &trsm_batched_spec;
    const int tile_index = find_covering_tile(spec, type, n, n);
    const struct tile tile = get_tile(spec, tile_index, type);
    const struct shared_layout a_layout = make_a_layout(n, tile.rows, size, is_transposed);
    const struct shared_layout b_layout = make_b_layout(n, block_nrhs, solve->is_right_side);
    const int64_t pivot_bytes = n * (int64_t)sizeof(int);
    const int64_t entry_bytes = (a_layout.entry_stride + b_layout.entry_stride) * size +
                                pivot_bytes + 2 * (int64_t)sizeof(void *);
    const int64_t entry_threads = block_nrhs * tile.group_size;
    const int64_t entry_count = solve->entries_per_block = choose_entries_per_block(
        entry_bytes, entry_threads, ceil_div(solve->batch_count, target_blocks));
    const int64_t copy_threads = has_few_rhs
                                     ? max_i64(entry_count * entry_bytes / BYTES_PER_COPY_THREAD,
                                               n * (n + (is_underfilled ? block_nrhs : 0)) / 4)
                                     : 0;
    const int64_t threads = round_up(max_i64(entry_count * entry_threads, copy_threads), WARP_SIZE);
    struct launch_config config = {.blocks = ceil_div(solve->batch_count, entry_count) *
                                             ceil_div(nrhs, block_nrhs),
                                   .threads = (int)min_i64(threads, MAX_SHARED_BATCH_THREADS)};
    solve->a = make_shared_batch(call, call->routine->primary_operand, a_layout,
                                 solve->entries_per_block, &config);
    solve->b = make_shared_batch(call, b_index, b_layout, solve->entries_per_block, &config);
    solve->a.matrices_offset = allocate_shared(&config, entry_count * solve->a.entry_bytes);
    solve->b.matrices_offset = allocate_shared(&config, entry_count * solve->b.entry_bytes);
    solve->pivots_offset = allocate_shared(&config, entry_count * pivot_bytes);
    solve->rhs_per_block = make_small_divisor(block_nrhs);
    solve->slice_count = (int)ceil_div(nrhs, block_nrhs);
    solve->last_slice_nrhs = (int)(nrhs - (solve->slice_count - 1) * block_nrhs);
    solve->slice_stride = block_nrhs * (solve->is_right_side ? size : solve->b.column_stride);
    CUkernel kernel;
    TRY(get_matrix_kernel(call, spec, tile_index, &kernel));
    return launch_kernel(&call->queue, kernel, config, (void *[]){solve});
}

static cublasStatus_t launch_triangular_solve(const struct call *call)
{
    const int64_t transpose = call->parameters[PARAMETER_TRANSA];
    const bool is_lower = is_effectively_lower(call);
    const bool is_unit = call->parameters[PARAMETER_DIAG] == CUBLAS_DIAG_UNIT;
    struct trsm_batched_argument solve = {.alpha = make_scalar_argument(call, TRSM_ALPHA),
                                          .batch_count = call_get_array_count(call, TRSM_B),
                                          .n = (int)call->routine->get_k(call),
                                          .solves_forward = is_lower,
                                          .solves_backward = !is_lower,
                                          .is_forward_unit = is_unit,
                                          .is_backward_unit = is_unit,
                                          .is_right_side =
                                              call->parameters[PARAMETER_SIDE] == CUBLAS_SIDE_RIGHT,
                                          .conjugated = transpose == CUBLAS_OP_C};
    return launch_systems(call, &solve, TRSM_B, (transpose != CUBLAS_OP_N) != solve.is_right_side);
}

static cublasStatus_t launch_lu_solve(const struct call *call)
{
    const cudaDataType_t type = call_get_type(call);
    const bool is_getri = call->routine->id == ROUTINE_getri_batched;
    const bool is_transposed = call->parameters[PARAMETER_TRANSA] != CUBLAS_OP_N;
    struct trsm_batched_argument solve = {
        .batch_count = call->parameters[PARAMETER_BATCH],
        .n = (int)call->parameters[PARAMETER_N],
        .pivots = call->operands[GETRS_PIVOTS].data,
        .infos = is_getri ? call->operands[GETRI_BATCHED_INFOS].data : NULL,
        .solves_forward = true,
        .solves_backward = true,
        .is_forward_unit = !is_transposed,
        .is_backward_unit = is_transposed,
        .conjugated = call->parameters[PARAMETER_TRANSA] == CUBLAS_OP_C,
        .inverts = is_getri,
        .swaps_rows_last = is_transposed};
    memcpy(solve.alpha.value, get_constant_one(type), get_type_size(type));
    _Static_assert(GETRI_BATCHED_C == GETRS_B, "getri's C must have the index of getrs's B");
    TRY(launch_systems(call, &solve, GETRS_B, is_transposed));
    if (!is_getri)
        *(int *)call->parameters[PARAMETER_INFO] = 0;
    return CUBLAS_STATUS_SUCCESS;
}

static const char *check_trsm_batched(const struct call *call)
{
    return call->routine->family == FAMILY_TRSM
               ? check_capacity(call->routine->get_k(call), MAX_SHARED_BATCH_ORDER)
               : check_lu_routine(call);
}

static cublasStatus_t launch_trsm_batched(const struct call *call)
{
    return call->routine->family == FAMILY_TRSM ? launch_triangular_solve(call)
                                                : launch_lu_solve(call);
}

const struct kernel_spec trsm_batched_spec = {.source = "batched/trsm_batched.cuh",
                                              .tile_table = &trsm_batched_tiles,
                                              .get_unsupported_reason = check_trsm_batched,
                                              .launch = launch_trsm_batched};

/* No rule names this variant: launch_systems selects it, since the choice depends on sm_count. */
const struct kernel_spec trsm_batched_cooperative_spec = {
    .source = "batched/trsm_batched.cuh", .tile_table = &trsm_batched_cooperative_tiles};
