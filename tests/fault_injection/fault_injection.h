/* Makes each host and device allocation of libreblas fail in turn. An allocation is identified by
 * its call stack and that stack's occurrence count within the attempt, so allocations that a
 * process makes only once also fail. */
#ifndef REBLAS_TESTS_FAULT_INJECTION_H
#define REBLAS_TESTS_FAULT_INJECTION_H

#include <reblas.h>

/* The operation under test. It must check its outputs, release its resources, and return the first
 * nonzero status. */
typedef reblas_status tested_operation(void *context);

/* Repeats `operation` until each of its allocations has failed once. Every error message must name
 * the cause, and the last attempt, which has no injected failure, must succeed. Returns the number
 * of injected failures. */
int fail_each_allocation(tested_operation *operation, void *context);

/* Returns the number of live host and device-pool allocations of libreblas. */
int count_live_allocations(void);

#endif
