/* Compares user gemm and gemv programs with reference loops, on seeded random arguments that cover
 * every route. */
#include "tensors.h"

#include <math.h>
#include <stdlib.h>

enum { CASE_COUNT = 72, MAX_MULTIPLY_ADDS = 6000000 };
enum { A, B, EPILOGUE_INPUT, C, MODEL_COUNT };

static const struct algebra {
    reblas_type input, accumulator, output;
    bool is_min_plus;
} algebras[] = {
    {REBLAS_R_32F, REBLAS_R_32F, REBLAS_R_32F, false},
    {REBLAS_R_64F, REBLAS_R_64F, REBLAS_R_32F, false},
    {REBLAS_C_32F, REBLAS_C_32F, REBLAS_C_32F, false},
    {REBLAS_C_64F, REBLAS_C_64F, REBLAS_C_64F, false},
    {REBLAS_R_16F, REBLAS_R_32F, REBLAS_R_32F, false},
    {REBLAS_R_16BF, REBLAS_R_32F, REBLAS_R_16BF, false},
    {REBLAS_R_8I, REBLAS_R_32I, REBLAS_R_32I, false},
    {REBLAS_R_32F, REBLAS_R_32F, REBLAS_R_64F, true},
    {REBLAS_R_64F, REBLAS_R_64F, REBLAS_R_64F, true},
};

struct gemm_problem {
    const struct algebra *algebra;
    int64_t m, n, k, batch;
    int transposes[2];
    double alpha, beta;
    bool is_gemv;
    struct model models[MODEL_COUNT];
};

static reblas_program build_gemm_program(const struct algebra *algebra)
{
    reblas_program program = make_program(REBLAS_PRODUCT, NULL,
                                          ARGUMENTS(IN(algebra->input), IN(algebra->input),
                                                    IN(REBLAS_R_16I), INDEX, OUT(algebra->output)));
    if (algebra->is_min_plus) {
        set_test_expression(program, REBLAS_MULTIPLY, "x + y");
        set_test_expression(program, REBLAS_ADD, "min(a, b)");
        set_test_expression(program, REBLAS_IDENTITY, "1000");
    }
    return build_for_test(set_test_expression(program, REBLAS_EPILOGUE,
                                              "value + (int)(row % 5 - column % 3 + 2 * i + x)"));
}

static int64_t choose_size(int64_t multiple)
{
    return round_up(get_random_between(1, random_one_in(6)   ? 4
                                          : random_one_in(3) ? 40
                                                             : 300),
                    multiple);
}

/* Creates a column-major (batch, rows, columns) tensor, or a row-major one if `transposed`. */
static struct model create_matrix_batch(reblas_type type, int64_t batch, int64_t rows,
                                        int64_t columns, bool transposed, int64_t multiple,
                                        bool may_broadcast)
{
    const int64_t ld =
        max_i64(1, transposed ? columns : rows) + multiple * get_random_between(0, 2);
    const int64_t stride =
        may_broadcast && random_one_in(4) ? 0 : ld * (transposed ? rows : columns);
    return model_create(type, (struct shape){3, {batch, rows, columns}},
                        (int64_t[]){stride, transposed ? ld : 1, transposed ? 1 : ld});
}

static struct model create_vector_batch(reblas_type type, int64_t batch, int64_t length)
{
    const int64_t increment = random_one_in(2) ? 1 : random_one_in(2) ? -2 : 3;
    return model_create(type, (struct shape){3, {batch, length, 1}},
                        (int64_t[]){labs(increment) * length + 1, increment, 0});
}

static void choose_problem(struct gemm_problem *p)
{
    const int64_t multiple = random_one_in(2) ? 8 : 1;
    p->is_gemv = random_one_in(6);
    p->batch = random_one_in(3) ? 3 : 1;
    do {
        p->m = choose_size(multiple);
        p->n = p->is_gemv ? 1 : choose_size(multiple);
        p->k = random_one_in(15) ? 0 : choose_size(multiple) + (random_one_in(6) ? 1024 : 0);
    } while (p->m * p->n * p->k * p->batch > MAX_MULTIPLY_ADDS);
    for (int i = 0; i < 2; ++i)
        p->transposes[i] = i == 1 && p->is_gemv ? REBLAS_OP_N : (int)get_random_between(0, 2);
    p->alpha = random_one_in(10) ? 0 : random_one_in(2) ? 1 : -2;
    p->beta = random_one_in(2) ? 0 : 3;
    const reblas_type input = p->algebra->input, output = p->algebra->output;
    p->models[A] =
        create_matrix_batch(input, p->batch, p->m, p->k, p->transposes[0], multiple, true);
    p->models[B] = p->is_gemv ? create_vector_batch(input, p->batch, p->k)
                              : create_matrix_batch(input, p->batch, p->k, p->n, p->transposes[1],
                                                    multiple, true);
    p->models[C] = p->is_gemv
                       ? create_vector_batch(output, p->batch, p->m)
                       : create_matrix_batch(output, p->batch, p->m, p->n, false, multiple, false);
    const struct shape output_shape = {p->is_gemv ? 2 : 3, {p->batch, p->m, p->n}};
    p->models[EPILOGUE_INPUT] =
        model_create(REBLAS_R_16I, make_random_broadcast(output_shape), NULL);
}

