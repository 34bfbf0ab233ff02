#include "pipeline/tile_tasks.h"

#include <math.h>

/* Tiles start on cache line boundaries within their columns. */
enum { TILE_SIZE_MULTIPLE = 32 };

/* beta directly precedes the output in every level-3 routine except trmm and trsm. */
static int get_beta_operand(const struct call *call) { return call->routine->output_operand - 1; }

static bool has_side(const struct routine *routine)
{
    return routine->family == FAMILY_SYMM_TRMM || routine->family == FAMILY_TRSM;
}

/* If two extents are small, the tile size along the third grows to keep about `elements`
 * elements. */
static void choose_tile_sizes(struct tiling *tiling, int64_t elements)
{
    const int64_t square_size = (int64_t)sqrt((double)elements), *extents = tiling->extents;
    for (int axis = 0; axis < TILING_AXIS_COUNT; ++axis) {
        const int64_t max_other_extent = max_i64(extents[(axis + 1) % TILING_AXIS_COUNT],
                                                 extents[(axis + 2) % TILING_AXIS_COUNT]);
        const int64_t count =
            ceil_div(extents[axis], elements / min_i64(max_other_extent, square_size));
        tiling->tile_sizes[axis] =
            min_i64(round_up(ceil_div(extents[axis], count), TILE_SIZE_MULTIPLE), extents[axis]);
        tiling->tile_counts[axis] = ceil_div(extents[axis], tiling->tile_sizes[axis]);
    }
}

void tiling_init(struct tiling *tiling, const struct call *call, int64_t elements)
{
    const int element_bytes = get_type_size(call_get_type(call));
    const int real_bytes = get_type_size(get_type_info(call_get_type(call))->real);
    const struct footprint output = call_get_footprint(call, call->routine->output_operand);
    const bool is_right = call->parameters[PARAMETER_SIDE] == CUBLAS_SIDE_RIGHT;
    *tiling = (struct tiling){.call = call,
                              .extents = {is_right ? output.columns : output.rows,
                                          is_right ? output.rows : output.columns,
                                          call->routine->get_k(call)}};
    choose_tile_sizes(tiling, elements);
    tiling->panel_tiles = tiling->tile_counts[AXIS_PANEL];
    /* The buffers are zeroed, so a real scalar is also a valid complex one. */
    for (int i = 0; i < 2; ++i)
        memcpy(tiling->alpha[i], call->operands[LEVEL3_ALPHA].data,
               call_get_scalar_bytes(call, LEVEL3_ALPHA));
    if (call->routine->symmetry == SYMMETRY_HERMITIAN)
        negate_last_real(tiling->alpha[1], element_bytes);
    if (!is_triangular(call->routine))
        memcpy(tiling->beta, call->operands[get_beta_operand(call)].data,
               call_get_scalar_bytes(call, get_beta_operand(call)));
    memcpy(tiling->minus_one, get_constant_one(call_get_type(call)), element_bytes);
    negate_last_real(tiling->minus_one, real_bytes);
}

int64_t tiling_get_max_tile_elements(const struct tiling *tiling)
{
    const int64_t *tile_sizes = tiling->tile_sizes;
    return max_i64(tile_sizes[0] * max_i64(tile_sizes[1], tile_sizes[2]),
                   tile_sizes[1] * tile_sizes[2]);
}

int64_t tiling_get_max_tile_count(const struct tiling *tiling)
{
    const struct routine *routine = tiling->call->routine;
    const int64_t line_count = tiling->tile_counts[AXIS_LINE],
                  tiles_per_line = tiling->tile_counts[AXIS_PANEL],
                  k_tile_count = tiling->tile_counts[AXIS_K];
    const int64_t triangle_tile_count = line_count * (line_count + 1) / 2;
    if (has_side(routine))
        return triangle_tile_count +
               line_count * tiles_per_line * (routine->id == ROUTINE_trsm ? 1 : 2);
    if (routine->family == FAMILY_RANK_K)
        return triangle_tile_count +
               line_count * k_tile_count * (call_is_scalar(tiling->call, LEVEL3_B) ? 1 : 2);
    return (line_count + tiles_per_line) * k_tile_count + line_count * tiles_per_line;
}

