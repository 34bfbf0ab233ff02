/* Finds the type combination of a call whose arguments name its types, as those of GemmEx do. */
#ifndef REBLAS_CALL_TYPE_COMBINATION_H
#define REBLAS_CALL_TYPE_COMBINATION_H

#include "call/call.h"

/* `has_execution` and `has_compute` say whether PARAMETER_EXECUTION and PARAMETER_COMPUTE were
 * given. A compute type also sets the scalars' types. `call->types` becomes null if the routine
 * table lacks the combination. */
cublasStatus_t resolve_types(struct call *call, bool has_execution, bool has_compute);

#endif
