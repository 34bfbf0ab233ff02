/* Properties of footprints, and of the chunks in which they are staged. */
#include "reference.h"
#include "suite.h"

#include "memory/chunks.h"

#include <stdlib.h>

enum { PROBLEM_COUNT = 60, UNSET = 0xee };

static char *create_footprint_mask(const struct test_problem *problem, int index)
{
    const struct footprint shape = call_get_footprint(&problem->call, index);
    struct guarded_buffers mask = {0};
    mask.data[index] = calloc(1, problem->bytes[index]);
    int64_t last = -1;
    for (int64_t batch_index = 0; batch_index < call_get_array_count(&problem->call, index);
         ++batch_index)
        for (int64_t j = 0; j < shape.columns; ++j)
            for (int64_t i = footprint_get_column_range(&shape, j).begin;
                 i < footprint_get_column_range(&shape, j).end; ++i)
                *(char *)problem_get_element(problem, &mask, index, batch_index,
                                             last = i + j * shape.pitch) = 1;
    ck_assert_int_lt(last, footprint_get_span(&shape));
    return mask.data[index];
}

/* A packed matrix is staged in full, including a unit diagonal that is never read. */
static bool may_include_unread_elements(const struct call *call, int index)
{
    return call->parameters[PARAMETER_DIAG] && strcmp(call_get_spec(call, index)->name, "AP") == 0;
}

START_TEST(footprint_equals_the_elements_that_the_reference_accesses)
{
    const struct routine *routine = &routines[_i];
    seed_random(_i);
    for (int round = 0; round < PROBLEM_COUNT; ++round) {
        struct test_problem problem;
        struct guarded_buffers accessed;
        problem_init(&problem,
                     routine->type_combinations[routine->type_combination_count - 1].entry, 9);
        problem_fill(&problem);
        for (int i = 0; i < routine->operand_count; ++i)
            if (call_is_scalar(&problem.call, i))
                store_number(problem.call.operands[i].type,
                             problem_get_element(&problem, &problem.before, i, 0, 0), -1);
        if (routine->is_empty(&problem.call)) {
            problem_free(&problem);
            continue;
        }
        struct guarded_buffers result = has_reference(routine)
                                            ? compute_reference(&problem, &accessed)
                                            : (accessed = (struct guarded_buffers){0});
        for (int i = 0; i < routine->operand_count; ++i) {
            if (call_is_scalar(&problem.call, i))
                continue;
            char *mask = create_footprint_mask(&problem, i);
            for (size_t offset = 0; accessed.data[i] && offset < problem.bytes[i]; ++offset)
                if (mask[offset] != accessed.data[i][offset] &&
                    !(mask[offset] && may_include_unread_elements(&problem.call, i)))
                    ck_abort_msg("byte %zu of %s in %s", offset, routine->operand_specs[i].name,
                                 problem_describe(&problem));
            free(mask);
        }
        guarded_buffers_free(&accessed);
        guarded_buffers_free(&result);
        problem_free(&problem);
    }
}
END_TEST

/* Emulates transfer_run, with memcpy instead of the host-device copy. Returns the bytes copied. */
static int64_t emulate_transfer(const struct transfer *transfer, int64_t chunk_bytes,
                                enum direction direction)
{
    const struct chunk_layout layout = make_chunk_layout(transfer, chunk_bytes);
    const int64_t size = transfer->element_bytes;
    char *buffer = malloc(chunk_bytes);
    int64_t copied_bytes = 0;
    for (int64_t index = layout.count - 1; index >= 0; --index) {
        const struct chunk chunk = get_chunk(&layout, index);
        if (chunk.rows * chunk.columns * size > chunk_bytes)
            ck_abort_msg("a chunk is larger than its buffer");
        if (direction == TO_DEVICE)
            copied_bytes += chunk_copy(&layout.transfer, &chunk, buffer, direction);
        for (int64_t j = 0; j < chunk.columns; ++j) {
            char *packed = buffer + j * chunk.rows * size;
            char *device =
                transfer->device +
                ((chunk.first_column + j) * layout.transfer.device_pitch + chunk.first_row) * size;
            memcpy(direction == TO_DEVICE ? device : packed,
                   direction == TO_DEVICE ? packed : device, chunk.rows * size);
        }
        if (direction == TO_HOST)
            copied_bytes += chunk_copy(&layout.transfer, &chunk, buffer, direction);
    }
    free(buffer);
    return copied_bytes;
}

static void assert_round_trip(const struct test_problem *problem, int index)
{
    const struct operand *operand = &problem->call.operands[index];
    const struct footprint shape = call_get_footprint(&problem->call, index);
    struct transfer transfer = {.shape = shape,
                                .element_bytes = get_type_size(operand->type),
                                .count = call_get_array_count(&problem->call, index),
                                .host = problem->before.data[index] + problem->data_offsets[index],
                                .host_stride = operand->batch_stride,
                                .device_pitch = shape.height + get_random_between(0, 1)};
    if (footprint_is_empty(&shape) || transfer.count == 0)
        return;
    const int64_t size = transfer.element_bytes, chunk_bytes = size * get_random_between(1, 40);
    transfer.device = malloc(transfer.device_pitch * shape.columns * transfer.count * size);
    char *downloaded = memset(malloc(problem->bytes[index]), UNSET, problem->bytes[index]);
    char *mask = create_footprint_mask(problem, index);
    const int64_t uploaded_bytes = emulate_transfer(&transfer, chunk_bytes, TO_DEVICE);
    transfer.host = downloaded + problem->data_offsets[index];
    ck_assert_int_eq(emulate_transfer(&transfer, size * get_random_between(1, 40), TO_HOST),
                     uploaded_bytes);
    int64_t footprint_bytes = 0;
    for (size_t offset = 0; offset < problem->bytes[index]; ++offset) {
        const bool is_in_footprint = mask[offset / size * size];
        footprint_bytes += is_in_footprint;
        if (downloaded[offset] !=
            (is_in_footprint ? problem->before.data[index][offset] : (char)UNSET))
            ck_abort_msg("byte %zu of operand %d in %s", offset, index, problem_describe(problem));
    }
    ck_assert_int_eq(footprint_bytes, uploaded_bytes);
    free(transfer.device);
    free(downloaded);
    free(mask);
}

START_TEST(chunks_transfer_exactly_the_footprint)
{
    seed_random(1);
    for (const struct entry *entry = entries; entry < entries + ENTRY_COUNT; ++entry)
        for (int round = 0; round < 4; ++round) {
            struct test_problem problem;
            problem_init(&problem, entry, 12);
            problem.use_small_integers = false;
            problem_fill(&problem);
            for (int i = 0; i < entry->routine->operand_count; ++i)
                if (!call_is_scalar(&problem.call, i))
                    assert_round_trip(&problem, i);
            problem_free(&problem);
        }
}
END_TEST

SUITE(ON_HOST, REPEATED(footprint_equals_the_elements_that_the_reference_accesses, ROUTINE_COUNT),
      TEST(chunks_transfer_exactly_the_footprint))
