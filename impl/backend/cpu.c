#include "backend/cpu.h"

#include "backend/cpu_blas.h"
#include "backend/cpu_loops.h"

#include <limits.h>

/* Returns the routine that implements `routine` on the CPU, with the same operand order. */
static const struct routine *get_cpu_routine(const struct routine *routine)
{
    routine = routine->unbatched ? routine->unbatched : routine;
    switch (routine->id) {
    case ROUTINE_gemm3m:
    case ROUTINE_syrkx:
    case ROUTINE_herkx:
        return &routines[ROUTINE_gemm];
    default:
        return routine;
    }
}

static struct type_combination *get_cpu_types(const struct call *call)
{
    const struct routine *routine = get_cpu_routine(call->routine);
    const struct routine *blas_routine =
        routine->id == ROUTINE_dotc && !type_is_complex(call_get_type(call))
            ? &routines[ROUTINE_dot]
            : routine;
    return blas_routine == call->routine ? call->types
                                         : find_type_combination(blas_routine, call_get_type(call));
}

static bool fits_32_bits(const struct call *call)
{
    for (int parameter = 0; parameter < PARAMETER_BATCH; ++parameter)
        if (call->parameters[parameter] > INT_MAX)
            return false;
    for (int i = 0; i < call->routine->operand_count; ++i) {
        if (call_is_scalar(call, i))
            continue;
        /* BLAS computes offsets into a vector or a packed matrix in its own integer type. */
        const struct footprint shape = call_get_footprint(call, i);
        const int64_t ld_or_inc = call->operands[i].ld_or_inc;
        if (ld_or_inc != (int)ld_or_inc ||
            (call_get_spec(call, i)->is_vector && footprint_get_span(&shape) > INT_MAX))
            return false;
    }
    return true;
}

cublasStatus_t cpu_prepare(const struct call *call)
{
    const struct cpu_loops *loops = get_cpu_loops(call_get_type(call));
    if (!call->types || !loops || call->routine->level == LEVEL_LAPACK)
        return FAIL(CUBLAS_STATUS_NOT_SUPPORTED, "%s in %s runs only on a GPU", call->routine->name,
                    get_type_info(call_get_type(call))->name);
    if (loops->routines[call->routine->id])
        return CUBLAS_STATUS_SUCCESS;
    if (!fits_32_bits(call))
        return FAIL(CUBLAS_STATUS_NOT_SUPPORTED,
                    "%s: a size is 2^31 or more, which the CPU BLAS does not support",
                    call->context.name);
    return cpu_blas_prepare(get_cpu_types(call));
}

static void advance_operand(struct operand *operand, int64_t elements)
{
    operand->data = (char *)operand->data + elements * get_type_size(operand->type);
}

/* Computes the triangle of syrkx or herkx with one gemm for each column. The operand order is that
 * of gemm. */
static void multiply_triangle(const struct call *call, struct type_combination *gemm_types)
{
    const bool is_hermitian = call->routine->symmetry == SYMMETRY_HERMITIAN;
    const bool is_transposed = call->parameters[PARAMETER_TRANSA] != CUBLAS_OP_N;
    const int transpose = get_transpose_operation(call->routine);
    const struct footprint shape = call_get_footprint(call, GEMM_C);
    const struct operand *beta = &call->operands[GEMM_BETA];
    double full_beta[2] = {0};
    memcpy(full_beta, beta->data, get_type_size(beta->type));
    for (int64_t j = 0; j < shape.columns; ++j) {
        const struct index_range rows = footprint_get_column_range(&shape, j);
        struct call column = *call;
        column.routine = &routines[ROUTINE_gemm];
        column.types = gemm_types;
        column.parameters[PARAMETER_M] = rows.end - rows.begin;
        column.parameters[PARAMETER_N] = 1;
        column.parameters[PARAMETER_TRANSA] = is_transposed ? transpose : CUBLAS_OP_N;
        column.parameters[PARAMETER_TRANSB] = is_transposed ? CUBLAS_OP_N : transpose;
        column.operands[GEMM_BETA].data = full_beta;
        advance_operand(&column.operands[GEMM_A],
                        rows.begin * (is_transposed ? call->operands[GEMM_A].ld_or_inc : 1));
        advance_operand(&column.operands[GEMM_B],
                        j * (is_transposed ? call->operands[GEMM_B].ld_or_inc : 1));
        advance_operand(&column.operands[GEMM_C], rows.begin + j * shape.pitch);
        const int size = get_type_size(call->operands[GEMM_C].type);
        char *imaginary = (char *)column.operands[GEMM_C].data + (j - rows.begin) * size + size / 2;
        if (is_hermitian)
            memset(imaginary, 0, size / 2);
        cpu_blas_run(&column);
        if (is_hermitian)
            memset(imaginary, 0, size / 2);
    }
}

