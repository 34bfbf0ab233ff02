/* Launches the tiled trsm kernel on diagonal blocks of a call's triangular matrix. */
#ifndef REBLAS_BLAS_TRSM_H
#define REBLAS_BLAS_TRSM_H

#include "call/call.h"
#include "memory/workspace.h"

struct trsm_solver {
    const struct call *call;
    CUkernel kernel;
    int panel_width;
    struct workspace workspace; /* the solver uses only its counters */
};

/* `solver` must be zeroed, and must be closed even if this function fails. */
cublasStatus_t trsm_solver_open(struct trsm_solver *solver, const struct call *call,
                                int64_t workspace_bytes);
void trsm_solver_close(const struct trsm_solver *solver);

#define SCOPED_TRSM_SOLVER(name)                                                                   \
    __attribute__((cleanup(trsm_solver_close))) struct trsm_solver name = {0}

/* Solves for the unknowns in `range`. Even without `applies_alpha`, they become 0 if alpha is 0.
 * With `is_last`, the kernel releases the workspace. */
cublasStatus_t trsm_solver_launch(struct trsm_solver *solver, struct index_range range,
                                  bool applies_alpha, bool is_last);

#endif
