#include "blas/gemm_output.h"

#include "launch/launch_kernel.h"

struct matrix_batch offset_matrix_batch(struct matrix_batch batch, int64_t row, int64_t column,
                                        int64_t entry)
{
    const int64_t offset = row * batch.matrix.row_stride + column * batch.matrix.column_stride;
    if (batch.addressing.is_pointer_array) {
        batch.matrix.first += entry * (int64_t)sizeof(void *);
        batch.addressing.stride += offset;
    } else if (batch.matrix.first) {
        batch.matrix.first += offset + entry * batch.addressing.stride;
    }
    return batch;
}

struct gemm_output make_gemm_output(const struct call *call)
{
    const struct matrix_batch d = make_matrix_batch(call, GEMM_C, CUBLAS_OP_N);
    struct gemm_output output = {.d = d,
                                 .c = d,
                                 .alpha = make_scalar_argument(call, GEMM_ALPHA),
                                 .beta = make_scalar_argument(call, GEMM_BETA),
                                 .m = call->parameters[PARAMETER_M],
                                 .n = call->parameters[PARAMETER_N],
                                 .has_narrow_scalars =
                                     get_type_size(call->operands[GEMM_ALPHA].type) == 2};
    const struct epilogue_argument *epilogue = call->epilogue;
    if (!epilogue)
        return output;
    const int64_t size = d.matrix.row_stride;
    output.c =
        (struct matrix_batch){{(char *)epilogue->addend, size, epilogue->addend_ld * size, false},
                              {epilogue->addend_batch_stride * size, false}};
    output.bias = (struct matrix_batch){{(char *)epilogue->bias, size, 0, false},
                                        {epilogue->bias_batch_stride * size, false}};
    output.activation = epilogue->activation;
    return output;
}

void transpose_gemm_output(struct gemm_output *output)
{
    const int64_t m = output->m;
    output->m = output->n;
    output->n = m;
    output->d.matrix = transpose_matrix(output->d.matrix);
    output->c.matrix = transpose_matrix(output->c.matrix);
    output->bias.matrix = transpose_matrix(output->bias.matrix);
}
