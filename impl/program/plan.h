/* The plan format: a loop's description as a JSON file, specified in docs/loops.md. Users store
 * plans, so any change needs a new version, and all older versions must still load. */
#ifndef REBLAS_PROGRAM_PLAN_H
#define REBLAS_PROGRAM_PLAN_H

#include "program/program.h"

#define PLAN_FORMAT "reblas loop plan"
enum { PLAN_VERSION = 1, MAX_PLAN_BYTES = 256 << 20 };

/* The plan's keywords, indexed by the values that they encode. */
extern const char *const plan_intents[(OPERAND_READ | OPERAND_WRITTEN) + 1];
extern const char *const plan_conventions[CONVENTION_COUNT];
extern const char *const plan_options[OPTION_KIND_COUNT];

#endif
