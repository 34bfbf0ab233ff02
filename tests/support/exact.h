/* Checks calls on multi-gigabyte operands, which are generated and compared on the device. */
#ifndef REBLAS_TESTS_EXACT_H
#define REBLAS_TESTS_EXACT_H

#include "test_problem.h"

/* `call` must have its dimensions, flags and strides set. The inputs make every sum exact, so a
 * multiplication must equal cuBLAS's, and a solve, which requires a unit diagonal, must invert the
 * corresponding multiplication. */
void assert_exact_result(struct call *call);

#endif
