/* A program's kernel variants: one for each template and operand layout, linked on first use. */
#ifndef REBLAS_PROGRAM_VARIANT_H
#define REBLAS_PROGRAM_VARIANT_H

#include "program/program.h"

enum template {
    TEMPLATE_MAP,
    TEMPLATE_STRIDED_MAP,
    TEMPLATE_TRANSPOSE_MAP,
    TEMPLATE_REDUCE_ALL,
    TEMPLATE_REDUCE_AXES,
    TEMPLATE_BLOCK_SIMT,
    TEMPLATE_BLOCK_MMA_F16,
    TEMPLATE_BLOCK_MMA_F64,
    TEMPLATE_LOOP,
};

/* Each field becomes a macro in the kernel source. The templates that use a macro document it. */
#define VARIANT_FIELDS(X)                                                                          \
    X(reads_accumulators, READS_ACCUMULATORS)                                                      \
    X(rank, RANK)                                                                                  \
    X(reduced_rank, REDUCED_RANK)                                                                  \
    X(vector_width, VECTOR_WIDTH)                                                                  \
    X(has_64_bit_offsets, HAS_64_BIT_OFFSETS)                                                      \
    X(vectors_can_wrap, VECTORS_CAN_WRAP)                                                          \
    X(vectorized_mask, VECTORIZED_MASK)                                                            \
    X(broadcast_mask, BROADCAST_MASK)                                                              \
    X(transposed_mask, TRANSPOSED_MASK)                                                            \
    X(lanes_per_result, LANES_PER_RESULT)                                                          \
    X(loads_in_flight, LOADS_IN_FLIGHT)                                                            \
    X(tile_rows, TILE_ROWS)                                                                        \
    X(tile_columns, TILE_COLUMNS)                                                                  \
    X(has_vectorized_operands, HAS_VECTORIZED_OPERANDS)                                            \
    X(block_threads, BLOCK_THREADS)                                                                \
    X(has_unit_step, HAS_UNIT_STEP)

/* The kernel's arrays are the accumulators, if `reads_accumulators`, followed by the operands in
 * `array_mask`. */
struct variant {
    enum template template;
    unsigned array_mask;
#define FIELD(name, macro) int name;
    VARIANT_FIELDS(FIELD)
#undef FIELD
};

/* Returns the elements per vector for the largest element type among the kernel's arrays, or 1 if
 * any element type is a struct. */
int get_max_vector_width(const struct program *program, unsigned array_mask,
                         bool reads_accumulators);

/* Returns a mask with one low bit for each operand in `array_mask`. */
static inline int get_full_array_mask(unsigned array_mask)
{
    return (1 << __builtin_popcount(array_mask)) - 1;
}

cublasStatus_t variant_load(struct program *program, const struct variant *variant,
                            int architecture, CUkernel *kernel);

/* Compiles and links `variant` into the disk cache without loading it. Needs no GPU. */
cublasStatus_t variant_build(struct program *program, const struct variant *variant,
                             int architecture);

void variants_free(struct program *program);

#endif
