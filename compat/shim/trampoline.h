/* A trampoline saves a call's argument registers, gets the call's target
 * from a resolver, and jumps there with the arguments and the return address unchanged. */
#ifndef REBLAS_COMPAT_SHIM_TRAMPOLINE_H
#define REBLAS_COMPAT_SHIM_TRAMPOLINE_H

#include "base/untyped_call.h"

/* The saved registers, followed by the return address and the stack arguments. */
struct call_frame {
    double float_registers[FLOAT_REGISTER_COUNT][2];
    intptr_t integer_registers[INTEGER_REGISTER_COUNT], rax;
    uintptr_t return_address;
    intptr_t stack[];
};

/* `index` counts only the integer and pointer arguments. */
static inline intptr_t get_integer_argument(const struct call_frame *frame, int index)
{
    return index < INTEGER_REGISTER_COUNT ? frame->integer_registers[index]
                                          : frame->stack[index - INTEGER_REGISTER_COUNT];
}

/* The initial jump target of every export, until export_resolve replaces it. */
void export_trampoline(void);

#endif
