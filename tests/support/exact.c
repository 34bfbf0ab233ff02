#include "exact.h"

#include "programs.h"

/* Fills `data` with integers in [-2, 2], multiplied by `scale`. */
static void fill_with_integers(void *data, reblas_type real_type, int64_t count, double scale)
{
    reblas_program fill_program = build_for_test(set_test_expression(
        make_program(REBLAS_MAP, NULL, ARGUMENTS(INDEX, PARAMETER(REBLAS_R_64F), OUT(real_type))),
        REBLAS_TRANSFORM, "p * ((int)((unsigned)(i * i * 2654435761u >> 19) % 5) - 2)"));
    ASSERT_SUCCESS(RUN_VECTORS(NULL, fill_program, count, &scale, data));
    OK(reblas_program_destroy(fill_program));
}

static int64_t count_differences(const void *a, const void *b, reblas_type real_type, int64_t count)
{
    int64_t differences;
    reblas_program count_program = build_for_test(set_test_expression(
        make_program(REBLAS_REDUCE, NULL,
                     ARGUMENTS(IN(real_type), IN(real_type), OUT(REBLAS_R_64I))),
        REBLAS_TRANSFORM, "x != y"));
    ASSERT_SUCCESS(RUN_VECTORS(NULL, count_program, count, a, b, &differences));
    OK(reblas_program_destroy(count_program));
    return differences;
}

/* In the routine table, each triangular multiplication directly precedes the corresponding solve.
 * The C operand of trmm is the B operand of trsm. */
static void apply_inverse_of_solve(const struct call *solve)
{
    struct call multiplication = *solve;
    const int count = solve->routine->operand_count;
    multiplication.routine = solve->routine - 1;
    multiplication.entry =
        multiplication.routine->type_combinations[solve->types - solve->routine->type_combinations]
            .entry;
    multiplication.operands[count] = multiplication.operands[count - 1];
    OK(invoke_reblas(&multiplication));
}

void assert_exact_result(struct call *call)
{
    const int output_index = call->routine->output_operand;
    const bool is_solve = call->routine->family == FAMILY_TRSV || call->routine->id == ROUTINE_trsm;
    const reblas_type real_type = get_type_info(call->operands[output_index].type)->real;
    double complex scalar;
    int64_t real_count = 0;
    store_number(call->operands[output_index].type, &scalar, is_solve ? -1 : 2 - I);
    for (int i = 0; i <= output_index; ++i) {
        struct operand *operand = &call->operands[i];
        operand->data = &scalar;
        if (call_is_scalar(call, i))
            continue;
        const struct footprint shape = call_get_footprint(call, i);
        const int64_t elements = footprint_get_span(&shape) + 1 +
                                 (call_get_array_count(call, i) - 1) * operand->batch_stride;
        real_count = elements * get_type_size(operand->type) / get_type_size(real_type);
        OK(cudaMalloc(&operand->data, real_count * get_type_size(real_type)));
        fill_with_integers(operand->data, real_type, real_count,
                           is_solve && i < output_index ? 0x1p-14 : 1);
    }
    void *actual = call->operands[output_index].data, *expected;
    OK(cudaMalloc(&expected, real_count * get_type_size(real_type)));
    fill_with_integers(expected, real_type, real_count, 1);
    if (is_solve)
        apply_inverse_of_solve(call);
    OK(invoke_reblas(call));
    OK(cudaDeviceSynchronize());
    call->operands[output_index].data = expected;
    if (!is_solve)
        OK(invoke_vendor(call));
    const int64_t differences = count_differences(actual, expected, real_type, real_count);
    OK(cudaFree(actual));
    for (int i = 0; i <= output_index; ++i)
        if (!call_is_scalar(call, i))
            OK(cudaFree(call->operands[i].data));
    ck_assert_msg(differences == 0, "%ld values differ in %s, m = %ld, n = %ld", differences,
                  call->entry->name, call->parameters[PARAMETER_M], call->parameters[PARAMETER_N]);
}
