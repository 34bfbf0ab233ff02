#include "blas/subcall.h"

#include "backend/cublas.h"
#include "blas/registry.h"
#include "staging/scalars.h"
#include "vendor/cublas_handle_pool.h"
#include "vendor/library.h"

/* The size that NVIDIA recommends for sm_90. */
enum { CUBLAS_WORKSPACE_BYTES = 32 << 20 };

/* A call without a handle has not allowed cuBLAS to round partial sums to 16 bits, nor to add
 * allocation nodes to a graph, which it does without a workspace. */
static cublasStatus_t set_private_modes(struct subcall_context *context)
{
    const struct queue *queue = &context->parent->queue;
    TRY(VENDOR(cublasSetMathMode)(context->handle,
                                  CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    if (!queue->is_capturing)
        return CUBLAS_STATUS_SUCCESS;
    TRY(workspace_acquire(queue, CUBLAS_WORKSPACE_BYTES, 0, &context->workspace));
    return VENDOR(cublasSetWorkspace_v2)(context->handle, context->workspace.memory,
                                         CUBLAS_WORKSPACE_BYTES);
}

/* cublasSetStream also restores the default workspace. */
static void restore_default_modes(const struct subcall_context *context)
{
    VENDOR(cublasSetMathMode)(context->handle, CUBLAS_DEFAULT_MATH);
    if (context->workspace.memory)
        VENDOR(cublasSetStream_v2)(context->handle, context->parent->queue.stream);
    workspace_release(&context->workspace);
}

cublasStatus_t subcall_context_open(struct subcall_context *context, const struct call *parent,
                                    bool uses_device_scalars)
{
    *context = (struct subcall_context){.parent = parent,
                                        .handle = parent->context.handle,
                                        .uses_device_scalars = uses_device_scalars};
    if (context->handle && parent->context.device_pointer_mode == uses_device_scalars)
        return CUBLAS_STATUS_SUCCESS;
    TRY(vendor_load(LIBRARY_CUBLAS));
    TRY(handle_acquire(&parent->queue, context->handle,
                       uses_device_scalars ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST,
                       &context->pooled));
    context->handle = context->pooled->handle;
    return parent->context.handle ? CUBLAS_STATUS_SUCCESS : set_private_modes(context);
}

void subcall_context_close(const struct subcall_context *context)
{
    if (!context->pooled)
        return;
    if (!context->parent->context.handle)
        restore_default_modes(context);
    handle_release(&context->parent->queue, context->pooled);
}

struct call make_subcall(const struct subcall_context *context, enum routine_id id)
{
    const struct call *parent = context->parent;
    struct call call;
    call_init(&call, &parent->context, &routines[id],
              find_type_combination(&routines[id], call_get_type(parent)));
    call.context.handle = context->handle;
    call.context.device_pointer_mode = context->uses_device_scalars;
    call.queue = parent->queue;
    return call;
}

cublasStatus_t make_unit_scalar(const struct subcall_context *context, int sign,
                                char *device_memory, struct operand *scalar)
{
    static const cuComplex floats[] = {{1, 0}, {-1, 0}};
    static const cuDoubleComplex doubles[] = {{1, 0}, {-1, 0}};
    *scalar = context->parent->operands[LEVEL3_ALPHA];
    const bool is_double = get_type_info(scalar->type)->real == CUDA_R_64F;
    const void *value = is_double ? (const void *)&doubles[sign < 0] : &floats[sign < 0];
    scalar->data = context->uses_device_scalars ? device_memory : (void *)value;
    return context->uses_device_scalars ? copy_scalar(&context->parent->queue, device_memory, false,
                                                      value, true, get_type_size(scalar->type))
                                        : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t run_gemm_subcall(const struct subcall_context *context,
                                const struct gemm_subcall *gemm)
{
    struct call call = make_subcall(context, ROUTINE_gemm);
    call.parameters[PARAMETER_TRANSA] = gemm->transa;
    call.parameters[PARAMETER_TRANSB] = gemm->transb;
    call.parameters[PARAMETER_M] = gemm->m;
    call.parameters[PARAMETER_N] = gemm->n;
    call.parameters[PARAMETER_K] = gemm->k;
    const struct operand operands[] = {gemm->alpha, gemm->a, gemm->b, gemm->beta, gemm->c};
    for (int i = 0; i < COUNT_OF(operands); ++i) {
        call.operands[i] = operands[i];
        call.operands[i].access = call_get_spec(&call, i)->access;
    }
    if (get_fallback_reason(&call))
        return run_cublas_routine(&call);
    const cublasStatus_t status = launch_builtin_kernel(&call);
    return get_launch_fallback_reason(status) ? run_cublas_routine(&call) : status;
}

const char *check_has_product(const struct call *call)
{
    const bool is_unreferenced = is_device_scalar(&call->operands[LEVEL3_ALPHA])
                                     ? call->routine->get_k(call) == 0
                                     : call_has_no_product(call);
    return is_unreferenced || !call->operands[GEMM_A].data || !call->operands[GEMM_B].data
               ? "nothing to multiply"
               : NULL;
}
