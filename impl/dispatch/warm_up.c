#include "dispatch/warm_up.h"

#include "dispatch/dispatch.h"
#include "memory/pool.h"
#include "vendor/library.h"

enum { ORDER = 1024 };

static cublasStatus_t run_gemm(const struct queue *queue, cudaDataType_t type, char *input,
                               char *output)
{
    static const struct call_context context = {.name = "warm-up"};
    const struct routine *gemm = &routines[ROUTINE_gemm];
    struct call call;
    call_init(&call, &context, gemm, find_type_combination(gemm, type));
    call.queue = *queue;
    call.parameters[PARAMETER_M] = call.parameters[PARAMETER_N] = call.parameters[PARAMETER_K] =
        ORDER;
    for (int i = 0; i < gemm->operand_count; ++i) {
        struct operand *operand = &call.operands[i];
        const bool is_scalar = call_is_scalar(&call, i);
        operand->data = is_scalar ? (void *)get_constant_one(type) : i == GEMM_C ? output : input;
        operand->ld_or_inc = ORDER;
        operand->location =
            (struct location){is_scalar ? MEMORY_HOST : MEMORY_DEVICE, queue->gpu->device};
    }
    return run_on_device(&call);
}

cublasStatus_t warm_up_gemm(const struct queue *queue, cudaDataType_t type)
{
    const size_t bytes = (size_t)ORDER * ORDER * get_type_size(type);
    char *memory;
    TRY(pool_allocate(queue, 2 * bytes, &memory));
    driver.cuMemsetD8Async((CUdeviceptr)memory, 0, 2 * bytes, queue->stream);
    const cublasStatus_t status = run_gemm(queue, type, memory, memory + bytes);
    pool_free(queue, memory);
    TRY(status);
    TRY(queue_wait(queue));
    return vendor_load(LIBRARY_CUBLAS);
}
