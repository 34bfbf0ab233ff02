/* Reads cuBLASLt's descriptors through its own getters, since their layout is private. */
#ifndef REBLAS_COMPAT_CUBLASLT_DESCRIPTORS_H
#define REBLAS_COMPAT_CUBLASLT_DESCRIPTORS_H

#include "cublaslt/matmul_arguments.h"

#include <stdbool.h>

struct matrix_layout {
    int32_t type, order, batch_count;
    int64_t rows, columns, ld;
    int64_t batch_stride; /* 0 unless D's batch_count > 1 */
};

struct matmul_operation {
    int32_t compute_type, scale_type, pointer_mode, transa, transb;
    uint32_t epilogue;
    const void *bias;
    int64_t bias_batch_stride;
    int32_t bias_type; /* -1 for the default */
};

struct matmul_descriptors {
    struct matmul_operation operation;
    struct matrix_layout layouts[MATRIX_COUNT];
};

/* A getter takes up to 30 ns, so a call that the selection rules leave to cuBLASLt reads only the
 * attributes that those rules need. */
enum read_phase { PHASE_SELECTION, PHASE_REMAINDER };

/* Sets the members that `phase` covers. The phases must be read in order, into a struct that starts
 * as zero. Returns false if a descriptor is null or invalid. */
bool read_descriptors(const struct matmul_arguments *arguments, enum read_phase phase,
                      struct matmul_descriptors *descriptors);

/* Whether an attribute that the structs above omit differs from its default. That includes the
 * attributes of releases that are newer than reblas. */
bool has_other_attributes(const struct matmul_arguments *arguments);

#endif