static const void *allocate_scalar(const struct gemm_problem *p, double value, double default_value)
{
    _Alignas(16) char bytes[16];
    store_number(p->algebra->accumulator, bytes, value);
    return value == default_value && random_one_in(2)
               ? NULL
               : allocate_copy(random_one_in(3) ? DEVICE : HOST, bytes, sizeof bytes);
}

static int64_t get_leading_dimension(const struct model *matrix, bool transposed)
{
    return matrix->strides[transposed ? 1 : 2];
}

/* BLAS passes a vector by its lowest address, even with a negative increment. */
static void *get_lowest_address(const struct model *vector)
{
    const int64_t span = max_i64(vector->shape.extents[1] - 1, 0) * vector->strides[1];
    return (char *)model_get_data(vector) + min_i64(span, 0) * vector->element_bytes;
}

static void run_gemm_or_gemv(const struct gemm_problem *p, reblas_program program)
{
    const struct model *a = &p->models[A], *b = &p->models[B], *c = &p->models[C];
    const int transa = p->transposes[0], transb = p->transposes[1];
    const void *alpha = allocate_scalar(p, p->alpha, 1), *beta = allocate_scalar(p, p->beta, 0);
    if (p->is_gemv)
        ASSERT_SUCCESS(reblas_program_gemv(
            NULL, program, transa, transa ? p->k : p->m, transa ? p->m : p->k, alpha,
            model_get_data(a), get_leading_dimension(a, transa), a->strides[0],
            get_lowest_address(b), b->strides[1], b->strides[0], beta, get_lowest_address(c),
            c->strides[1], c->strides[0], p->batch, 1, &p->models[EPILOGUE_INPUT].tensor));
    else
        ASSERT_SUCCESS(
            reblas_program_gemm(NULL, program, transa, transb, p->m, p->n, p->k, alpha,
                                model_get_data(a), get_leading_dimension(a, transa), a->strides[0],
                                model_get_data(b), get_leading_dimension(b, transb), b->strides[0],
                                beta, model_get_data(c), get_leading_dimension(c, false),
                                c->strides[0], p->batch, 1, &p->models[EPILOGUE_INPUT].tensor));
}

static double complex read_operand(const struct gemm_problem *p, int operand,
                                   const int64_t *coordinates)
{
    const number value =
        model_get_value(&p->models[operand], &p->models[operand].shape, coordinates);
    return p->transposes[operand] == REBLAS_OP_C ? conjl(value) : value;
}

static double complex combine_values(const struct gemm_problem *p, double complex a,
                                     double complex b)
{
    return p->algebra->is_min_plus ? fmin(creal(a), creal(b)) : a + b;
}

static void compute_expected_element(const struct gemm_problem *p, const int64_t *coordinates)
{
    const struct model *c = &p->models[C];
    const double complex identity = p->algebra->is_min_plus ? 1000 : 0;
    double complex sum = identity;
    for (int64_t l = 0; l < p->k; ++l) {
        const double complex x = read_operand(p, A, (int64_t[]){coordinates[0], coordinates[1], l});
        const double complex y = read_operand(p, B, (int64_t[]){coordinates[0], l, coordinates[2]});
        sum = combine_values(p, sum, p->algebra->is_min_plus ? x + y : x * y);
    }
    sum = p->alpha == 0 ? identity : p->alpha * sum;
    if (p->beta != 0)
        sum = combine_values(p, sum, p->beta * model_get_value(c, &c->shape, coordinates));
    const number epilogue_input = model_get_value(
        &p->models[EPILOGUE_INPUT], &(struct shape){.rank = 3 - p->is_gemv}, coordinates);
    store_number(c->type, model_get_element(c, &c->shape, coordinates),
                 sum + (double)(coordinates[1] % 5 - coordinates[2] % 3 + 2 * coordinates[0]) +
                     epilogue_input);
}

START_TEST(random_gemm_and_gemv_agree_with_the_reference)
{
    seed_random(_i);
    reset_arenas();
    struct gemm_problem problem = {.algebra = &algebras[_i % COUNT_OF(algebras)]};
    reblas_program program = build_gemm_program(problem.algebra);
    choose_problem(&problem);
    run_gemm_or_gemv(&problem, program);
    int64_t coordinates[3] = {0};
    do
        compute_expected_element(&problem, coordinates);
    while (advance_coordinates(&problem.models[C].shape, coordinates));
    check_and_free_models(_i, MODEL_COUNT, problem.models);
    OK(reblas_program_destroy(program));
}
END_TEST

SUITE(ON_GPU_SHARED, REPEATED(random_gemm_and_gemv_agree_with_the_reference, CASE_COUNT))
