/* Generates random test problems. */
#include "test_problem.h"

#include <math.h>
#include <stdlib.h>

enum { GUARD_ELEMENTS = 64, NAN_BYTE = 0xff };

static bool is_solver(const struct routine *routine)
{
    return strstr(routine->name, "sv") || strstr(routine->name, "trsm") ||
           routine->level == LEVEL_LAPACK;
}

bool has_rounding_error(const struct routine *routine)
{
    return is_solver(routine) || routine->id == ROUTINE_nrm2 || routine->id == ROUTINE_rotg ||
           routine->id == ROUTINE_rotmg;
}

static int64_t choose_transpose(const struct call *call)
{
    const struct routine *routine = call->routine;
    if (routine->symmetry == SYMMETRY_NONE)
        return get_random_between(CUBLAS_OP_N, CUBLAS_OP_C);
    if (random_one_in(2))
        return CUBLAS_OP_N;
    return routine->symmetry == SYMMETRY_HERMITIAN ? CUBLAS_OP_C : CUBLAS_OP_T;
}

static int64_t choose_parameter(const struct call *call, enum parameter name, int64_t max_size)
{
    if (name == PARAMETER_BATCH)
        return get_random_between(random_one_in(8) ? 0 : 1, 4);
    if (name < PARAMETER_BATCH)
        return random_one_in(16)
                   ? 0
                   : get_random_between(1, random_one_in(3) ? min_i64(max_size, 4) : max_size);
    return name <= PARAMETER_TRANSB ? choose_transpose(call) : get_random_between(0, 1);
}

static void choose_stride(struct call *call, const struct argument *argument)
{
    int64_t *stride = &call->operands[argument->index].ld_or_inc;
    if (argument->kind == ARGUMENT_INCREMENT)
        *stride = random_one_in(2) ? 1 : get_random_between(1, 3) * (random_one_in(2) ? 1 : -1);
    else if (argument->kind == ARGUMENT_LEADING)
        *stride = max_i64(1, call_get_footprint(call, argument->index).height) +
                  (random_one_in(2) ? 0 : get_random_between(1, 5));
}

const struct entry *find_entry(const char *name)
{
    const struct entry *entry = entries;
    while (strcmp(entry->name, name) != 0)
        ++entry;
    return entry;
}

void problem_init(struct test_problem *problem, const struct entry *entry, int64_t max_size)
{
    *problem = (struct test_problem){.use_small_integers = true};
    struct call *call = &problem->call;
    call_init(call, &(struct call_context){.name = entry->name}, entry->routine, entry->types);
    call->entry = entry;
    const struct signature *signature = &entry->routine->signature;
    for (const struct argument *argument = signature->arguments;
         argument < signature->arguments + signature->count; ++argument) {
        if (argument->kind == ARGUMENT_VALUE && argument->index <= PARAMETER_DIAG)
            call->parameters[argument->index] = choose_parameter(call, argument->index, max_size);
        /* cuBLAS supports only the untransposed, overdetermined least-squares problem. */
        if (entry->routine->id == ROUTINE_gels_batched) {
            call->parameters[PARAMETER_TRANSA] = CUBLAS_OP_N;
            call->parameters[PARAMETER_M] =
                max_i64(call->parameters[PARAMETER_M], call->parameters[PARAMETER_N]);
        }
        choose_stride(call, argument);
    }
}

void *problem_get_element(const struct test_problem *problem, const struct guarded_buffers *buffers,
                          int index, int64_t batch_index, int64_t offset)
{
    const struct operand *operand = &problem->call.operands[index];
    return buffers->data[index] + problem->data_offsets[index] +
           (batch_index * operand->batch_stride + offset) * get_type_size(operand->type);
}

static number generate_number(const struct test_problem *problem)
{
    if (problem->use_small_integers)
        return (double)get_random_between(-2, 2) + (double)get_random_between(-2, 2) * I;
    return get_random_real() + get_random_real() * I;
}

static void allocate_guarded_buffer(struct test_problem *problem, int index, int64_t elements,
                                    int64_t misalignment)
{
    const int size = get_type_size(problem->call.operands[index].type);
    problem->data_offsets[index] = (GUARD_ELEMENTS + misalignment) * size;
    problem->bytes[index] = problem->data_offsets[index] + (elements + GUARD_ELEMENTS) * size;
    problem->before.data[index] = malloc(problem->bytes[index]);
    memset(problem->before.data[index], NAN_BYTE, problem->bytes[index]);
}

static void fill_scalar(struct test_problem *problem, int index)
{
    const struct operand_spec *spec = call_get_spec(&problem->call, index);
    const enum routine_id id = problem->call.routine->id;
    allocate_guarded_buffer(problem, index, spec->count, 0);
    for (int i = 0; i < spec->count && (spec->access & OPERAND_READ); ++i) {
        number value = random_one_in(6) ? 0 : random_one_in(6) ? 1 : generate_number(problem);
        if (id == ROUTINE_rotm && i == 0)
            value = (double)get_random_between(-2, 1);
        if (id == ROUTINE_rotg || id == ROUTINE_rotmg)
            value = (double)get_random_between(1, 9) + (double)get_random_between(1, 9) * I;
        store_number(problem->call.operands[index].type,
                     problem_get_element(problem, &problem->before, index, 0, i), value);
    }
}

