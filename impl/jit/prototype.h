/* Checks the number and sizes of the parameters of functions in compiled fragments. nvJitLink does
 * not check them in LTO-IR. */
#ifndef REBLAS_JIT_PROTOTYPE_H
#define REBLAS_JIT_PROTOTYPE_H

#include "jit/link.h"

enum { MAX_PARAMETERS = 24 };

/* Sizes in bytes as passed in PTX, so at least 4 for an integer. `result` is 0 for void. */
struct prototype_sizes {
    int result, count, parameters[MAX_PARAMETERS];
};

struct prototype {
    const char *name;
    char *text; /* for messages */
    struct prototype_sizes sizes;
};

/* Checks each function in `prototypes` that `input` defines. */
cublasStatus_t check_prototypes(const struct link_input *input, const struct prototype *prototypes,
                                int count, int architecture);

/* Skips white space and comments. */
const char *ptx_skip_blanks(const char *text);

#endif
