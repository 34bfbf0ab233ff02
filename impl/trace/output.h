/* Writes to the destination of the log or the report. */
#ifndef REBLAS_TRACE_OUTPUT_H
#define REBLAS_TRACE_OUTPUT_H

/* Opens `destination`, the value of REBLAS_LOG or REBLAS_REPORT. Returns stderr after a failure. */
int trace_open(const char *destination);

/* Prints with a single write, so that the output of threads and processes does not interleave. The
 * first failed write is reported on stderr. */
__attribute__((format(printf, 2, 3))) void trace_print(int file, const char *format, ...);

#endif
