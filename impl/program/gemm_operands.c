#include "program/gemm_operands.h"

unsigned get_epilogue_array_mask(const struct program *program)
{
    return program->array_mask & ~(1U << program->gemm_inputs[0] | 1U << program->gemm_inputs[1]);
}

void init_epilogue_space(const struct call *call, bool has_accumulators,
                         struct iteration_space *space)
{
    iteration_space_init(space, call, &call->run->shape,
                         get_epilogue_array_mask(call->run->program), has_accumulators);
    if (space->rank == GEMM_RANK)
        iteration_space_move_axis(space, 0, AXIS_COLUMN);
    else
        iteration_space_insert_axis(space, AXIS_COLUMN, 1);
    space->axes[AXIS_ROW].counters[COUNTER_ROW] = 1;
    space->axes[AXIS_COLUMN].counters[COUNTER_COLUMN] = 1;
    space->axes[AXIS_BATCH].counters[COUNTER_INDEX] = 1;
}

struct gemm_operand_argument get_gemm_operand(const struct call *call, int input_index)
{
    const struct operand *input = &call->operands[call->run->program->gemm_inputs[input_index]];
    const int64_t *strides = input->tensor->axes.strides;
    return (struct gemm_operand_argument){get_tensor_data(input), strides[1 + input_index],
                                          strides[2 - input_index], strides[0]};
}
