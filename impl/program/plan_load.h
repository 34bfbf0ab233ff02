/* Reads a loop program from a plan file. */
#ifndef REBLAS_PROGRAM_PLAN_LOAD_H
#define REBLAS_PROGRAM_PLAN_LOAD_H

#include "program/plan.h"

/* Sets `*loaded` to a new program, which is not yet built. */
cublasStatus_t plan_load(const char *path, struct program **loaded);

#endif
