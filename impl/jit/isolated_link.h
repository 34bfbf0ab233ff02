/* Links in a subprocess. nvJitLink does not validate its inputs: corrupt code can make it crash,
 * hang or exhaust memory, so users' compiled code is never linked in the application's process. */
#ifndef REBLAS_JIT_ISOLATED_LINK_H
#define REBLAS_JIT_ISOLATED_LINK_H

#include "jit/link.h"

/* As link_in_process, except that a crash or a timeout gives INVALID_VALUE. */
cublasStatus_t link_in_subprocess(const struct link_request *request, struct blob *output);

/* Runs in the helper process: decodes a request and links it. */
cublasStatus_t execute_link_request(struct blob message, struct blob *output);

#endif
