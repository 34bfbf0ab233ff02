#include "pipeline/schedule.h"

/* The slots are elements of one array, so a slot that uthash fails to insert must not be freed. */
#define uthash_nonfatal_oom(slot) ((void)0)
#include "base/tables.h"

#include <stdlib.h>
#include <utlist.h>

struct tile_slot {
    struct tile_key {
        const char *host;
        struct footprint shape;
    } key;
    bool is_cached; /* the slot is in scheduler.cache */
    int64_t offset;
    struct dependencies last_use;
    struct tile_slot *prev, *next; /* least recently used first */
    UT_hash_handle hh;
};

struct scheduler {
    struct schedule *schedule;
    struct tile_slot *lru_list, *cache;
    struct tile_slot *output; /* the output tile's slot, until its last task */
    bool rereads_output, allocation_failed;
    int solution_operand; /* in trsm's gemm tasks, the operand with solved tiles */
};

static void add_copy(struct scheduler *scheduler, const struct call *tile_call, int index,
                     const struct tile_slot *slot, enum direction direction,
                     struct dependencies dependencies)
{
    struct schedule *schedule = scheduler->schedule;
    const struct operand *operand = &tile_call->operands[index];
    const struct footprint shape = call_get_footprint(tile_call, index);
    struct transfer transfer = {.shape = shape,
                                .element_bytes = get_type_size(operand->type),
                                .count = 1,
                                .host = operand->data,
                                .device_pitch = shape.rows};
    const bool is_direct =
        operand->location.memory_type == MEMORY_PINNED && footprint_is_rectangle(&shape);
    transfer_merge_columns(&transfer);
    const int64_t first_chunk = schedule->chunk_counts[direction],
                  tile_bytes = shape.rows * shape.columns * transfer.element_bytes;
    schedule->chunk_counts[direction] +=
        is_direct ? 1 : ceil_div(tile_bytes, schedule->tiling->chunk_bytes);
    schedule->copies[direction][schedule->copy_counts[direction]++] = (struct scheduled_copy){
        transfer,    is_direct, slot->offset, first_chunk, schedule->chunk_counts[direction],
        dependencies};
}

static struct tile_slot *find_or_assign_slot(struct scheduler *scheduler,
                                             const struct call *tile_call, int index,
                                             struct dependencies *dependencies)
{
    const struct operand *operand = &tile_call->operands[index];
    const struct tile_key key = {operand->data, call_get_footprint(tile_call, index)};
    /* An output tile differs from the host data at its address. Only trsm reads it again. */
    const bool is_cacheable = operand->access == OPERAND_READ || scheduler->rereads_output;
    struct tile_slot *slot = NULL;
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): bytes of a pointer */
    HASH_FIND(hh, scheduler->cache, &key, sizeof key, slot);
    if (slot && operand->access == OPERAND_READ)
        return slot;
    slot = scheduler->lru_list;
    if (slot->is_cached)
        HASH_DEL(scheduler->cache, slot);
    slot->key = key;
    if (is_cacheable)
        HASH_ADD(hh, scheduler->cache, key, sizeof key, slot);
    slot->is_cached = is_cacheable && slot->hh.tbl;
    scheduler->allocation_failed |= is_cacheable && !slot->is_cached;
    struct dependencies reuse_after = slot->last_use;
    /* An evicted tile of the solution is uploaded again, after its download has completed. */
    if (scheduler->rereads_output && index == scheduler->solution_operand &&
        tile_call->routine->id == ROUTINE_gemm)
        reuse_after.chunks[TO_HOST] = scheduler->schedule->chunk_counts[TO_HOST];
    if (operand->access & OPERAND_READ)
        add_copy(scheduler, tile_call, index, slot, TO_DEVICE, reuse_after);
    dependencies->chunks[TO_HOST] =
        max_i64(dependencies->chunks[TO_HOST], reuse_after.chunks[TO_HOST]);
    return slot;
}

static void schedule_task(struct scheduler *scheduler, const struct tile_task *task)
{
    struct schedule *schedule = scheduler->schedule;
    const struct call *tile_call = &task->call;
    const int output_index = tile_call->routine->output_operand;
    struct scheduled_task *scheduled = &schedule->tasks[schedule->task_count++];
    for (int i = 0; i <= output_index; ++i) {
        scheduled->slot_offsets[i] = NOT_STAGED;
        if (call_is_scalar(tile_call, i) || is_on_device(tile_call->operands[i].location))
            continue;
        struct tile_slot *slot =
            i == output_index && scheduler->output
                ? scheduler->output
                : find_or_assign_slot(scheduler, tile_call, i, &scheduled->dependencies);
        DL_DELETE(scheduler->lru_list, slot);
        DL_APPEND(scheduler->lru_list, slot);
        scheduled->slot_offsets[i] = slot->offset;
        slot->last_use.tasks = schedule->task_count;
        if (i == output_index)
            scheduler->output = task->is_last_for_tile ? NULL : slot;
        if (i == output_index && task->is_last_for_tile) {
            add_copy(scheduler, tile_call, i, slot, TO_HOST,
                     (struct dependencies){.tasks = schedule->task_count});
            slot->last_use.chunks[TO_HOST] = schedule->chunk_counts[TO_HOST];
        }
    }
    scheduled->dependencies.chunks[TO_DEVICE] = schedule->chunk_counts[TO_DEVICE];
}

cublasStatus_t schedule_create(struct schedule *schedule, const struct tiling *tiling)
{
    const size_t max_task_count = (size_t)tiling_get_max_task_count(tiling),
                 output_tile_count =
                     tiling->tile_counts[AXIS_LINE] * tiling->tile_counts[AXIS_PANEL];
    *schedule = (struct schedule){
        .tiling = tiling,
        .tasks = calloc(max_task_count, sizeof *schedule->tasks),
        .copies = {calloc(2 * max_task_count + output_tile_count, sizeof **schedule->copies),
                   calloc(output_tile_count, sizeof **schedule->copies)}};
    struct tile_slot *slot_array = calloc(tiling->slot_count, sizeof *slot_array);
    if (!schedule->tasks || !schedule->copies[TO_DEVICE] || !schedule->copies[TO_HOST] ||
        !slot_array) {
        free(slot_array);
        return FAIL_NO_HOST_MEMORY();
    }
    struct scheduler scheduler = {
        .schedule = schedule,
        .rereads_output = tiling->call->routine->id == ROUTINE_trsm,
        .solution_operand =
            tiling->call->parameters[PARAMETER_SIDE] == CUBLAS_SIDE_LEFT ? GEMM_B : GEMM_A};
    for (struct tile_slot *slot = slot_array; slot < slot_array + tiling->slot_count; ++slot) {
        slot->offset = (slot - slot_array) * tiling->slot_bytes;
        DL_APPEND(scheduler.lru_list, slot);
    }
    struct tile_task task;
    for (struct task_cursor cursor = {0}; get_next_task(tiling, &cursor, &task);)
        schedule_task(&scheduler, &task);
    HASH_CLEAR(hh, scheduler.cache);
    free(slot_array);
    return scheduler.allocation_failed ? FAIL_NO_HOST_MEMORY() : CUBLAS_STATUS_SUCCESS;
}

void schedule_destroy(const struct schedule *schedule)
{
    free(schedule->tasks);
    free(schedule->copies[TO_DEVICE]);
    free(schedule->copies[TO_HOST]);
}
