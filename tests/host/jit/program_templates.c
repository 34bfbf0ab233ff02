/* Every kernel template for users' programs compiles and links without a GPU. */
#include "programs.h"

#include "program/gemm_tiles.h"

/* The oldest architecture, and one that takes the other branch of every __CUDA_ARCH__ condition. */
static const int architectures[] = {75, 90};

static const struct variant reductions[] = {
    {TEMPLATE_REDUCE_ALL, .rank = 2, .reduced_rank = 2, .vector_width = 4, .vectors_can_wrap = 1,
     .lanes_per_result = 32},
    {TEMPLATE_REDUCE_AXES, .rank = 3, .reduced_rank = 1, .vector_width = 4, .vectorized_mask = 1,
     .lanes_per_result = 8},
    {TEMPLATE_REDUCE_AXES, .rank = 3, .reduced_rank = 2, .has_64_bit_offsets = 1},
    {TEMPLATE_REDUCE_AXES, .rank = 2, .reduced_rank = 1, .vector_width = 4, .vectors_can_wrap = 1}};

static void build_variant(reblas_program handle, struct variant variant, unsigned array_mask,
                          int architecture)
{
    struct program *program = (struct program *)handle;
    variant.array_mask = array_mask;
    variant.vector_width = (int)max_i64(variant.vector_width, 1);
    variant.loads_in_flight = 4;
    ck_assert_msg(!variant_build(program, &variant, architecture), "template %d: %s",
                  variant.template, get_last_error());
}

START_TEST(map_templates_build)
{
    static const struct variant maps[] = {
        {TEMPLATE_MAP, .vector_width = 4},
        {TEMPLATE_STRIDED_MAP, .rank = 3, .vector_width = 4, .vectorized_mask = 6,
         .broadcast_mask = 1},
        {TEMPLATE_STRIDED_MAP, .rank = 2, .vector_width = 4, .vectorized_mask = 6,
         .vectors_can_wrap = 1, .has_64_bit_offsets = 1},
        {TEMPLATE_TRANSPOSE_MAP, .rank = 2, .vector_width = 4, .vectorized_mask = 7,
         .transposed_mask = 3, .tile_rows = 64, .tile_columns = 64},
        {TEMPLATE_TRANSPOSE_MAP, .rank = 4, .transposed_mask = 1, .tile_rows = 4,
         .tile_columns = 1024}};
    reblas_program map = build_for_test(
        set_test_expression(make_program(REBLAS_MAP, NULL,
                                         ARGUMENTS(IN(REBLAS_R_8F_E4M3), INDEX, OUT(REBLAS_R_32F),
                                                   OUT(REBLAS_R_8F_E5M2))),
                            REBLAS_TRANSFORM, "x, i"));
    for (int i = 0; i < COUNT_OF(maps); ++i)
        build_variant(map, maps[i], 7, architectures[_i]);
}
END_TEST

START_TEST(reduction_templates_build)
{
    const int architecture = architectures[_i];
    reblas_program reduction = build_for_test(
        make_program(REBLAS_REDUCE, NULL, ARGUMENTS(IN(REBLAS_R_16BF), OUT(REBLAS_C_32F))));
    for (int i = 0; i < COUNT_OF(reductions); ++i) {
        struct variant later_stage = reductions[i];
        later_stage.reads_accumulators = true;
        later_stage.vector_width = 2;
        build_variant(reduction, reductions[i], 1, architecture);
        build_variant(reduction, later_stage, 0, architecture);
    }
}
END_TEST

/* sm_80 has its own FP64 MMA shape, and is the oldest architecture that uses tensor cores. */
static const struct {
    int architecture;
    reblas_type type;
} gemm_cases[] = {{75, REBLAS_R_16BF}, {75, REBLAS_R_8I},  {75, REBLAS_R_64F},  {75, REBLAS_C_64F},
                  {80, REBLAS_R_16BF}, {80, REBLAS_R_64F}, {90, REBLAS_R_16BF}, {90, REBLAS_R_8I},
                  {90, REBLAS_R_64F},  {90, REBLAS_C_64F}};

START_TEST(gemm_templates_build)
{
    const int architecture = gemm_cases[_i].architecture;
    const reblas_type type = gemm_cases[_i].type;
    reblas_program gemm = make_program(REBLAS_PRODUCT, NULL,
                                       ARGUMENTS(IN(type), IN(type), IN(REBLAS_R_32F), OUT(type)));
    ASSERT_SUCCESS(reblas_program_build(gemm, architecture));
    struct variant small_tile = get_default_gemm_variant((struct program *)gemm, architecture);
    small_tile.tile_rows = 32;
    small_tile.transposed_mask = 1;
    small_tile.has_vectorized_operands = false;
    build_variant(gemm, small_tile, 12, architecture);
    build_variant(gemm, reductions[2], 3, architecture);
    build_variant(gemm, (struct variant){TEMPLATE_STRIDED_MAP, .reads_accumulators = 1, .rank = 2},
                  12, architecture);
    build_variant(gemm,
                  (struct variant){TEMPLATE_TRANSPOSE_MAP, .reads_accumulators = 1, .rank = 2,
                                   .transposed_mask = 2, .tile_rows = 32, .tile_columns = 32},
                  12, architecture);
}
END_TEST

SUITE(ON_HOST, REPEATED(map_templates_build, COUNT_OF(architectures)),
      REPEATED(reduction_templates_build, COUNT_OF(architectures)),
      REPEATED(gemm_templates_build, COUNT_OF(gemm_cases)))
