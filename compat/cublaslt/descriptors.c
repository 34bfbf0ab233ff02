#include "cublaslt/descriptors.h"

#include "base/common.h"
#include "base/once.h"
#include "vendor/library.h"

/* cuBLASLt 13.1 numbers its attributes up to 38. */
enum { ATTRIBUTE_LIMIT = 128, MAX_ATTRIBUTE_BYTES = 64 };

struct member {
    int attribute;
    size_t offset, bytes;
    /* The descriptors whose attribute is read in PHASE_SELECTION, with one bit for each matrix or
     * OPERATION_BIT. */
    unsigned selection_mask;
};

enum {
    A_BIT = 1 << MATRIX_A,
    B_BIT = 1 << MATRIX_B,
    D_BIT = 1 << MATRIX_D,
    OPERATION_BIT = 1 << MATRIX_COUNT
};

#define MEMBER(type, attribute, name, mask)                                                        \
    {                                                                                              \
        attribute, offsetof(struct type, name), sizeof(((struct type *)0)->name), mask             \
    }
#define LAYOUT_MEMBER(attribute, ...)                                                              \
    MEMBER(matrix_layout, CUBLASLT_MATRIX_LAYOUT_##attribute, __VA_ARGS__)
#define OPERATION_MEMBER(attribute, ...)                                                           \
    MEMBER(matmul_operation, CUBLASLT_MATMUL_DESC_##attribute, __VA_ARGS__)

/* The batch stride is last, because only a batch reads it. */
static const struct member layout_members[] = {
    LAYOUT_MEMBER(TYPE, type, A_BIT | B_BIT),
    LAYOUT_MEMBER(ORDER, order, A_BIT | B_BIT | D_BIT),
    LAYOUT_MEMBER(ROWS, rows, A_BIT | D_BIT),
    LAYOUT_MEMBER(COLS, columns, A_BIT | D_BIT),
    LAYOUT_MEMBER(LD, ld, A_BIT | B_BIT | D_BIT),
    LAYOUT_MEMBER(BATCH_COUNT, batch_count, D_BIT),
    LAYOUT_MEMBER(STRIDED_BATCH_OFFSET, batch_stride, A_BIT | B_BIT | D_BIT),
};

static const struct member operation_members[] = {
    OPERATION_MEMBER(COMPUTE_TYPE, compute_type, OPERATION_BIT),
    OPERATION_MEMBER(TRANSA, transa, OPERATION_BIT),
    OPERATION_MEMBER(TRANSB, transb, OPERATION_BIT),
    OPERATION_MEMBER(EPILOGUE, epilogue, OPERATION_BIT),
    OPERATION_MEMBER(SCALE_TYPE, scale_type, 0),
    OPERATION_MEMBER(POINTER_MODE, pointer_mode, 0),
    OPERATION_MEMBER(BIAS_POINTER, bias, 0),
    OPERATION_MEMBER(BIAS_BATCH_STRIDE, bias_batch_stride, 0),
    OPERATION_MEMBER(BIAS_DATA_TYPE, bias_type, 0),
};

/* Returns false if the descriptor has no such attribute. If `*bytes` is 0, it receives the size. */
typedef bool attribute_getter(void *descriptor, int attribute, void *value, size_t *bytes);

static bool get_layout_attribute(void *descriptor, int attribute, void *value, size_t *bytes)
{
    return VENDOR(cublasLtMatrixLayoutGetAttribute)(descriptor, attribute, value, *bytes, bytes) ==
           CUBLAS_STATUS_SUCCESS;
}

static bool get_operation_attribute(void *descriptor, int attribute, void *value, size_t *bytes)
{
    return VENDOR(cublasLtMatmulDescGetAttribute)(descriptor, attribute, value, *bytes, bytes) ==
           CUBLAS_STATUS_SUCCESS;
}

static bool is_in_phase(const struct member *member, unsigned descriptor_bit, enum read_phase phase)
{
    return (member->selection_mask & descriptor_bit ? PHASE_SELECTION : PHASE_REMAINDER) == phase;
}

static bool read_member(attribute_getter *get_attribute, void *descriptor,
                        const struct member *member, void *destination)
{
    return descriptor &&
           get_attribute(descriptor, member->attribute, (char *)destination + member->offset,
                         &(size_t){member->bytes});
}

/* C and its descriptor may both be null if beta is zero. */
static cublasLtMatrixLayout_t get_layout_descriptor(const struct matmul_arguments *arguments,
                                                    int matrix)
{
    const bool is_omitted =
        matrix == MATRIX_C && !arguments->layouts[matrix] && !arguments->matrices[matrix];
    return arguments->layouts[is_omitted ? MATRIX_D : matrix];
}

bool read_descriptors(const struct matmul_arguments *arguments, enum read_phase phase,
                      struct matmul_descriptors *descriptors)
{
    for (int i = 0; i < COUNT_OF(operation_members); ++i)
        if (is_in_phase(&operation_members[i], OPERATION_BIT, phase) &&
            !read_member(get_operation_attribute, arguments->operation, &operation_members[i],
                         &descriptors->operation))
            return false;
    const struct matrix_layout *d = &descriptors->layouts[MATRIX_D];
    for (int i = 0; i < COUNT_OF(layout_members) - (d->batch_count <= 1); ++i)
        for (int matrix = 0; matrix < MATRIX_COUNT; ++matrix)
            if (is_in_phase(&layout_members[i], 1U << matrix, phase) &&
                !read_member(get_layout_attribute, get_layout_descriptor(arguments, matrix),
                             &layout_members[i], &descriptors->layouts[matrix]))
                return false;
    return true;
}

/* The attributes of one kind of descriptor that reblas does not interpret. */
static struct attribute_defaults {
    attribute_getter *get_attribute;
    bool is_complete; /* `attributes` lists all of them */
    int count;
    struct attribute_default {
        int attribute;
        size_t bytes;
        char value[MAX_ATTRIBUTE_BYTES];
    } attributes[ATTRIBUTE_LIMIT];
} layout_defaults, operation_defaults;

/* `descriptor` must be newly created. */
static void record_defaults(struct attribute_defaults *defaults, attribute_getter *get_attribute,
                            void *descriptor, const struct member *members, int member_count)
{
    bool is_member[ATTRIBUTE_LIMIT] = {false};
    for (int i = 0; i < member_count; ++i)
        is_member[members[i].attribute] = true;
    defaults->get_attribute = get_attribute;
    for (int attribute = 0; attribute < ATTRIBUTE_LIMIT; ++attribute) {
        struct attribute_default *entry = &defaults->attributes[defaults->count];
        *entry = (struct attribute_default){.attribute = attribute};
        if (is_member[attribute] || !get_attribute(descriptor, attribute, NULL, &entry->bytes))
            continue;
        if (entry->bytes > MAX_ATTRIBUTE_BYTES ||
            !get_attribute(descriptor, attribute, entry->value, &entry->bytes))
            return;
        ++defaults->count;
    }
    defaults->is_complete = true;
}

/* The installed cuBLASLt allocates the descriptors, since they may be larger than in the header. */
static void query_defaults(void)
{
    cublasLtMatrixLayout_t layout;
    if (VENDOR(cublasLtMatrixLayoutCreate)(&layout, CUDA_R_32F, 1, 1, 1) == CUBLAS_STATUS_SUCCESS) {
        record_defaults(&layout_defaults, get_layout_attribute, layout, layout_members,
                        COUNT_OF(layout_members));
        VENDOR(cublasLtMatrixLayoutDestroy)(layout);
    }
    cublasLtMatmulDesc_t operation;
    if (VENDOR(cublasLtMatmulDescCreate)(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F) ==
        CUBLAS_STATUS_SUCCESS) {
        record_defaults(&operation_defaults, get_operation_attribute, operation, operation_members,
                        COUNT_OF(operation_members));
        VENDOR(cublasLtMatmulDescDestroy)(operation);
    }
}

/* The smaller descriptor of an old release lacks the newer attributes, whose getter then fails. */
static bool differs_from_defaults(const struct attribute_defaults *defaults, void *descriptor)
{
    for (int i = 0; i < defaults->count; ++i) {
        const struct attribute_default *entry = &defaults->attributes[i];
        char value[MAX_ATTRIBUTE_BYTES];
        if (defaults->get_attribute(descriptor, entry->attribute, value, &(size_t){entry->bytes}) &&
            memcmp(value, entry->value, entry->bytes) != 0)
            return true;
    }
    return !defaults->is_complete;
}

bool has_other_attributes(const struct matmul_arguments *arguments)
{
    ONCE(query_defaults);
    for (int matrix = 0; matrix < MATRIX_COUNT; ++matrix)
        if (differs_from_defaults(&layout_defaults, get_layout_descriptor(arguments, matrix)))
            return true;
    return differs_from_defaults(&operation_defaults, arguments->operation);
}
