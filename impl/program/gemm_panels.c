#include "program/gemm_panels.h"

#include "memory/workspace.h"
#include "program/gemm_operands.h"
#include "program/map.h"
#include "program/reduce.h"
#include "vendor/cublas_handle_pool.h"
#include "vendor/library.h"

struct panel {
    int64_t starts[GEMM_RANK], extents[GEMM_RANK];
    int64_t strides[GEMM_RANK]; /* of `accumulators` */
    char *accumulators;
};

static const char *get_panel_input(const struct call *call, const struct panel *panel,
                                   int input_index)
{
    const struct gemm_operand_argument input = get_gemm_operand(call, input_index);
    const int64_t offset = panel->starts[input_index] * input.mn_stride +
                           panel->starts[AXIS_BATCH] * input.batch_stride;
    const int type = call->operands[call->run->program->gemm_inputs[input_index]].type;
    return (const char *)input.first + offset * get_type_size(type);
}

static cublasStatus_t accumulate_with_reduction(const struct call *call, const struct panel *panel)
{
    const struct program *program = call->run->program;
    struct iteration_space space;
    iteration_space_init(&space, call, &(struct axes){0},
                         program->array_mask & ~get_epilogue_array_mask(program), false);
    iteration_space_insert_axis(&space, 0, call->parameters[PARAMETER_K]);
    space.axes[0].counters[COUNTER_INDEX] = 1;
    for (int a = 0; a < GEMM_RANK; ++a) {
        iteration_space_insert_axis(&space, 1 + a, panel->extents[a]);
        space.axes[1 + a].counters[COUNTER_RESULT] = panel->strides[a];
    }
    for (int input_index = 0; input_index < 2; ++input_index) {
        const struct gemm_operand_argument input = get_gemm_operand(call, input_index);
        space.arrays[input_index].data = (char *)get_panel_input(call, panel, input_index);
        space.axes[0].strides[input_index] = input.k_stride;
        space.axes[1 + input_index].strides[input_index] = input.mn_stride;
        space.axes[1 + AXIS_BATCH].strides[input_index] = input.batch_stride;
    }
    return launch_reduce_over_space(call, &space, 1, panel->accumulators, true);
}

static cublasStatus_t accumulate_with_cublas(const struct call *call, const struct panel *panel)
{
    static const _Alignas(VECTOR_BYTES) double zero[2];
    const struct program *program = call->run->program;
    const struct run_argument *run_argument = &call->run->argument;
    const struct gemm_operand_argument a = get_gemm_operand(call, 0), b = get_gemm_operand(call, 1);
    const bool transposes_a = a.mn_stride != 1, transposes_b = b.k_stride != 1;
    const cudaDataType_t type = get_gemm_input_type(program, 0);
    const bool is_double = get_type_info(type)->real == CUDA_R_64F;
    TRY(vendor_load(LIBRARY_CUBLAS));
    struct private_handle *pooled;
    TRY(handle_acquire(&call->queue, NULL, CUBLAS_POINTER_MODE_HOST, &pooled));
    const cublasStatus_t status = VENDOR(cublasGemmStridedBatchedEx_64)(
        pooled->handle, run_argument->conjugates_a ? CUBLAS_OP_C : transposes_a,
        run_argument->conjugates_b ? CUBLAS_OP_C : transposes_b, panel->extents[AXIS_ROW],
        panel->extents[AXIS_COLUMN], call->parameters[PARAMETER_K], get_constant_one(type),
        get_panel_input(call, panel, 0), type, transposes_a ? a.mn_stride : a.k_stride,
        a.batch_stride, get_panel_input(call, panel, 1), type,
        transposes_b ? b.k_stride : b.mn_stride, b.batch_stride, zero, panel->accumulators,
        program->accumulator_type, panel->strides[AXIS_COLUMN], panel->strides[AXIS_BATCH],
        panel->extents[AXIS_BATCH], is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
        CUBLAS_GEMM_DEFAULT);
    handle_release(&call->queue, pooled);
    return status
               ? FAIL(status, "cublasGemmStridedBatchedEx_64 returned %s", get_status_name(status))
               : status;
}

