/* The pipeline's tile tasks and schedules, executed on the CPU with tiny tiles and compared with
 * the reference. */
#include "reference.h"
#include "suite.h"

#include "backend/cpu.h"
#include "pipeline/schedule.h"
#include "pipeline/tile_sizes.h"

#include <stdlib.h>

enum { TILE_ELEMENTS = 32 * 32, MAX_DIMENSION = 110, CHUNK_BYTES = 1024, NAN_BYTE = 0xff };

static const enum routine_id tiled_routines[] = {
    ROUTINE_gemm,  ROUTINE_symm,  ROUTINE_hemm,  ROUTINE_syrk, ROUTINE_herk, ROUTINE_syr2k,
    ROUTINE_her2k, ROUTINE_syrkx, ROUTINE_herkx, ROUTINE_trmm, ROUTINE_trsm};

/* Parameters of invoke_in_tiles. A slot_count of 0 allocates a slot for every tile. */
static int64_t slot_count, panel_tiles;
static bool is_in_place;

static char *slots;

static void execute_copy(const struct scheduled_copy *copy, enum direction direction)
{
    const struct transfer *transfer = &copy->transfer;
    const struct chunk tile = {0, transfer->shape.rows, 0, transfer->shape.columns};
    if (direction == TO_DEVICE)
        memset(slots + copy->slot_offset, NAN_BYTE,
               tile.rows * tile.columns * transfer->element_bytes);
    chunk_copy(transfer, &tile, slots + copy->slot_offset, direction);
}

static void run_task(const struct tiling *tiling, struct task_cursor *cursor,
                     const struct scheduled_task *scheduled)
{
    struct tile_task task;
    ck_assert(get_next_task(tiling, cursor, &task));
    for (int i = 0; i < task.call.routine->operand_count; ++i)
        if (scheduled->slot_offsets[i] != NOT_STAGED) {
            task.call.operands[i].data = slots + scheduled->slot_offsets[i];
            task.call.operands[i].ld_or_inc = call_get_footprint(&task.call, i).rows;
        }
    OK(cpu_prepare_and_run(&task.call));
}

static bool is_satisfied(struct dependencies completed, struct dependencies required)
{
    return completed.tasks >= required.tasks && completed.chunks[0] >= required.chunks[0] &&
           completed.chunks[1] >= required.chunks[1];
}

/* Uploads run as early as their dependencies allow, and downloads only when nothing else is
 * ready. */
static void run_schedule(const struct schedule *schedule)
{
    struct task_cursor cursor = {0};
    struct dependencies completed = {0};
    const struct dependencies total = {schedule->task_count,
                                       {schedule->chunk_counts[0], schedule->chunk_counts[1]}};
    const struct scheduled_copy *upload = schedule->copies[TO_DEVICE],
                                *download = schedule->copies[TO_HOST];
    while (!is_satisfied(completed, total))
        if (completed.chunks[TO_DEVICE] < total.chunks[TO_DEVICE] &&
            is_satisfied(completed, upload->dependencies)) {
            execute_copy(upload, TO_DEVICE);
            completed.chunks[TO_DEVICE] = upload++->end_chunk;
        } else if (completed.tasks < total.tasks &&
                   is_satisfied(completed, schedule->tasks[completed.tasks].dependencies)) {
            run_task(schedule->tiling, &cursor, &schedule->tasks[completed.tasks++]);
        } else {
            ck_assert_msg(completed.chunks[TO_HOST] < total.chunks[TO_HOST] &&
                              is_satisfied(completed, download->dependencies),
                          "the schedule is deadlocked");
            execute_copy(download, TO_HOST);
            completed.chunks[TO_HOST] = download++->end_chunk;
        }
}

static void assert_each_tile_is_uploaded_once(const struct schedule *schedule)
{
    const struct scheduled_copy *copies = schedule->copies[TO_DEVICE];
    for (int64_t i = 0; i < schedule->copy_counts[TO_DEVICE]; ++i)
        for (int64_t j = 0; j < i; ++j)
            if (copies[i].transfer.host == copies[j].transfer.host)
                ck_abort_msg("uploads %ld and %ld copy the same tile", j, i);
}

static cublasStatus_t invoke_in_tiles(const struct call *original_call)
{
    struct call call = *original_call;
    struct tiling tiling;
    SCOPED_SCHEDULE(schedule);
    if (is_in_place)
        move_trmm_in_place(&call);
    tiling_init(&tiling, &call, TILE_ELEMENTS);
    tiling.slot_count =
        slot_count ? slot_count : max_i64(tiling_get_max_tile_count(&tiling), MIN_TILE_SLOTS);
    tiling.slot_bytes = tiling_get_max_tile_elements(&tiling) * get_type_size(call_get_type(&call));
    tiling.chunk_bytes = CHUNK_BYTES;
    tiling.panel_tiles = slot_count || random_one_in(2) ? panel_tiles : tiling.panel_tiles;
    const size_t bytes = tiling_get_device_bytes(&tiling);
    slots = memset(malloc(bytes), NAN_BYTE, bytes);
    OK(schedule_create(&schedule, &tiling));
    ck_assert_double_le((double)schedule.task_count, tiling_get_max_task_count(&tiling));
    if (!slot_count)
        assert_each_tile_is_uploaded_once(&schedule);
    run_schedule(&schedule);
    free(slots);
    return CUBLAS_STATUS_SUCCESS;
}

START_TEST(tiled_result_matches_the_reference)
{
    const struct routine *routine = &routines[tiled_routines[_i]];
    seed_random(_i);
    for (int round = 0, compared_count = 0; compared_count < 16; ++round) {
        struct test_problem problem;
        const struct type_combination *combination =
            &routine->type_combinations[round % routine->type_combination_count];
        problem_init(&problem, combination->entry, MAX_DIMENSION);
        if (get_type_size(call_get_type(&problem.call)) == 2 || routine->is_empty(&problem.call) ||
            routine->get_k(&problem.call) == 0)
            continue;
        problem_fill(&problem);
        slot_count = random_one_in(3)
                         ? 0
                         : MIN_TILE_SLOTS + get_random_between(0, 1) * get_random_between(1, 9);
        panel_tiles = get_random_between(1, 3);
        is_in_place = routine->id == ROUTINE_trmm && random_one_in(2);
        if (load_number(combination->types[0],
                        problem_get_element(&problem, &problem.before, 0, 0, 0)) != 0) {
            struct guarded_buffers expected = compute_reference(&problem, NULL), actual;
            OK(problem_run(&problem, invoke_in_tiles, &actual));
            problem_compare(
                &problem, &expected, &actual,
                has_rounding_error(routine) ? 30 * get_epsilon(call_get_type(&problem.call)) : 0);
            guarded_buffers_free(&expected);
            guarded_buffers_free(&actual);
            ++compared_count;
        }
        problem_free(&problem);
    }
}
END_TEST

SUITE(ON_HOST, REPEATED(tiled_result_matches_the_reference, COUNT_OF(tiled_routines)))
