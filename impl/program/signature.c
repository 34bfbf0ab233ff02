#include "program/signature.h"

#include <stdio.h>

_Static_assert(MAX_PROGRAM_ARGUMENTS + 3 <= (int)MAX_PARAMETERS,
               "an epilogue also takes value, row and column");

static struct function_operand *add_operand(struct function_signature *signature, int type,
                                            const char *kernel_name, const char *default_name)
{
    struct function_operand *operand = &signature->operands[signature->count++];
    *operand = (struct function_operand){
        .type = type, .passing = default_name ? PASS_VALUE : PASS_OUTPUT_POINTER};
    snprintf(operand->kernel_name, sizeof operand->kernel_name, "%s", kernel_name);
    snprintf(operand->default_name, sizeof operand->default_name, "%s",
             default_name ? default_name : "");
    signature->input_count += default_name != NULL;
    return operand;
}

/* Names `operand` letters[number], or the first letter and `number`: x, y, z, x3, x4 and so on. */
static void set_default_name(struct function_operand *operand, const char *letters,
                             unsigned char number)
{
    if (number < strlen(letters))
        snprintf(operand->default_name, sizeof operand->default_name, "%c", letters[number]);
    else
        snprintf(operand->default_name, sizeof operand->default_name, "%c%d", *letters, number);
}

static void add_arguments(struct function_signature *signature, const struct program *program,
                          int first, int end)
{
    unsigned char array_count = 0, parameter_count = 0, index_count = 0;
    for (const struct program_argument *argument = program->arguments + first;
         argument < program->arguments + end; ++argument) {
        const reblas_argument_kind kind = argument->kind;
        struct function_operand *operand =
            add_operand(signature, argument->type, "index", kind == REBLAS_OUTPUT ? NULL : "i");
        if (kind == REBLAS_INDEX) {
            set_default_name(operand, "ij", index_count++);
            continue;
        }
        snprintf(operand->kernel_name, sizeof operand->kernel_name, "%c.%s",
                 kind == REBLAS_PARAMETER ? 's' : 'e',
                 program->operand_specs[0][argument->operand].name);
        if (kind == REBLAS_PARAMETER)
            set_default_name(operand, "pq", parameter_count++);
        else if (kind != REBLAS_OUTPUT)
            set_default_name(operand, "xyz", array_count++);
        if (kind == PROGRAM_LOOP_ARRAY) {
            operand->is_array = true;
            operand->passing =
                argument->access == OPERAND_READ ? PASS_CONST_POINTER : PASS_OUTPUT_POINTER;
        }
    }
}

/* Returns the number of leading arguments that the transform takes. A gemm's multiply function
 * takes the arguments up to B, and its epilogue takes the rest. */
static int count_transform_arguments(const struct program *program)
{
    if (program->kind != REBLAS_PRODUCT)
        return program->argument_count - (program->kind == REBLAS_REDUCE);
    int end = 0;
    while (program->arguments[end++].operand != program->gemm_inputs[1])
        ;
    return end;
}

static void add_operands(struct function_signature *signature, const struct program *program,
                         reblas_function_role role)
{
    const int accumulator_type = program->accumulator_type;
    if (role == REBLAS_TRANSFORM)
        add_arguments(signature, program, 0, count_transform_arguments(program));
    if (role == REBLAS_COMBINE) {
        add_operand(signature, accumulator_type, "a", "a");
        add_operand(signature, accumulator_type, "b", "b");
    }
    if (role != REBLAS_FINISH) {
        if (program_has_accumulator(program))
            add_operand(signature, accumulator_type, "sum", NULL);
    } else if (program->kind == REBLAS_REDUCE) {
        add_operand(signature, accumulator_type, "sum", "a");
        add_operand(signature, program->type_combination.types[program->output], "result", NULL);
    } else {
        add_operand(signature, accumulator_type, "sum", "value");
        add_operand(signature, CUDA_R_64I, "row", "row");
        add_operand(signature, CUDA_R_64I, "column", "column");
        add_arguments(signature, program, count_transform_arguments(program),
                      program->argument_count);
    }
}

struct function_signature make_function_signature(const struct program *program,
                                                  reblas_function_role role)
{
    const reblas_convention convention = program->functions[role].convention;
    struct function_signature signature = {.returns_status = convention == REBLAS_WITH_STATUS};
    add_operands(&signature, program, role);
    const int output_count = signature.count - signature.input_count;
    const bool returns_value = convention == REBLAS_BY_VALUE && output_count > 0;
    signature.returned_index = returns_value ? signature.count - 1 : NONE;
    signature.parameter_count = signature.count - returns_value;
    const int first = signature.returns_status ? signature.input_count : 0;
    for (int i = 0; i < signature.parameter_count; ++i) {
        signature.order[i] = (first + i) % signature.count;
        if (convention == REBLAS_BY_POINTER && signature.operands[i].passing == PASS_VALUE)
            signature.operands[i].passing = PASS_INPUT_POINTER;
    }
    return signature;
}
