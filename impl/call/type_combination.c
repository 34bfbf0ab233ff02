#include "call/type_combination.h"

#include "vendor/cublas_settings.h"

#include <inttypes.h>

static cublasStatus_t reject_compute_type(const struct call *call)
{
    return FAIL(CUBLAS_STATUS_NOT_SUPPORTED,
                "%s: compute type = %" PRId64 ", expected a cublasComputeType_t",
                call->context.name, call->parameters[PARAMETER_COMPUTE]);
}

/* Before CUDA 11 the compute type was a cudaDataType_t. The two enums' values are disjoint, and C
 * programs still pass old values to new sonames, so the value selects the interpretation. */
static cublasStatus_t translate_compute_type(struct call *call)
{
    int64_t *compute = &call->parameters[PARAMETER_COMPUTE];
    if (*compute >= CUBLAS_COMPUTE_16F)
        return CUBLAS_STATUS_SUCCESS;
    if (*compute == CUDA_R_16F)
        *compute = CUBLAS_COMPUTE_16F;
    else if (*compute == CUDA_R_32F || *compute == CUDA_C_32F)
        *compute = CUBLAS_COMPUTE_32F;
    else if (*compute == CUDA_R_64F || *compute == CUDA_C_64F)
        *compute = CUBLAS_COMPUTE_64F;
    else if (*compute == CUDA_R_32I)
        *compute = CUBLAS_COMPUTE_32I;
    else
        return reject_compute_type(call);
    /* Each pedantic compute type equals the non-pedantic type plus 1. */
    *compute += is_pedantic_math_mode(call->context.handle);
    return CUBLAS_STATUS_SUCCESS;
}

/* Finds the type of alpha and beta in the GemmEx family. Returns false if `compute` is unknown. */
static bool find_scale_type(int64_t compute, bool is_complex, cudaDataType_t *type)
{
    switch (compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC:
        *type = CUDA_R_16F;
        return true;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC:
        *type = CUDA_R_32I;
        return true;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
    case COMPUTE_64F_EMULATED_FIXEDPOINT:
        *type = is_complex ? CUDA_C_64F : CUDA_R_64F;
        return true;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
    case COMPUTE_32F_EMULATED_16BFX9:
        *type = is_complex ? CUDA_C_32F : CUDA_R_32F;
        return true;
    default:
        return false;
    }
}

static struct type_combination *find_matching_combination(const struct call *call,
                                                          bool matches_execution)
{
    const struct routine *routine = call->routine;
    for (struct type_combination *types = routine->type_combinations;
         types < routine->type_combinations + routine->type_combination_count; ++types) {
        bool is_match =
            !matches_execution || types->execution == call->parameters[PARAMETER_EXECUTION];
        for (int i = 0; is_match && i < routine->operand_count; ++i)
            is_match = types->types[i] == call->operands[i].type;
        if (is_match)
            return types;
    }
    return NULL;
}

cublasStatus_t resolve_types(struct call *call, bool has_execution, bool has_compute)
{
    struct operand *operands = call->operands;
    const int count = call->routine->operand_count;
    for (int i = 0; i < count; ++i)
        if (!get_type_info(operands[i].type))
            return FAIL(CUBLAS_STATUS_NOT_SUPPORTED,
                        "%s: the type of %s = %d, expected a cudaDataType_t", call->context.name,
                        call_get_spec(call, i)->name, operands[i].type);
    if (has_compute) {
        TRY(translate_compute_type(call));
        for (int i = 0; i < count; ++i)
            if (call_is_scalar(call, i) &&
                !find_scale_type(call->parameters[PARAMETER_COMPUTE],
                                 type_is_complex(call_get_output(call)->type), &operands[i].type))
                return reject_compute_type(call);
    }
    /* RotEx gives c the type of s, and reads only its real part. */
    if (call->routine->id == ROUTINE_rot)
        operands[ROT_C].type = get_type_info(operands[ROT_C].type)->real;
    call->types = find_matching_combination(call, has_execution);
    return CUBLAS_STATUS_SUCCESS;
}
