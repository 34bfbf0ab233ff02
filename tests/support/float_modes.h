/* Runs calls under each non-default floating-point environment. */
#ifndef REBLAS_TESTS_FLOAT_MODES_H
#define REBLAS_TESTS_FLOAT_MODES_H

#include "test_problem.h"

enum { FLOAT_MODE_COUNT = 5 };

/* `mode` selects one of the three directed rounding modes, FTZ with DAZ, or all exceptions
 * unmasked. Also clears the exception flags. */
void set_float_mode(int mode);

/* Asserts that the environment is unchanged since set_float_mode, and restores the default. */
void assert_and_reset_float_mode(void);

/* Asserts that every mode gives results bitwise equal to those of the default environment, for
 * random calls with normal and with subnormal operands in `memory`. */
void assert_independent_of_float_mode(const struct routine *routine, enum memory memory);

#endif
