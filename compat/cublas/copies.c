#include "cublas/copies.h"

#include "memory/transfer_run.h"
#include "shim/exports.h"
#include "staging/operand_summary.h"
#include "vendor/library.h"

/* For a smaller copy, the driver's staging is as fast as the bounce buffers. */
enum { MIN_BOUNCE_BUFFER_COPY_BYTES = 6 << 20 };

struct pitched_array {
    void *data;
    int64_t pitch;
};

/* A vector is a matrix of one row. */
struct matrix_copy {
    int64_t rows, columns, element_bytes;
    struct pitched_array from, to;
    enum direction direction;
    CUstream stream;
    bool is_blocking;
};

static struct host_range get_array_range(const struct matrix_copy *copy,
                                         const struct pitched_array *array, int access)
{
    const struct footprint shape = make_general_footprint(copy->rows, copy->columns, array->pitch);
    return (struct host_range){array->data, footprint_get_span(&shape) * copy->element_bytes,
                               access, !footprint_is_dense(&shape)};
}

static bool is_valid_array(const struct matrix_copy *copy, const struct pitched_array *array)
{
    return array->data && array->pitch >= copy->rows &&
           array->pitch <= PTRDIFF_MAX / copy->element_bytes / copy->columns;
}

static cublasStatus_t copy_resident(const struct queue *queue, const struct matrix_copy *copy)
{
    const struct host_range from = get_array_range(copy, &copy->from, OPERAND_READ);
    const struct host_range to = get_array_range(copy, &copy->to, OPERAND_WRITTEN);
    const bool writes_resident = query_range_location(&to).memory_type == MEMORY_RESIDENT;
    void *source = from.host, *target = to.host;
    int64_t *staged_bytes = &export_get_trace()->staged_bytes;
    if (query_range_location(&from).memory_type == MEMORY_RESIDENT)
        TRY(resident_prepare(queue, &from, &source, staged_bytes));
    if (writes_resident)
        TRY(resident_prepare(queue, &to, &target, staged_bytes));
    const int64_t size = copy->element_bytes;
    TRY(copy_rectangle(queue->stream, target, copy->to.pitch * size, source,
                       copy->from.pitch * size, copy->rows * size, copy->columns));
    const struct transfer elements = {
        .shape = make_general_footprint(copy->rows, copy->columns, copy->to.pitch),
        .element_bytes = size,
        .count = 1};
    if (writes_resident)
        resident_record_write(queue, &to, &elements);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t copy_through_bounce_buffers(const struct queue *queue,
                                                  const struct matrix_copy *copy)
{
    const struct pitched_array *host = copy->direction == TO_DEVICE ? &copy->from : &copy->to;
    const struct pitched_array *device = copy->direction == TO_DEVICE ? &copy->to : &copy->from;
    /* The shape is in bytes, since an element may have any size. */
    const int64_t size = copy->element_bytes;
    const struct transfer transfer = {
        .shape = make_general_footprint(copy->rows * size, copy->columns, host->pitch * size),
        .element_bytes = 1,
        .count = 1,
        .host = host->data,
        .device = device->data,
        .device_pitch = device->pitch * size};
    TRY(queue_wait(queue));
    return transfer_run(queue, &transfer, copy->direction, &export_get_trace()->staged_bytes);
}

/* Returns false if the copy must be forwarded to cuBLAS. Otherwise sets `*status`. */
static bool try_copy(const struct matrix_copy *copy, cublasStatus_t *status)
{
    if (copy->rows <= 0 || copy->columns <= 0 || copy->element_bytes <= 0 ||
        !is_valid_array(copy, &copy->from) || !is_valid_array(copy, &copy->to))
        return false;
    const bool is_large =
        copy->columns >= ceil_div(MIN_BOUNCE_BUFFER_COPY_BYTES, copy->rows * copy->element_bytes);
    if (!is_large && !has_resident_regions())
        return false;
    const struct host_range from = get_array_range(copy, &copy->from, OPERAND_READ);
    const struct host_range to = get_array_range(copy, &copy->to, OPERAND_WRITTEN);
    const struct location source = query_range_location(&from), target = query_range_location(&to);
    const struct location host = copy->direction == TO_DEVICE ? source : target;
    const struct location device = copy->direction == TO_DEVICE ? target : source;
    const bool is_resident =
        source.memory_type == MEMORY_RESIDENT || target.memory_type == MEMORY_RESIDENT;
    const bool uses_bounce_buffers =
        is_large && host.memory_type == MEMORY_HOST && device.memory_type == MEMORY_DEVICE &&
        !is_page_locked(copy->direction == TO_DEVICE ? from.host : to.host);
    SCOPED_QUEUE(queue);
    if ((!is_resident && !uses_bounce_buffers) ||
        queue_open(&queue, CURRENT_DEVICE, copy->stream) != CUBLAS_STATUS_SUCCESS)
        return false;
    if (!is_resident && queue.is_capturing)
        return false;
    *export_get_trace() = (struct trace){export_get_trace()->name, ROUTE_GPU,
                                         is_resident ? "resident region" : "bounce buffers", 0};
    *status = is_resident ? copy_resident(&queue, copy) : copy_through_bounce_buffers(&queue, copy);
    if (*status == CUBLAS_STATUS_SUCCESS && copy->is_blocking)
        *status = queue_wait(&queue);
    /* cuBLAS returns MAPPING_ERROR for a failed copy. */
    if (*status == CUBLAS_STATUS_EXECUTION_FAILED)
        *status = CUBLAS_STATUS_MAPPING_ERROR;
    return is_resident || *status != CUBLAS_STATUS_ALLOC_FAILED;
}

/* The body of a function declared with PARAMETERS. The variadic arguments are passed to the cuBLAS
 * function `name` if the call is forwarded. */
#define COPY_OR_FORWARD(name, rows, direction, stream, is_blocking, ...)                           \
    const struct matrix_copy                                                                       \
        copy = {rows,           n,         size,   {(void *)from, from_pitch},                     \
                {to, to_pitch}, direction, stream, is_blocking};                                   \
    cublasStatus_t status;                                                                         \
    if (try_copy(&copy, &status))                                                                  \
        return status;                                                                             \
    TRY(vendor_require(LIBRARY_CUBLAS));                                                           \
    return VENDOR(name)(__VA_ARGS__)

#define PARAMETERS(integer)                                                                        \
    integer n, integer size, const void *from, integer from_pitch, void *to, integer to_pitch
#define ARGUMENTS n, size, from, from_pitch, to, to_pitch

#define DEFINE_COPIES(operation, direction, suffix, integer)                                       \
    cublasStatus_t override_cublas##operation##Vector##suffix(PARAMETERS(integer))                 \
    {                                                                                              \
        COPY_OR_FORWARD(cublas##operation##Vector##suffix, 1, direction, NULL, true, ARGUMENTS);   \
    }                                                                                              \
    cublasStatus_t override_cublas##operation##VectorAsync##suffix(PARAMETERS(integer),            \
                                                                   CUstream stream)                \
    {                                                                                              \
        COPY_OR_FORWARD(cublas##operation##VectorAsync##suffix, 1, direction, stream, false,       \
                        ARGUMENTS, stream);                                                        \
    }                                                                                              \
    cublasStatus_t override_cublas##operation##Matrix##suffix(integer m, PARAMETERS(integer))      \
    {                                                                                              \
        COPY_OR_FORWARD(cublas##operation##Matrix##suffix, m, direction, NULL, true, m,            \
                        ARGUMENTS);                                                                \
    }                                                                                              \
    cublasStatus_t override_cublas##operation##MatrixAsync##suffix(integer m, PARAMETERS(integer), \
                                                                   CUstream stream)                \
    {                                                                                              \
        COPY_OR_FORWARD(cublas##operation##MatrixAsync##suffix, m, direction, stream, false, m,    \
                        ARGUMENTS, stream);                                                        \
    }

DEFINE_COPIES(Set, TO_DEVICE, , int)
DEFINE_COPIES(Get, TO_HOST, , int)
DEFINE_COPIES(Set, TO_DEVICE, _64, int64_t)
DEFINE_COPIES(Get, TO_HOST, _64, int64_t)
