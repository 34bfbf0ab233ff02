/* Loads what the first product of a type needs, before a call waits for it. */
#ifndef REBLAS_DISPATCH_WARM_UP_H
#define REBLAS_DISPATCH_WARM_UP_H

#include "device/queue.h"

/* Loads cuBLAS and runs one gemm in `type`, which is S, D, C or Z. */
cublasStatus_t warm_up_gemm(const struct queue *queue, cudaDataType_t type);

#endif
