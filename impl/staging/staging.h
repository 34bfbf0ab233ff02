/* Gives a call's arrays device-accessible addresses, and copies the outputs back. */
#ifndef REBLAS_STAGING_STAGING_H
#define REBLAS_STAGING_STAGING_H

#include "staging/operand_summary.h"

struct staged_operand {
    struct operand original;
    struct transfer transfer; /* `device` is null unless this operand owns a copy */
    int access;               /* the combined access of all operands that share the copy */
    char **host_pointers;     /* the entries of a pointer array that are staged */
    char *pointers;           /* the pointer array, in device memory */
};

struct staging {
    struct staged_operand operands[MAX_OPERANDS];
    struct tensor packed[MAX_OPERANDS];
};

/* The caller must call staging_end afterward, even if staging_begin fails. */
cublasStatus_t staging_begin(struct call *call, const struct operand_summary *summary,
                             struct staging *staging);

/* Copies the outputs back, after a successful run. */
cublasStatus_t staging_copy_back(struct call *call, const struct operand_summary *summary,
                                 const struct staging *staging);

/* Frees the copies and restores the call's operands. */
void staging_end(struct call *call, struct staging *staging);

#endif
