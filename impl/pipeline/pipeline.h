/* Runs a large level-3 call on host arrays in tiles, with both halves of the pipeline in this
 * process. Uploads, computation and downloads overlap, within a fraction of the GPU's memory. */
#ifndef REBLAS_PIPELINE_PIPELINE_H
#define REBLAS_PIPELINE_PIPELINE_H

#include "staging/operand_summary.h"

/* Whether the pipeline supports the routine and operands of `call`, and the call is large
 * enough. */
bool can_use_pipeline(const struct call *call, const struct operand_summary *summary);

/* Calls `run_task` for each tile task, with operands in device memory. `*has_run` stays false if no
 * output can have been modified. */
cublasStatus_t pipeline_run(struct call *call, cublasStatus_t (*run_task)(struct call *),
                            bool *has_run);

#endif
