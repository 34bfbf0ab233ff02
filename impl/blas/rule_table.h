/* Finds the table of kernel selection rules that applies to a GPU. */
#ifndef REBLAS_BLAS_RULE_TABLE_H
#define REBLAS_BLAS_RULE_TABLE_H

#include "selection_rules.h"

enum rule_table get_rule_table(const struct gpu *gpu);

/* For the v2 fast path, which has no context. Returns the table that all visible GPUs share, or
 * RULES_NONE if their tables differ or the driver is not initialized. */
enum rule_table get_common_rule_table(void);

#endif
