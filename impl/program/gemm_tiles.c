#include "program/gemm_tiles.h"

#include "program/gemm_operands.h"

enum { MAX_TILE_SIZE = 128, MIN_TILE_SIZE = 32, MIN_TENSOR_CORE_SM = 80 };

/* Selects the template, and the largest tile whose accumulators fit in registers. */
static void select_tile(const struct program *program, int architecture, struct variant *variant)
{
    const int64_t bytes = get_max_gemm_element_bytes(program);
    const int type = get_gemm_input_type(program, 0);
    const bool uses_tensor_cores =
        architecture >= MIN_TENSOR_CORE_SM && is_plus_times_gemm(program);
    variant->template = uses_tensor_cores && get_type_size(type) == 2 ? TEMPLATE_BLOCK_MMA_F16
                        : uses_tensor_cores && type == CUDA_R_64F     ? TEMPLATE_BLOCK_MMA_F64
                                                                      : TEMPLATE_BLOCK_SIMT;
    variant->tile_rows = bytes <= 8    ? MAX_TILE_SIZE
                         : bytes <= 16 ? MAX_TILE_SIZE / 2
                                       : MIN_TILE_SIZE;
    variant->tile_columns = bytes <= 4    ? MAX_TILE_SIZE
                            : bytes <= 16 ? MAX_TILE_SIZE / 2
                                          : MIN_TILE_SIZE;
}

struct variant get_default_gemm_variant(const struct program *program, int architecture)
{
    const unsigned array_mask = get_epilogue_array_mask(program);
    const int vector_width = get_max_vector_width(program, array_mask, false);
    struct variant variant = {
        .array_mask = array_mask,
        .rank = GEMM_RANK,
        .vector_width = vector_width,
        .vectorized_mask = vector_width > 1 ? get_full_array_mask(array_mask) : 0,
        .transposed_mask = 2,
        .has_vectorized_operands = !type_is_struct(get_gemm_input_type(program, 0)) &&
                                   !type_is_struct(get_gemm_input_type(program, 1))};
    select_tile(program, architecture, &variant);
    return variant;
}

static int64_t get_tile_count(const struct call *call, const struct variant *variant)
{
    return ceil_div(call->parameters[PARAMETER_M], variant->tile_rows) *
           ceil_div(call->parameters[PARAMETER_N], variant->tile_columns) *
           call->parameters[PARAMETER_BATCH];
}

static void shrink_tile(const struct call *call, struct variant *variant)
{
    const bool has_fixed_columns = variant->template != TEMPLATE_BLOCK_SIMT;
    const int64_t m = call->parameters[PARAMETER_M], n = call->parameters[PARAMETER_N];
    while (variant->tile_rows > MIN_TILE_SIZE && m <= variant->tile_rows / 2)
        variant->tile_rows /= 2;
    while (!has_fixed_columns && variant->tile_columns > MIN_TILE_SIZE &&
           n <= variant->tile_columns / 2)
        variant->tile_columns /= 2;
    while (variant->tile_rows > MIN_TILE_SIZE &&
           get_tile_count(call, variant) < call->queue.gpu->sm_count) {
        variant->tile_rows /= 2;
        if (!has_fixed_columns)
            variant->tile_columns = (int)min_i64(variant->tile_columns, variant->tile_rows);
    }
}

static bool is_k_contiguous(const struct gemm_operand_argument *input)
{
    return input->k_stride == 1 && input->mn_stride != 1;
}

static bool can_vectorize_input(const struct gemm_operand_argument *input, int type,
                                int64_t outer_extent, int64_t k)
{
    const bool has_contiguous_k = is_k_contiguous(input);
    const int64_t alignment_bits =
        (has_contiguous_k ? k | input->mn_stride : outer_extent | input->k_stride) |
        input->batch_stride;
    return !type_is_struct(type) && (has_contiguous_k || input->mn_stride == 1) &&
           ((uintptr_t)input->first | alignment_bits * get_type_size(type)) % VECTOR_BYTES == 0;
}

cublasStatus_t launch_gemm_tiles(const struct call *call)
{
    const struct program *program = call->run->program;
    const int64_t m = call->parameters[PARAMETER_M], n = call->parameters[PARAMETER_N];
    struct gemm_epilogue_argument argument = {.k = call->parameters[PARAMETER_K],
                                              .a = get_gemm_operand(call, 0),
                                              .b = get_gemm_operand(call, 1)};
    struct iteration_space space;
    init_epilogue_space(call, false, &space);
    struct variant variant = make_scalar_variant(&space, TEMPLATE_BLOCK_SIMT, max_i64(m, n));
    select_tile(program, call->queue.gpu->architecture, &variant);
    shrink_tile(call, &variant);
    if (m % space.vector_width == 0)
        vectorize_variant(&space, AXIS_ROW, AXIS_ROW + 1, space.vector_width, &variant);
    variant.transposed_mask = is_k_contiguous(&argument.a) | is_k_contiguous(&argument.b) << 1;
    variant.has_vectorized_operands =
        can_vectorize_input(&argument.a, get_gemm_input_type(program, 0), m, argument.k) &&
        can_vectorize_input(&argument.b, get_gemm_input_type(program, 1), n, argument.k);
    argument.tiles = (struct tile_grid_argument){ceil_div(n, variant.tile_columns),
                                                 ceil_div(m, variant.tile_rows)};
    return iteration_space_launch(call, &space, &variant, 0, get_tile_count(call, &variant),
                                  &argument);
}
