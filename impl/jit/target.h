/* The GPU architecture that code is compiled for. */
#ifndef REBLAS_JIT_TARGET_H
#define REBLAS_JIT_TARGET_H

#include "jit/blob.h"

#include <stdbool.h>
#include <stdio.h>

enum { MIN_JIT_ARCHITECTURE = 75, MIN_ARCH_SPECIFIC_ARCHITECTURE = 90 };

struct gpu_target {
    int sm; /* 90 for sm_90 */
    /* As in sm_90a: the code may use instructions such as wgmma, and runs on no other `sm`. */
    bool is_arch_specific;
};

struct target_name {
    char text[sizeof "-2147483648a"];
};

/* Returns the part of the target's name after "sm_" or "compute_", such as "90a". */
static inline struct target_name format_target(struct gpu_target target)
{
    struct target_name name;
    snprintf(name.text, sizeof name.text, "%d%s", target.sm, target.is_arch_specific ? "a" : "");
    return name;
}

static inline cache_key extend_key_with_target(cache_key key, struct gpu_target target)
{
    const int fields[] = {target.sm, target.is_arch_specific}; /* without the struct's padding */
    return extend_key(key, fields, sizeof fields);
}

#endif
