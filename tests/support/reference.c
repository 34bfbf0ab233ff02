#include "reference.h"

#include <check.h>
#include <reblas.h>

#include <stdlib.h>

bool has_reference(const struct routine *routine)
{
    return routine->level != LEVEL_LAPACK && routine->id != ROUTINE_rotg &&
           routine->id != ROUTINE_rotmg;
}

int find_operand_index(const struct evaluation *evaluation, const char *name)
{
    const struct routine *routine = evaluation->problem->call.routine;
    for (int i = 0; i < routine->operand_count; ++i)
        if (strcmp(routine->operand_specs[i].name, name) == 0)
            return i;
    return -1;
}

static void *access_element(const struct evaluation *evaluation,
                            const struct guarded_buffers *buffers, int operand, int64_t offset)
{
    const struct test_problem *problem = evaluation->problem;
    if (evaluation->access_mask)
        *(char *)problem_get_element(problem, evaluation->access_mask, operand,
                                     evaluation->batch_index, offset) = 1;
    return problem_get_element(problem, buffers, operand, evaluation->batch_index, offset);
}

number read_element(const struct evaluation *evaluation, int operand, int64_t offset)
{
    return load_number(evaluation->problem->call.operands[operand].type,
                       access_element(evaluation, &evaluation->problem->before, operand, offset));
}

void write_element(const struct evaluation *evaluation, int operand, int64_t offset, number value)
{
    store_number(evaluation->problem->call.operands[operand].type,
                 access_element(evaluation, &evaluation->after, operand, offset), value);
}

int64_t get_vector_offset(const struct evaluation *evaluation, int operand, int64_t length,
                          int64_t i)
{
    const int64_t increment = evaluation->problem->call.operands[operand].ld_or_inc;
    return increment < 0 ? (length - 1 - i) * -increment : i * increment;
}

struct guarded_buffers compute_reference(const struct test_problem *problem,
                                         struct guarded_buffers *access_mask)
{
    const struct routine *routine = problem->call.routine;
    struct evaluation evaluation = {problem, copy_initial_buffers(problem), access_mask, 0};
    for (int i = 0; access_mask && i < MAX_OPERANDS; ++i)
        access_mask->data[i] = i < routine->operand_count ? calloc(1, problem->bytes[i]) : NULL;
    const int64_t batch_count = routine->unbatched ? problem->call.parameters[PARAMETER_BATCH] : 1;
    for (; evaluation.batch_index < batch_count; ++evaluation.batch_index)
        (routine->level == 1 ? evaluate_level1 : evaluate_matrices)(&evaluation);
    return evaluation.after;
}

void check_against_reference(struct test_problem *problem, invoker *invoke, int epsilons)
{
    const struct call *call = &problem->call;
    struct guarded_buffers actual;
    ck_assert_msg(!problem_run(problem, invoke, &actual), "%s in %s", reblas_message(),
                  problem_describe(problem));
    struct guarded_buffers expected = compute_reference(problem, NULL);
    problem_compare(problem, &expected, &actual,
                    has_rounding_error(call->routine) ? epsilons * get_epsilon(call_get_type(call))
                                                      : 0);
    guarded_buffers_free(&expected);
    guarded_buffers_free(&actual);
    problem_free(problem);
}
