/* Generates the source through which kernels call a program's user functions. */
#ifndef REBLAS_PROGRAM_FUNCTIONS_H
#define REBLAS_PROGRAM_FUNCTIONS_H

#include "program/program.h"

/* Sets program->functions_source, which must precede operation.cuh, and program->prototypes. */
cublasStatus_t write_functions(struct program *program);

/* Generates the source that is appended to fragment number `fragment`. That source checks the
 * signatures of the functions that the fragment declares, and defines adapters through which
 * kernels call them without the fragment's types. The caller frees `*appendix`. */
cublasStatus_t write_fragment_adapters(const struct program *program, int fragment,
                                       char **appendix);

#endif
