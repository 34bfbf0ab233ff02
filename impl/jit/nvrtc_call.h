/* One invocation of NVRTC, in this process or in the helper process. */
#ifndef REBLAS_JIT_NVRTC_CALL_H
#define REBLAS_JIT_NVRTC_CALL_H

#include "base/status.h"
#include "jit/blob.h"
#include "jit/target.h"

#include <stdbool.h>

enum output_format { OUTPUT_LTO_IR, OUTPUT_PTX, OUTPUT_CUBIN };

struct nvrtc_call {
    const char *name, *source;
    struct gpu_target target; /* for messages */
    enum output_format format;
    struct blob options; /* a sequence of NUL-terminated strings */
    int header_count;
    const char **header_names, **header_texts;
};

/* For these three functions, NVRTC must be loaded, and the caller frees `log` even after a failure.
 */
cublasStatus_t compile_in_process(const struct nvrtc_call *call, struct blob *code, char **log);

/* The helper applies normalize_source to each header that NVRTC reads from disk. */
cublasStatus_t compile_in_subprocess(const struct nvrtc_call *call, struct blob *code, char **log);

/* Runs in the helper process: decodes a request and compiles it. */
cublasStatus_t execute_compile_request(struct blob message, struct blob *code, char **log);

#endif