double tiling_get_max_task_count(const struct tiling *tiling)
{
    return (double)tiling->tile_counts[0] * (double)tiling->tile_counts[1] *
           (double)tiling->tile_counts[2] * get_product_count(tiling->call->routine);
}

struct span {
    int64_t first, count;
};

static struct span get_tile_span(const struct tiling *tiling, enum tiling_axis axis,
                                 int64_t tile_index)
{
    const int64_t first = tile_index * tiling->tile_sizes[axis];
    return (struct span){first, min_i64(tiling->tile_sizes[axis], tiling->extents[axis] - first)};
}

/* A submatrix of op(operand). */
struct block {
    int operand;
    struct span rows, columns;
    int64_t operation;
};

static void set_operand_block(struct call *tile_call, int index, const struct call *full_call,
                              struct block block)
{
    struct operand *operand = &tile_call->operands[index];
    const struct span rows = block.operation ? block.columns : block.rows,
                      columns = block.operation ? block.rows : block.columns;
    *operand = full_call->operands[block.operand];
    operand->data = (char *)operand->data + (rows.first + columns.first * operand->ld_or_inc) *
                                                get_type_size(operand->type);
    operand->access = call_get_spec(tile_call, index)->access;
}

static void set_scalar(struct call *tile_call, int index, const void *value)
{
    tile_call->operands[index].data = (void *)value;
    tile_call->operands[index].location = (struct location){MEMORY_HOST, 0};
}

static void set_output(struct call *tile_call, const struct call *full_call, struct block block,
                       const void *beta)
{
    const int output_index = tile_call->routine->output_operand;
    set_operand_block(tile_call, output_index, full_call, block);
    if (!beta)
        return;
    set_scalar(tile_call, get_beta_operand(tile_call), beta);
    if (type_value_is_zero(tile_call->operands[get_beta_operand(tile_call)].type, beta))
        tile_call->operands[output_index].access = OPERAND_WRITTEN;
}

/* A tile of a gemm call keeps that call's entry point, and so its compute type. */
static void make_gemm(struct call *tile_call, const struct call *full_call, const void *alpha,
                      struct block a, struct block b, const void *beta, struct block c)
{
    if (full_call->routine->family == FAMILY_GEMM) {
        *tile_call = *full_call;
    } else {
        const struct routine *gemm = &routines[ROUTINE_gemm];
        call_init(tile_call, &full_call->context, gemm,
                  find_type_combination(gemm, call_get_type(full_call)));
        tile_call->queue = full_call->queue;
    }
    tile_call->parameters[PARAMETER_M] = c.rows.count;
    tile_call->parameters[PARAMETER_N] = c.columns.count;
    tile_call->parameters[PARAMETER_K] = a.columns.count;
    tile_call->parameters[PARAMETER_TRANSA] = a.operation;
    tile_call->parameters[PARAMETER_TRANSB] = b.operation;
    set_scalar(tile_call, LEVEL3_ALPHA, alpha);
    set_operand_block(tile_call, LEVEL3_A, full_call, a);
    set_operand_block(tile_call, LEVEL3_B, full_call, b);
    set_output(tile_call, full_call, c, beta);
}

/* The tile of C that a task writes, and the task's index among the tasks that write that tile. */
struct task_position {
    int64_t line, index_in_line, k_index;
    struct block c;
    const void *one, *beta;
};

static void make_gemm_task(const struct tiling *tiling, const struct task_position *position,
                           struct call *tile_call)
{
    const struct call *full_call = tiling->call;
    const struct span k_span = get_tile_span(tiling, AXIS_K, position->k_index);
    make_gemm(
        tile_call, full_call, tiling->alpha[0],
        (struct block){LEVEL3_A, position->c.rows, k_span, full_call->parameters[PARAMETER_TRANSA]},
        (struct block){LEVEL3_B, k_span, position->c.columns,
                       full_call->parameters[PARAMETER_TRANSB]},
        position->beta, position->c);
}

