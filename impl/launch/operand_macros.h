/* Writes the macros through which a kernel template declares its operands. */
#ifndef REBLAS_LAUNCH_OPERAND_MACROS_H
#define REBLAS_LAUNCH_OPERAND_MACROS_H

#include "call/routine.h"

#include <stdio.h>

/* Writes one entry of the ARRAYS(X) macro. */
void write_arrays_macro_entry(FILE *text, int index, const char *name, int type, int access);

/* Writes the definition of SCALARS(X), without the final newline. */
void write_scalars_macro(FILE *text, const struct routine *routine,
                         const struct type_combination *types);

#endif