/* cuBLAS's trmm reads B and writes C, but BLAS's trmm overwrites B. */
static void copy_b_to_c(struct call *trmm)
{
    struct operand *b = &trmm->operands[TRMM_B], *c = &trmm->operands[TRMM_C];
    const int64_t size = get_type_size(b->type);
    for (int64_t j = 0; b->data != c->data && j < trmm->parameters[PARAMETER_N]; ++j)
        memcpy((char *)c->data + j * c->ld_or_inc * size, (char *)b->data + j * b->ld_or_inc * size,
               trmm->parameters[PARAMETER_M] * size);
    *b = *c;
}

static bool reads_an_input(const struct call *call)
{
    for (int i = 0; i < call->routine->operand_count; ++i)
        if (!call_is_scalar(call, i) && call->operands[i].access == OPERAND_READ)
            return true;
    return false;
}

/* Some CPU BLAS libraries read arrays that a zero alpha or beta leaves unreferenced, so those cases
 * are handled here. Returns true if the routine must still run. */
static bool apply_zero_scalars(const struct call *call, const struct cpu_loops *loops)
{
    const int output = call->routine->output_operand;
    const struct operand_spec *spec = call_get_spec(call, output);
    if (!call_is_scalar(call, 0) || call_is_scalar(call, output) ||
        call->routine->id == ROUTINE_scal)
        return true;
    const struct operand *scale =
        spec->scale_operand == NO_SCALE_OPERAND ? NULL : &call->operands[spec->scale_operand];
    const bool has_product = reads_an_input(call);
    if (has_product ? scale && !(call->operands[output].access & OPERAND_READ)
                    : scale || spec->access == OPERAND_WRITTEN)
        loops->scale(call, output, scale);
    return has_product;
}

static void run_unbatched(struct call *call, struct type_combination *types)
{
    const enum routine_id id = call->routine->id;
    const struct cpu_loops *loops = get_cpu_loops(call_get_type(call));
    if (!apply_zero_scalars(call, loops))
        return;
    if (loops->routines[id]) {
        loops->routines[id](call);
    } else if (id == ROUTINE_syrkx || id == ROUTINE_herkx) {
        multiply_triangle(call, types);
    } else {
        if (id == ROUTINE_trmm)
            copy_b_to_c(call);
        call->types = types;
        cpu_blas_run(call);
    }
}

void cpu_run(const struct call *call)
{
    struct type_combination *types = get_cpu_types(call);
    const struct routine *routine = call->routine;
    struct call unbatched = *call;
    if (!routine->unbatched) {
        run_unbatched(&unbatched, types);
        return;
    }
    unbatched.routine = routine->unbatched;
    for (int64_t batch_index = 0; batch_index < call->parameters[PARAMETER_BATCH]; ++batch_index) {
        for (int i = 0; i < routine->operand_count; ++i) {
            struct operand *operand = &unbatched.operands[i];
            *operand = call->operands[i];
            if (operand->access && routine->operand_specs[i].kind == OPERAND_POINTER_BATCH)
                operand->data = ((void **)operand->data)[batch_index];
            else if (operand->access)
                advance_operand(operand, batch_index * operand->batch_stride);
        }
        run_unbatched(&unbatched, types);
    }
}

cublasStatus_t cpu_prepare_and_run(struct call *call)
{
    TRY(cpu_prepare(call));
    cpu_run(call);
    return CUBLAS_STATUS_SUCCESS;
}