static void make_rank_k_task(const struct tiling *tiling, const struct task_position *position,
                             struct call *tile_call)
{
    const struct call *full_call = tiling->call;
    const int second_input = call_is_scalar(full_call, LEVEL3_B) ? LEVEL3_A : LEVEL3_B;
    const int64_t k_tile_count = tiling->tile_counts[AXIS_K],
                  is_second_term = position->k_index / k_tile_count;
    const int64_t transpose_operation = get_transpose_operation(full_call->routine);
    const int64_t operation =
        full_call->parameters[PARAMETER_TRANSA] ? transpose_operation : CUBLAS_OP_N;
    const struct span k_span = get_tile_span(tiling, AXIS_K, position->k_index % k_tile_count);
    if (position->line != position->index_in_line) {
        make_gemm(tile_call, full_call, tiling->alpha[is_second_term],
                  (struct block){is_second_term ? second_input : LEVEL3_A, position->c.rows, k_span,
                                 operation},
                  (struct block){is_second_term ? LEVEL3_A : second_input, k_span,
                                 position->c.columns, transpose_operation - operation},
                  position->beta, position->c);
        return;
    }
    *tile_call = *full_call;
    tile_call->parameters[PARAMETER_N] = position->c.rows.count;
    tile_call->parameters[PARAMETER_K] = k_span.count;
    for (int input = LEVEL3_A; input <= second_input; ++input)
        set_operand_block(tile_call, input, full_call,
                          (struct block){input, position->c.rows, k_span, operation});
    set_output(tile_call, full_call, position->c, position->beta);
}

/* Returns the index along AXIS_K of the tile of A that a task reads. trmm starts on the diagonal,
 * and trsm ends there. */
static int64_t get_k_tile_index(const struct tiling *tiling, const struct task_position *position)
{
    const bool is_lower = is_effectively_lower(tiling->call);
    if (tiling->call->routine->id == ROUTINE_trmm)
        return is_lower ? position->line - position->k_index : position->line + position->k_index;
    return tiling->call->routine->id == ROUTINE_trsm && !is_lower
               ? tiling->tile_counts[AXIS_K] - 1 - position->k_index
               : position->k_index;
}

static void make_symm_trmm_trsm_task(const struct tiling *tiling,
                                     const struct task_position *position, struct call *tile_call)
{
    const struct call *full_call = tiling->call;
    const struct routine *routine = full_call->routine;
    const bool is_right = full_call->parameters[PARAMETER_SIDE] == CUBLAS_SIDE_RIGHT,
               is_trsm = routine->id == ROUTINE_trsm;
    const int64_t tile = get_k_tile_index(tiling, position);
    const struct span k_span = get_tile_span(tiling, AXIS_K, tile);
    struct block a = {LEVEL3_A, is_right ? k_span : position->c.rows,
                      is_right ? position->c.columns : k_span,
                      full_call->parameters[PARAMETER_TRANSA]};
    const struct block b = {LEVEL3_B, is_right ? position->c.rows : k_span,
                            is_right ? k_span : position->c.columns, CUBLAS_OP_N};
    /* trsm scales each tile by alpha once, in its first task. */
    const void *scale = position->k_index == 0 ? tiling->alpha[0] : position->one;
    if (tile == position->line) {
        *tile_call = *full_call;
        tile_call->parameters[PARAMETER_M] = position->c.rows.count;
        tile_call->parameters[PARAMETER_N] = position->c.columns.count;
        set_scalar(tile_call, LEVEL3_ALPHA, is_trsm ? scale : tiling->alpha[0]);
        set_operand_block(tile_call, LEVEL3_A, full_call, a);
        set_operand_block(tile_call, LEVEL3_B, full_call, b);
        set_output(tile_call, full_call, position->c,
                   is_triangular(routine) ? NULL : position->beta);
        return;
    }
    if (!is_triangular(routine) &&
        (a.rows.first > a.columns.first) !=
            (full_call->parameters[PARAMETER_UPLO] == CUBLAS_FILL_MODE_LOWER))
        a.operation = routine->id == ROUTINE_hemm ? CUBLAS_OP_C : CUBLAS_OP_T;
    make_gemm(tile_call, full_call, is_trsm ? tiling->minus_one : tiling->alpha[0],
              is_right ? b : a, is_right ? a : b, is_trsm ? scale : position->beta, position->c);
}

