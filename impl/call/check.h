/* The argument checks of every routine and interface. */
#ifndef REBLAS_CALL_CHECK_H
#define REBLAS_CALL_CHECK_H

#include "call/call.h"

/* Returns the 1-based position, as the reference BLAS counts, of the first invalid size, flag,
 * increment or leading dimension; or 0. */
static inline int get_first_invalid_argument(const struct call *call)
{
    /* In level 1, every size and increment is valid. */
    return call->routine->level > 1 ? call->routine->find_invalid_argument(call) : 0;
}

/* Returns INVALID_VALUE for the argument at the 1-based `position`. */
cublasStatus_t reject_argument(const struct call *call, int position);

/* Returns INVALID_VALUE for a null pointer to an operand that the call references. */
cublasStatus_t reject_null_operand(const struct call *call, int operand);

/* The 1-based position of the invalid argument in this thread's last call, or 0. */
int get_last_invalid_argument(void);
void clear_invalid_argument(void);

#endif
