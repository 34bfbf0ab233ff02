/* Access to a reblas_context. A null `context` selects the calling thread's default context. */
#ifndef REBLAS_API_CONTEXT_H
#define REBLAS_API_CONTEXT_H

#include "call/call.h"

#include <reblas.h>

struct deferred_errors;

/* `name` is the API function's name, for messages and traces. */
struct call_context make_call_context(reblas_context context, const char *name);
cublasStatus_t open_context_queue(reblas_context context, struct queue *queue);
struct deferred_errors *get_deferred_errors(reblas_context context);

#endif
