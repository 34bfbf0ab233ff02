/* Runs commands that test many cases and print a line containing FAILED for each failure. */
#ifndef REBLAS_TESTS_CHECKED_OUTPUT_H
#define REBLAS_TESTS_CHECKED_OUTPUT_H

/* Asserts that the command succeeds and prints no FAILED, and returns its output. The output is
 * also streamed to stdout, because Check truncates messages and a run may hang. */
__attribute__((format(printf, 1, 2))) const char *run_and_check_output(const char *format, ...);

/* An awk filter that totals the calls in reblas reports by route. */
#define CALLS_BY_ROUTE                                                                             \
    "awk '$2 ~ /^[0-9]+$/ { calls[$3] += $2 } /^bypassed/ { print } "                              \
    "END { for (route in calls) print calls[route], \"calls on route\", route }'"

#endif
