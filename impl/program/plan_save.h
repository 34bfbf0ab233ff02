/* Writes a loop program as a plan file. */
#ifndef REBLAS_PROGRAM_PLAN_SAVE_H
#define REBLAS_PROGRAM_PLAN_SAVE_H

#include "program/plan.h"

cublasStatus_t plan_save(const struct program *program, const char *path);

#endif
