/* Links compiled code into a cubin with nvJitLink. No GPU is required. */
#ifndef REBLAS_JIT_LINK_H
#define REBLAS_JIT_LINK_H

#include "base/status.h"
#include "jit/blob.h"
#include "jit/target.h"

#include <stdbool.h>

enum { MAX_FRAGMENTS = 64 };

enum code_format { FORMAT_SOURCE, FORMAT_LTO_IR, FORMAT_FATBIN, FORMAT_PTX };

/* For PTX, code.size includes the terminating NUL. */
struct link_input {
    const char *name;
    enum code_format format;
    struct blob code;
};

struct link_request {
    const struct link_input *inputs; /* reblas's code, then up to MAX_FRAGMENTS fragments */
    int input_count;
    struct gpu_target target;
    bool emits_ptx; /* NUL-terminated PTX instead of a cubin; every input must hold LTO-IR */
};

/* Only for inputs that this process compiled; see jit/isolated_link.h for others. nvJitLink must be
 * loaded. */
cublasStatus_t link_in_process(const struct link_request *request, struct blob *output);

#endif