static cublasStatus_t apply_epilogue(const struct call *call, const struct panel *panel)
{
    struct iteration_space space;
    init_epilogue_space(call, true, &space);
    for (int a = 0; a < GEMM_RANK; ++a) {
        struct axis *axis = &space.axes[a];
        for (int i = 1; i < space.array_count; ++i)
            space.arrays[i].data +=
                panel->starts[a] * axis->strides[i] * space.arrays[i].element_bytes;
        for (int i = 0; i < COUNTER_COUNT; ++i)
            space.origins[i] += panel->starts[a] * axis->counters[i];
        axis->extent = panel->extents[a];
        axis->strides[0] = panel->strides[a];
    }
    space.arrays[0].data = panel->accumulators;
    return launch_map_over_space(call, &space);
}

/* Halves the batch extent, and then the larger of the other two, until the panel has at most
 * `max_elements`. Halved extents are rounded up to a multiple of cuBLAS's tile size. Sets `strides`
 * and returns the panel's element count. */
static int64_t select_panel_size(int64_t *extents, int64_t *strides, int64_t max_elements,
                                 int alignment)
{
    enum { CUBLAS_TILE_MULTIPLE = 256 };
    for (;;) {
        strides[AXIS_ROW] = 1;
        strides[AXIS_COLUMN] = round_up(extents[AXIS_ROW], alignment);
        strides[AXIS_BATCH] = strides[AXIS_COLUMN] * extents[AXIS_COLUMN];
        if (strides[AXIS_BATCH] * extents[AXIS_BATCH] <= max_elements)
            return strides[AXIS_BATCH] * extents[AXIS_BATCH];
        int64_t *larger_extent = &extents[extents[AXIS_COLUMN] >= extents[AXIS_ROW]];
        if (extents[AXIS_BATCH] > 1)
            extents[AXIS_BATCH] = ceil_div(extents[AXIS_BATCH], 2);
        else
            *larger_extent = round_up(ceil_div(*larger_extent, 2), CUBLAS_TILE_MULTIPLE);
    }
}

static bool advance_panel(struct panel *panel, const int64_t *panel_extents,
                          const int64_t *problem_extents)
{
    for (int a = 0; a < GEMM_RANK; ++a) {
        if ((panel->starts[a] += panel_extents[a]) < problem_extents[a])
            return true;
        panel->starts[a] = 0;
    }
    return false;
}

cublasStatus_t launch_gemm_panels(const struct call *call, bool uses_cublas, bool *has_written_c)
{
    const int64_t problem_extents[] = {call->parameters[PARAMETER_M], call->parameters[PARAMETER_N],
                                       call->parameters[PARAMETER_BATCH]};
    const int accumulator_bytes = get_type_size(call->run->program->accumulator_type);
    int64_t panel_extents[GEMM_RANK];
    struct panel panel = {0};
    SCOPED_WORKSPACE(workspace);
    memcpy(panel_extents, problem_extents, sizeof panel_extents);
    const int64_t element_count =
        select_panel_size(panel_extents, panel.strides, MAX_WORKSPACE_BYTES / accumulator_bytes,
                          uses_cublas ? VECTOR_BYTES / accumulator_bytes : 1);
    TRY(workspace_acquire(&call->queue, element_count * accumulator_bytes, 0, &workspace));
    panel.accumulators = workspace.memory;
    cublasStatus_t status;
    do {
        for (int a = 0; a < GEMM_RANK; ++a)
            panel.extents[a] = min_i64(panel_extents[a], problem_extents[a] - panel.starts[a]);
        status = uses_cublas ? accumulate_with_cublas(call, &panel)
                             : accumulate_with_reduction(call, &panel);
        if (status == CUBLAS_STATUS_SUCCESS)
            status = apply_epilogue(call, &panel);
        *has_written_c |= status == CUBLAS_STATUS_SUCCESS;
    } while (status == CUBLAS_STATUS_SUCCESS &&
             advance_panel(&panel, panel_extents, problem_extents));
    return status;
}
