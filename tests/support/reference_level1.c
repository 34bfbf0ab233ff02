#include "reference.h"

#include <math.h>

static number read_scalar(const struct evaluation *evaluation, const char *name, int64_t offset)
{
    const int operand = find_operand_index(evaluation, name);
    return operand < 0 ? 0 : read_element(evaluation, operand, offset);
}

/* Every element-wise routine computes (x, y) -> (h[0] x + h[1] y, h[2] x + h[3] y). */
static void get_coefficients(const struct evaluation *evaluation, number h[4])
{
    const number alpha = read_scalar(evaluation, "alpha", 0), c = read_scalar(evaluation, "c", 0),
                 s = read_scalar(evaluation, "s", 0), flag = read_scalar(evaluation, "param", 0);
    const enum routine_id id = evaluation->problem->call.routine->id;
    const number by_routine[][4] = {
        [ROUTINE_axpy] = {1, 0, alpha, 1},    [ROUTINE_scal] = {alpha, 0, 0, 0},
        [ROUTINE_copy] = {1, 0, 1, 0},        [ROUTINE_swap] = {0, 1, 1, 0},
        [ROUTINE_rot] = {c, s, -conjl(s), c}, [ROUTINE_rotm] = {1, flag == 1, -(flag == 1), 1}};
    memcpy(h, by_routine[id], sizeof by_routine[id]);
    if (id == ROUTINE_rotm && (flag == -1 || flag == 1)) {
        h[0] = read_scalar(evaluation, "param", 1);
        h[3] = read_scalar(evaluation, "param", 4);
    }
    if (id == ROUTINE_rotm && (flag == -1 || flag == 0)) {
        h[2] = read_scalar(evaluation, "param", 2);
        h[1] = read_scalar(evaluation, "param", 3);
    }
}

static void evaluate_map(const struct evaluation *evaluation, int64_t n, int x, int y)
{
    const struct call *call = &evaluation->problem->call;
    const bool writes_x = call_get_spec(call, x)->access & OPERAND_WRITTEN;
    number h[4];
    get_coefficients(evaluation, h);
    for (int64_t i = 0; i < n; ++i) {
        const int64_t x_offset = get_vector_offset(evaluation, x, n, i);
        const int64_t y_offset = y < 0 ? 0 : get_vector_offset(evaluation, y, n, i);
        const number old_x = writes_x || h[2] != 0 ? read_element(evaluation, x, x_offset) : 0;
        const number old_y =
            y >= 0 && (h[1] != 0 || h[3] != 0) ? read_element(evaluation, y, y_offset) : 0;
        if (writes_x)
            write_element(evaluation, x, x_offset, h[0] * old_x + h[1] * old_y);
        if (y >= 0)
            write_element(evaluation, y, y_offset, h[2] * old_x + h[3] * old_y);
    }
}

static void evaluate_reduction(const struct evaluation *evaluation, int64_t n, int x, int y)
{
    const struct call *call = &evaluation->problem->call;
    const enum routine_id id = call->routine->id;
    const bool is_single_precision = call->operands[x].type == CUDA_C_32F;
    number total = 0;
    long double extreme_magnitude = 0;
    for (int64_t i = 0; i < n; ++i) {
        const number value = read_element(evaluation, x, get_vector_offset(evaluation, x, n, i));
        const long double magnitude = fabsl(creall(value)) + fabsl(cimagl(value));
        /* iamax and iamin compare magnitudes rounded to the operand's precision. */
        const long double rounded = is_single_precision ? (float)magnitude : (double)magnitude;
        if (y >= 0) {
            total += (id == ROUTINE_dotc ? conjl(value) : value) *
                     read_element(evaluation, y, get_vector_offset(evaluation, y, n, i));
        } else if (id == ROUTINE_nrm2 || id == ROUTINE_asum) {
            total += id == ROUTINE_nrm2 ? value * conjl(value) : magnitude;
        } else if (i == 0 || (id == ROUTINE_iamax ? rounded > extreme_magnitude
                                                  : rounded < extreme_magnitude)) {
            extreme_magnitude = rounded;
            total = i + 1;
        }
    }
    write_element(evaluation, find_operand_index(evaluation, "result"), 0,
                  id == ROUTINE_nrm2 ? sqrtl(creall(total)) : total);
}

void evaluate_level1(const struct evaluation *evaluation)
{
    const struct call *call = &evaluation->problem->call;
    const int x = find_operand_index(evaluation, "x"), y = find_operand_index(evaluation, "y");
    /* A single-vector routine returns early unless its increment is positive. */
    const int64_t n = y < 0 && call->operands[x].ld_or_inc <= 0 ? 0 : call->parameters[PARAMETER_N];
    (find_operand_index(evaluation, "result") < 0 ? evaluate_map : evaluate_reduction)(evaluation,
                                                                                       n, x, y);
}
