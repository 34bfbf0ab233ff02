/* The table that REBLAS_REPORT prints when the process exits. */
#ifndef REBLAS_TRACE_REPORT_H
#define REBLAS_TRACE_REPORT_H

#include "loader/vendor_libraries.h"
#include "trace/trace.h"

void report_record_call(const struct trace *trace);

/* Records that reblas itself opened `path`, so that the report does not list it as bypassed. */
void report_vendor_library(enum library_id library, const char *path);

/* Records that the shim of `soname` forwards every call to the library at `path`. */
void report_fallback(const char *soname, const char *path, const char *reason);

#endif
