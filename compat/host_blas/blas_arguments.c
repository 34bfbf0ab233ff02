#include "host_blas/blas_arguments.h"

#include "call/check.h"
#include "call/flags.h"
#include "call/raw_arguments.h"

/* The first value of each CBLAS enum. The values of an enum are consecutive. */
enum { ROW_MAJOR = 101, COLUMN_MAJOR, NO_TRANSPOSE = 111, UPPER = 121, NON_UNIT = 131, LEFT = 141 };

raw_argument read_blas_flag(const struct blas_symbol *symbol, enum parameter flag,
                            raw_argument argument)
{
    if (!symbol->is_cblas)
        return parse_flag(*(const char *)argument, get_flag_letters(flag));
    const raw_argument value = (int)argument;
    return flag == PARAMETER_UPLO   ? UPPER + 1 - value
           : flag == PARAMETER_SIDE ? value - LEFT
           : flag == PARAMETER_DIAG ? value - NON_UNIT
                                    : value - NO_TRANSPOSE;
}

static raw_argument encode_cblas_flag(enum parameter flag, raw_argument value)
{
    return flag == PARAMETER_UPLO   ? UPPER + 1 - value
           : flag == PARAMETER_SIDE ? LEFT + value
           : flag == PARAMETER_DIAG ? NON_UNIT + value
                                    : NO_TRANSPOSE + value;
}

/* CBLAS passes a real scalar by value. */
static bool is_real_scalar(const struct call *call, const struct argument *argument)
{
    return argument->kind == ARGUMENT_DATA && call_is_scalar(call, argument->index) &&
           !type_is_complex(call->operands[argument->index].type);
}

static void swap_values(int64_t *a, int64_t *b)
{
    const int64_t first = *a;
    *a = *b;
    *b = first;
}

/* A row-major matrix is the transpose of a column-major one. Invalid flags remain invalid. */
static void convert_to_column_major(struct call *call, struct blas_scalar *alpha)
{
    int64_t *parameters = call->parameters;
    const struct routine *routine = call->routine;
    parameters[PARAMETER_UPLO] ^= 1;
    if (routine->family != FAMILY_RANK_K)
        swap_values(&parameters[PARAMETER_M], &parameters[PARAMETER_N]);
    if (routine->id == ROUTINE_gemm) {
        const struct operand first = call->operands[LEVEL3_A];
        call->operands[LEVEL3_A] = call->operands[LEVEL3_B];
        call->operands[LEVEL3_B] = first;
        swap_values(&parameters[PARAMETER_TRANSA], &parameters[PARAMETER_TRANSB]);
        return;
    }
    if (routine->family != FAMILY_RANK_K) {
        parameters[PARAMETER_SIDE] ^= 1;
        return;
    }
    const int64_t transpose = get_transpose_operation(routine);
    if (parameters[PARAMETER_TRANSA] == CUBLAS_OP_C && !type_is_complex(call_get_type(call)))
        parameters[PARAMETER_TRANSA] = CUBLAS_OP_T;
    if (parameters[PARAMETER_TRANSA] == CUBLAS_OP_N || parameters[PARAMETER_TRANSA] == transpose)
        parameters[PARAMETER_TRANSA] = transpose - parameters[PARAMETER_TRANSA];
    if (routine->id == ROUTINE_her2k && call->operands[LEVEL3_ALPHA].data) {
        const int size = get_type_size(call_get_type(call));
        call->operands[LEVEL3_ALPHA].data =
            memcpy(alpha->bytes, call->operands[LEVEL3_ALPHA].data, size);
        negate_last_real(alpha->bytes, size);
    }
}

/* Returns the 1-based position of the argument that convert_to_column_major moved to `position`. */
static int get_row_major_position(const struct routine *routine, int position)
{
    static const char *const swapped_pairs[] = {"m", "n", "transa", "transb", "lda", "ldb"};
    const int count = routine->id == ROUTINE_gemm ? 6 : routine->family == FAMILY_RANK_K ? 0 : 2;
    const struct argument *arguments = routine->signature.arguments;
    for (int i = 0; i < count; ++i)
        for (int other = 0; other < routine->signature.count; ++other)
            if (strcmp(arguments[position - 1].name, swapped_pairs[i]) == 0 &&
                strcmp(arguments[other].name, swapped_pairs[i ^ 1]) == 0)
                return other + 1;
    return position;
}

int unpack_blas_arguments(struct call *call, const struct blas_symbol *symbol, bool is_ilp64,
                          const struct call_frame *frame, struct blas_scalar *alpha)
{
    const struct signature *signature = &call->routine->signature;
    const int count = count_blas_arguments(call->routine);
    raw_argument raw_arguments[MAX_ARGUMENTS] = {0};
    for (int i = 0, position = symbol->is_cblas, float_index = 0; i < signature->count; ++i) {
        const struct argument *argument = &signature->arguments[i];
        /* trmm's C and ldc repeat B and ldb. */
        if (i >= count)
            raw_arguments[i] = raw_arguments[i - 2];
        else if (symbol->is_cblas && is_real_scalar(call, argument))
            raw_arguments[i] = (raw_argument)frame->float_registers[float_index++];
        else if (argument->kind == ARGUMENT_DATA)
            raw_arguments[i] = get_integer_argument(frame, position++);
        else if (is_flag(argument))
            raw_arguments[i] =
                read_blas_flag(symbol, argument->index, get_integer_argument(frame, position++));
        else
            raw_arguments[i] =
                read_blas_integer(symbol, is_ilp64, get_integer_argument(frame, position++));
    }
    signature->unpack(call, raw_arguments);
    const int order = symbol->is_cblas ? (int)get_integer_argument(frame, 0) : COLUMN_MAJOR;
    if (order != ROW_MAJOR && order != COLUMN_MAJOR)
        return 1;
    if (order == ROW_MAJOR)
        convert_to_column_major(call, alpha);
    const int invalid_position = get_first_invalid_argument(call);
    if (!invalid_position)
        return 0;
    return (order == ROW_MAJOR ? get_row_major_position(call->routine, invalid_position)
                               : invalid_position) +
           symbol->is_cblas;
}

void pack_blas_arguments(const struct call *call, bool is_cblas, struct blas_arguments *arguments)
{
    *arguments = (struct blas_arguments){.integers = {COLUMN_MAJOR}};
    if (!is_cblas) {
        pack_fortran_arguments(call, arguments->integers, arguments->values);
        return;
    }
    for (int i = 0, position = 1, real_count = 0; i < count_blas_arguments(call->routine); ++i) {
        const struct argument *argument = &call->routine->signature.arguments[i];
        const raw_argument value = get_raw_argument(call, argument);
        if (is_real_scalar(call, argument))
            memcpy(&arguments->reals[real_count++], (const void *)value,
                   call_get_scalar_bytes(call, argument->index));
        else
            arguments->integers[position++] =
                is_flag(argument) ? encode_cblas_flag(argument->index, value) : value;
    }
}
