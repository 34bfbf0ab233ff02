/* Kernel arguments and launch constants. Plain C, because host and device code both include it. */
#ifndef REBLAS_KERNELS_ARGUMENTS_H
#define REBLAS_KERNELS_ARGUMENTS_H

enum { OPERAND_READ = 1, OPERAND_WRITTEN = 2 };

enum {
    SCALAR_BYTES = 40,      /* rotm's five doubles; a user-defined struct may be larger */
    ACCUMULATOR_BYTES = 24, /* nrm2's three doubles; a user-defined struct may be larger */
    MAX_STRUCT_BYTES = 256,
    WARP_SIZE = 32,
    VECTOR_BYTES = 16, /* the widest load or store */
    CACHE_LINE_BYTES = 128,
    ALLOCATION_ALIGNMENT = 256,
    MAP_THREADS = 256,
    REDUCE_THREADS = 512,
    REDUCE_BLOCKS_PER_SM = 2,
    SCRATCH_COUNTERS = 1024,
    REDUCE_MAX_BLOCKS = REDUCE_THREADS, /* the last block reads one partial result per thread */
};

/* The number of vectors that each thread of a map loads from each array. */
#define MAP_VECTORS_PER_THREAD(array_count) ((array_count) <= 4 ? 2 : 1)

/* The shared memory that a block needs to stage one misaligned array. */
#define MAP_STAGING_BYTES(array_count)                                                             \
    (MAP_THREADS * MAP_VECTORS_PER_THREAD(array_count) * VECTOR_BYTES + CACHE_LINE_BYTES)

/* The memory layout that all arrays of one launch have in common. */
enum layout { LAYOUT_STRIDED, LAYOUT_CONTIGUOUS, LAYOUT_ALIGNED };

struct vector_argument {
    void *first;      /* element 0, which has the highest address when the stride is negative */
    long long stride; /* in elements */
};

/* For a scalar larger than SCALAR_BYTES, `value` is extended by as many words as it needs. */
struct scalar_argument {
    const void *address; /* null if the scalar is in `value` */
    unsigned long long value[SCALAR_BYTES / 8];
};

/* A value in mapped host memory, in its own cache line. Each word holds the launch's tag in its
 * high half and 32 bits of the value in its low half, so the host validates each word separately
 * and the kernel needs no fence. A longer value continues in the following slots. */
struct result_slot {
    unsigned long long words[8];
};

struct map_argument {
    long long n;
    int block_elements;
    int layout;
};

/* Lets the last kernel of a call release the call's workspace. */
struct release_argument {
    unsigned *arrival_counter; /* zero before and after a launch */
    unsigned *completed_tag;   /* if not null, receives `tag` */
    unsigned tag;
};

/* A reduction writes its result to result_slots[0] or, if result_slots is null, to `result` in
 * device memory. With reduces_on_host, each block writes its partial result to its own slot
 * instead. */
struct reduce_argument {
    long long n;
    long long elements_per_warp; /* only for order-preserving reductions */
    void *result;
    struct result_slot *result_slots;
    void *partials; /* one accumulator per block */
    struct release_argument release;
    unsigned tag; /* written to result_slots */
    short layout;
    short reduces_on_host;
};

#endif