static int64_t count_tile_tasks(const struct tiling *tiling, int64_t line, int64_t index_in_line)
{
    const struct call *call = tiling->call;
    const int64_t k_tile_count = tiling->tile_counts[AXIS_K];
    if (is_triangular(call->routine))
        return is_effectively_lower(call) ? line + 1 : k_tile_count - line;
    if (call->routine->family != FAMILY_RANK_K || line == index_in_line)
        return k_tile_count;
    return (line > index_in_line) == (call->parameters[PARAMETER_UPLO] == CUBLAS_FILL_MODE_LOWER)
               ? k_tile_count * get_product_count(call->routine)
               : 0;
}

/* trsm starts with the line that reads the fewest tiles. trmm may run in place, so it uses the
 * opposite order: no later task then reads a written line. */
static bool is_line_order_reversed(const struct tiling *tiling)
{
    const struct call *call = tiling->call;
    if (call->routine->family == FAMILY_RANK_K)
        return call->parameters[PARAMETER_UPLO] == CUBLAS_FILL_MODE_UPPER;
    return is_triangular(call->routine) &&
           is_effectively_lower(call) == (call->routine->id == ROUTINE_trmm);
}

static void advance_to_next_tile(const struct tiling *tiling, struct task_cursor *cursor)
{
    cursor->k_index = 0;
    if (++cursor->panel_offset < tiling->panel_tiles &&
        cursor->panel_start + cursor->panel_offset < tiling->tile_counts[AXIS_PANEL])
        return;
    cursor->panel_offset = 0;
    if (++cursor->line < tiling->tile_counts[AXIS_LINE])
        return;
    cursor->line = 0;
    cursor->panel_start += tiling->panel_tiles;
}

bool get_next_task(const struct tiling *tiling, struct task_cursor *cursor, struct tile_task *task)
{
    const struct call *call = tiling->call;
    for (; cursor->panel_start < tiling->tile_counts[AXIS_PANEL];
         advance_to_next_tile(tiling, cursor)) {
        struct task_position position = {
            .line = is_line_order_reversed(tiling)
                        ? tiling->tile_counts[AXIS_LINE] - 1 - cursor->line
                        : cursor->line,
            .index_in_line = cursor->panel_start + cursor->panel_offset,
            .k_index = cursor->k_index,
            .one = get_constant_one(call_get_type(call))};
        const int64_t task_count = count_tile_tasks(tiling, position.line, position.index_in_line);
        if (position.k_index >= task_count)
            continue;
        const struct span line_span = get_tile_span(tiling, AXIS_LINE, position.line),
                          panel_span = get_tile_span(tiling, AXIS_PANEL, position.index_in_line);
        const bool is_right = call->parameters[PARAMETER_SIDE] == CUBLAS_SIDE_RIGHT;
        position.c =
            (struct block){call->routine->output_operand, is_right ? panel_span : line_span,
                           is_right ? line_span : panel_span, CUBLAS_OP_N};
        position.beta = position.k_index == 0 ? tiling->beta : position.one;
        (has_side(call->routine)                  ? make_symm_trmm_trsm_task
         : call->routine->family == FAMILY_RANK_K ? make_rank_k_task
                                                  : make_gemm_task)(tiling, &position, &task->call);
        task->is_last_for_tile = ++cursor->k_index == task_count;
        return true;
    }
    return false;
}

cublasStatus_t run_remaining_tasks(const struct tiling *tiling, int64_t completed_tiles,
                                   cublasStatus_t (*run_task)(struct call *))
{
    struct tile_task task;
    for (struct task_cursor cursor = {0}; get_next_task(tiling, &cursor, &task);
         completed_tiles -= task.is_last_for_tile)
        if (completed_tiles <= 0)
            TRY(run_task(&task.call));
    return CUBLAS_STATUS_SUCCESS;
}
