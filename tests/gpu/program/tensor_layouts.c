/* Compares maps and reductions with reference loops, on seeded random shapes, strides and memory
 * kinds. */
#include "tensors.h"

enum { CASE_COUNT = 48 };

static const reblas_type type_sets[][4] = {
    {REBLAS_R_32F, REBLAS_R_32F, REBLAS_R_32F, REBLAS_R_32F},
    {REBLAS_R_8I, REBLAS_R_16F, REBLAS_R_16BF, REBLAS_R_16I},
    {REBLAS_R_64F, REBLAS_R_32I, REBLAS_R_8I, REBLAS_R_64I},
    {REBLAS_C_64F, REBLAS_R_32F, REBLAS_C_32F, REBLAS_C_64F},
};

static struct shape choose_shape(void)
{
    seed_random(get_random_between(0, INT32_MAX));
    return make_random_shape(get_random_between(1, random_one_in(4) ? 300 : 300000));
}

static void check_random_map(int case_index, const reblas_type *types)
{
    const struct shape shape = choose_shape();
    const float p = 3;
    reblas_program map = build_for_test(set_test_expression(
        make_program(REBLAS_MAP, NULL,
                     ARGUMENTS(IN(types[0]), INDEX, IN(types[1]), PARAMETER(REBLAS_R_32F),
                               OUT(types[2]), OUT(types[3]))),
        REBLAS_TRANSFORM, "x + 2 * y + (int)(i % 7), x * p - y"));
    struct model models[4];
    for (int i = 0; i < 4; ++i) {
        const bool reuses_strides = i > 0 && random_one_in(3);
        models[i] = model_create(types[i],
                                 i == 1 && random_one_in(2) ? make_random_broadcast(shape) : shape,
                                 reuses_strides && i > 1 ? models[0].strides : NULL);
    }
    ASSERT_SUCCESS(RUN(NULL, map, models[0].tensor, models[1].tensor,
                       make_scalar_tensor(REBLAS_R_32F, &p), models[2].tensor, models[3].tensor));
    int64_t coordinates[MAX_TEST_RANK] = {0}, index = 0;
    do {
        const number x = model_get_value(&models[0], &shape, coordinates),
                     y = model_get_value(&models[1], &shape, coordinates);
        store_number(types[2], model_get_element(&models[2], &shape, coordinates),
                     x + 2 * y + index++ % 7);
        store_number(types[3], model_get_element(&models[3], &shape, coordinates), x * p - y);
    } while (advance_coordinates(&shape, coordinates));
    check_and_free_models(case_index, 4, models);
    OK(reblas_program_destroy(map));
}

START_TEST(map_supports_any_layout)
{
    seed_random(_i);
    check_random_map(_i, type_sets[_i % COUNT_OF(type_sets)]);
}
END_TEST

/* The accumulator encodes the affine function v -> factor * v + term, whose composition is not
 * commutative. */
static reblas_program build_ordered_reduction(const reblas_type *types, bool is_fused)
{
    static const char source[] = DEVICE_FUNCTION
        "long combine(long first, long second) {"
        "  unsigned factor = first >> 32, term = first, then = second >> 32, plus = second;"
        "  return (long)(factor * then) << 32 | (term * then + plus); }" DEVICE_FUNCTION
        "long identity() { return 1L << 32; }" DEVICE_FUNCTION
        "unsigned finish(long total) { return total; }";
#define AFFINE_TERM "(long)(2 * (int)x + 9) << 32 | (unsigned)((int)y + i)"
    reblas_program reduction = make_program(
        REBLAS_REDUCE, source,
        is_fused ? ARGUMENTS(IN(types[0]), IN(types[1]), INDEX, OUT(types[2]), OUT(REBLAS_R_32U))
                 : ARGUMENTS(IN(types[0]), IN(types[1]), INDEX, OUT(REBLAS_R_32U)));
    return build_for_test(set_test_expression(set_test_accumulator(reduction, REBLAS_R_64I),
                                              REBLAS_TRANSFORM,
                                              is_fused ? "x - y, " AFFINE_TERM : AFFINE_TERM));
}

static int64_t get_reduction_index(const struct shape *shape, const struct shape *result_shape,
                                   const int64_t *coordinates)
{
    int64_t index = 0;
    for (int a = 0, k = result_shape->rank - shape->rank; a < shape->rank; ++a, ++k)
        if (k < 0 || result_shape->extents[k] == 1)
            index = index * shape->extents[a] + coordinates[a];
    return index;
}

START_TEST(reduction_preserves_order_in_any_layout)
{
    seed_random(1000 + _i);
    const reblas_type *types = type_sets[_i % 3];
    const bool is_fused = random_one_in(3);
    const struct shape shape = choose_shape();
    const struct shape result_shape =
        random_one_in(4) ? (struct shape){0} : make_random_broadcast(shape);
    reblas_program reduction = build_ordered_reduction(types, is_fused);
    struct model models[4], *result = &models[2], *fused = &models[3];
    models[0] = model_create(types[0], shape, NULL);
    models[1] = random_one_in(3)
                    ? model_create(types[1], make_random_broadcast(shape), NULL)
                    : model_create(types[1], shape, random_one_in(3) ? NULL : models[0].strides);
    *result = model_create(REBLAS_R_32U, result_shape, NULL);
    *fused = model_create(types[2], shape, random_one_in(3) ? NULL : models[0].strides);
    ASSERT_SUCCESS(is_fused
                       ? RUN(NULL, reduction, models[0].tensor, models[1].tensor, fused->tensor,
                             result->tensor)
                       : RUN(NULL, reduction, models[0].tensor, models[1].tensor, result->tensor));
    int64_t coordinates[MAX_TEST_RANK] = {0};
    do {
        const int x = (int)model_get_value(&models[0], &shape, coordinates);
        const int y = (int)model_get_value(&models[1], &shape, coordinates);
        const int64_t index = get_reduction_index(&shape, &result_shape, coordinates);
        uint32_t *total = model_get_element(result, &shape, coordinates);
        *total = (index ? *total : 0) * (2 * x + 9) + y + index;
        if (is_fused)
            store_number(types[2], model_get_element(fused, &shape, coordinates), x - y);
    } while (advance_coordinates(&shape, coordinates));
    check_and_free_models(_i, 4, models);
    OK(reblas_program_destroy(reduction));
}
END_TEST

SUITE(ON_GPU_SHARED, REPEATED(map_supports_any_layout, CASE_COUNT),
      REPEATED(reduction_preserves_order_in_any_layout, 2 * CASE_COUNT))
