/* Builds a program: resolves its defaults, and creates its routine and its first kernel. */
#ifndef REBLAS_PROGRAM_BUILD_H
#define REBLAS_PROGRAM_BUILD_H

#include "program/program.h"

/* Fails if `program` lacks a required argument, function or fragment. */
cublasStatus_t program_check(const struct program *program);

/* `loads_kernel` needs a current CUDA context. After a failed first build, `program` can still be
 * modified. */
cublasStatus_t program_build(struct program *program, int architecture, bool loads_kernel);

void program_destroy(struct program *program);

#endif
