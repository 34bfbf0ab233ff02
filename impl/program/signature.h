/* The inputs and outputs of each user function, and how its calling convention passes them. */
#ifndef REBLAS_PROGRAM_SIGNATURE_H
#define REBLAS_PROGRAM_SIGNATURE_H

#include "program/program.h"

enum passing {
    PASS_VALUE,
    PASS_INPUT_POINTER, /* points to a copy, so the function may omit const */
    PASS_CONST_POINTER,
    PASS_OUTPUT_POINTER,
};

struct function_operand {
    int type;
    enum passing passing;
    bool is_array;        /* a loop's array, which is already a pointer */
    char kernel_name[16]; /* the operand's name in operation.cuh */
    char default_name[8]; /* its default name in a user expression */
};

struct function_signature {
    struct function_operand operands[MAX_PARAMETERS]; /* the inputs, then the outputs */
    int input_count, count;

    /* For a named function: the index in `operands` of each parameter, and of the return value. */
    int order[MAX_PARAMETERS], parameter_count;
    int returned_index; /* NONE if the function returns void or a status */
    bool returns_status;
};

struct function_signature make_function_signature(const struct program *program,
                                                  reblas_function_role role);

#endif
