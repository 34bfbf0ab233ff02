#include "call/call.h"

void call_init(struct call *call, const struct call_context *context, const struct routine *routine,
               struct type_combination *types)
{
    /* Unused entries of `operands` stay uninitialized, to save time on every call. */
    call->context = *context;
    call->routine = routine;
    call->entry = types->entry;
    call->run = NULL;
    call->epilogue = NULL;
    call->types = types;
    call->moved_bytes = NULL;
    call->has_host_arrays = false;
    call->trace = (struct trace){context->name, ROUTE_NONE, "invalid call", 0};
    memset(call->parameters, 0, sizeof call->parameters);
    call->parameters[PARAMETER_EXECUTION] = types->execution;
    call->parameters[PARAMETER_COMPUTE] =
        CUBLAS_COMPUTE_32F; /* the default for native gemm in 16-bit types */
    call->parameters[PARAMETER_ALGO] = CUBLAS_GEMM_DEFAULT;
    for (int i = 0; i < routine->operand_count; ++i)
        call->operands[i] = (struct operand){
            .ld_or_inc = 1, .type = types->types[i], .access = routine->operand_specs[i].access};
}

int find_misaligned_operand(const struct call *call)
{
    for (int i = 0; i < call->routine->operand_count; ++i) {
        const struct operand *operand = &call->operands[i];
        const size_t alignment = call_get_spec(call, i)->kind == OPERAND_POINTER_BATCH
                                     ? sizeof(void *)
                                     : (size_t)get_type_alignment(operand->type);
        if (operand->location.memory_type != MEMORY_HOST &&
            ((uintptr_t)operand->data & (alignment - 1)))
            return i;
    }
    return -1;
}
