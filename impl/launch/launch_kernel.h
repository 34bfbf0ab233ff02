/* Launches a kernel, and builds its scalar arguments. */
#ifndef REBLAS_LAUNCH_LAUNCH_KERNEL_H
#define REBLAS_LAUNCH_LAUNCH_KERNEL_H

#include "call/call.h"

/* A kernel that needs more shared memory must raise
 * CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES. */
enum { DEFAULT_MAX_SHARED_BYTES = 48 << 10 };

struct launch_config {
    int64_t blocks;
    int threads, shared_bytes;
};

cublasStatus_t launch_kernel(const struct queue *queue, CUkernel kernel,
                             struct launch_config config, void **arguments);

/* Passes a host scalar by value, and any other by address. */
struct scalar_argument make_scalar_argument(const struct call *call, int operand);

/* A kernel's ScalarArguments. The driver copies only as many words as the kernel declares. */
struct scalar_arguments {
    int word_count;
    unsigned long long words[(MAX_OPERANDS + 1) * (1 + MAX_STRUCT_BYTES / 8)];
};

/* Initializes `scalars` with the scalars that `call` reads. */
void collect_scalar_arguments(const struct call *call, struct scalar_arguments *scalars);
void append_scalar_argument(struct scalar_arguments *scalars, const void *data, int bytes,
                            bool by_value);

#endif