static bool is_unreferenced(const struct test_problem *problem, const struct operand_spec *spec)
{
    if (problem->has_finite_inputs && spec->scale_operand == 0 && (spec->access & OPERAND_READ))
        return false;
    return !(spec->access & OPERAND_READ) ||
           (spec->scale_operand != NO_SCALE_OPERAND &&
            load_number(
                problem->call.operands[spec->scale_operand].type,
                problem_get_element(problem, &problem->before, spec->scale_operand, 0, 0)) == 0);
}

static bool is_on_diagonal(const struct call *call, int index, const struct footprint *shape,
                           int64_t row, int64_t column)
{
    if (!call_get_spec(call, index)->is_vector)
        return row == (shape->diagonal_row < 0 ? column : shape->diagonal_row);
    const int64_t n = call->parameters[PARAMETER_N];
    const bool upper = call->parameters[PARAMETER_UPLO] == CUBLAS_FILL_MODE_UPPER;
    for (int64_t j = 0; j < n; ++j)
        if (row == (upper ? j * (j + 3) / 2 : j * n - j * (j - 1) / 2))
            return true;
    return false;
}

static number generate_element(const struct test_problem *problem, int index,
                               const struct footprint *shape, int64_t row, int64_t column)
{
    const struct call *call = &problem->call;
    const int64_t n = call->parameters[PARAMETER_N];
    if (strcmp(call_get_spec(call, index)->name, "pivots") == 0)
        return (double)get_random_between(row % n + 1, n);
    if (index != call->routine->primary_operand || !is_solver(call->routine))
        return generate_number(problem);
    /* Diagonal dominance keeps the system well conditioned. */
    const double off_diagonal_divisor = 8.0 * (double)(n + call->parameters[PARAMETER_M]);
    return is_on_diagonal(call, index, shape, row, column)
               ? 4 + generate_number(problem) / 2
               : generate_number(problem) / off_diagonal_divisor;
}

static void fill_array(struct test_problem *problem, int index)
{
    struct call *call = &problem->call;
    struct operand *operand = &call->operands[index];
    const struct operand_spec *spec = call_get_spec(call, index);
    /* 8-bit gemm requires 4-byte-aligned columns. */
    const bool is_8_bit = get_type_size(get_type_info(call_get_type(call))->real) == 1;
    if (is_8_bit)
        operand->ld_or_inc = round_up(operand->ld_or_inc, 4);
    const struct footprint shape = call_get_footprint(call, index);
    const int64_t extent = max_i64(0, shape.columns) * shape.pitch;
    if (spec->kind != OPERAND_ARRAY)
        operand->batch_stride =
            spec->kind == OPERAND_STRIDED_BATCH && spec->access == OPERAND_READ && random_one_in(5)
                ? 0
                : round_up(extent + get_random_between(1, 20), 16);
    const int64_t count = max_i64(1, call_get_array_count(call, index));
    const bool is_aligned = is_8_bit || spec->kind == OPERAND_POINTER_BATCH || random_one_in(2);
    allocate_guarded_buffer(problem, index, (count - 1) * operand->batch_stride + extent,
                            is_aligned ? 0 : get_random_between(1, 70));
    for (int64_t batch_index = 0; batch_index < count && !is_unreferenced(problem, spec);
         ++batch_index)
        for (int64_t j = 0; j < shape.columns; ++j) {
            const struct index_range row_range = footprint_get_column_range(&shape, j);
            for (int64_t i = row_range.begin; i < row_range.end; ++i)
                store_number(operand->type,
                             problem_get_element(problem, &problem->before, index, batch_index,
                                                 i + j * shape.pitch),
                             generate_element(problem, index, &shape, i, j));
        }
}

void problem_fill(struct test_problem *problem)
{
    const int count = problem->call.routine->operand_count;
    for (int i = 0; i < count; ++i)
        if (call_is_scalar(&problem->call, i))
            fill_scalar(problem, i);
    for (int i = 0; i < count; ++i)
        if (!call_is_scalar(&problem->call, i))
            fill_array(problem, i);
}

void scale_operand(struct test_problem *problem, int index, long double scale)
{
    const cudaDataType_t type = problem->call.operands[index].type;
    if (get_epsilon(type) == 0)
        return;
    for (size_t offset = 0; offset < problem->bytes[index]; offset += get_type_size(type)) {
        char *element = problem->before.data[index] + offset;
        const number value = load_number(type, element);
        if (!isnan(creall(value)))
            store_number(type, element, scale * value);
    }
}

void problem_free(struct test_problem *problem) { guarded_buffers_free(&problem->before); }

struct guarded_buffers copy_initial_buffers(const struct test_problem *problem)
{
    struct guarded_buffers copy = {0};
    for (int i = 0; i < problem->call.routine->operand_count; ++i)
        copy.data[i] =
            memcpy(malloc(problem->bytes[i]), problem->before.data[i], problem->bytes[i]);
    return copy;
}

void guarded_buffers_free(struct guarded_buffers *buffers)
{
    for (int i = 0; i < MAX_OPERANDS; ++i)
        free(buffers->data[i]);
}
