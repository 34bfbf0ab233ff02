#include "staging/operand_summary.h"

#include "call/check.h"

static struct host_range get_scalar_range(const struct call *call, int index, void *data)
{
    return (struct host_range){data, call_get_scalar_bytes(call, index),
                               call->operands[index].access, false};
}

struct host_range get_operand_range(const struct call *call, int index, void *data)
{
    if (call_is_scalar(call, index))
        return get_scalar_range(call, index, data);
    const struct operand *operand = &call->operands[index];
    struct host_range range = {data, 0, operand->access, false};
    const struct footprint shape = call_get_footprint(call, index);
    const enum operand_kind kind = call_get_spec(call, index)->kind;
    const int64_t size = get_type_size(operand->type);
    range.bytes = footprint_get_span(&shape) * size;
    /* cuBLAS may reject types that the routine table lacks, and then writes nothing. */
    range.has_gaps = !footprint_is_dense(&shape) || kind != OPERAND_ARRAY || !call->types;
    if (kind == OPERAND_TENSOR) {
        range.bytes = operand->tensor->span * size;
        range.has_gaps = !footprint_is_dense(&shape) || operand->tensor->planes.rank > 0;
    } else if (kind == OPERAND_STRIDED_BATCH) {
        const int64_t last_offset =
            (call_get_array_count(call, index) - 1) * operand->batch_stride * size;
        range.host += min_i64(last_offset, 0);
        range.bytes += max_i64(last_offset, -last_offset);
    }
    return range;
}

static struct location refine_location(struct location first, const struct host_range *range)
{
    if (first.memory_type != MEMORY_HOST && first.memory_type != MEMORY_PINNED)
        return first;
    if (has_resident_regions() && resident_overlaps(range->host, range->bytes))
        return (struct location){MEMORY_RESIDENT, 0};
    /* The program may have registered only part of the array, or only adjacent memory. */
    if (first.memory_type == MEMORY_PINNED && !is_range_pinned(range->host, range->bytes))
        return (struct location){MEMORY_HOST, 0};
    return first;
}

struct location query_range_location(const struct host_range *range)
{
    return refine_location(query_pointer_location(range->host), range);
}

struct location query_scalar_range_location(const struct host_range *range,
                                            bool device_pointer_mode)
{
    if (has_resident_regions() && resident_overlaps(range->host, range->bytes))
        return (struct location){MEMORY_RESIDENT, 0};
    return query_scalar_location(range->host, device_pointer_mode);
}

/* Queries the driver once for each operand. Returns true if the call needs no staging. */
static bool query_operand_locations(struct call *call)
{
    const struct call_context *context = &call->context;
    bool needs_no_staging = !context->device_pointer_mode, has_array = false;
    for (int i = 0; i < call->routine->operand_count; ++i) {
        struct operand *operand = &call->operands[i];
        const enum operand_kind kind = call_get_spec(call, i)->kind;
        if (!operand->data || !operand->access) {
            needs_no_staging = false;
        } else if (kind == OPERAND_SCALAR) {
            const struct host_range range = get_scalar_range(call, i, operand->data);
            operand->location = query_scalar_range_location(&range, context->device_pointer_mode);
            needs_no_staging &= operand->location.memory_type == MEMORY_HOST;
        } else {
            /* A query for an address that the driver does not know is slow, so resident regions are
             * checked first. */
            operand->location = has_resident_regions() && kind != OPERAND_POINTER_BATCH &&
                                        resident_overlaps(operand->data, 1)
                                    ? (struct location){MEMORY_RESIDENT, 0}
                                    : query_pointer_location(operand->data);
            needs_no_staging &= operand->location.memory_type == MEMORY_DEVICE;
            has_array = true;
        }
    }
    return needs_no_staging && has_array;
}

static const cuDoubleComplex zero;

static cublasStatus_t classify_scalar(struct call *call, int index)
{
    struct operand *scalar = &call->operands[index];
    /* cuSOLVER relies on a null scalar meaning zero, which cuBLAS does not document. */
    if (!scalar->data && call_get_spec(call, index)->is_optional) {
        scalar->data = (void *)&zero;
        return CUBLAS_STATUS_SUCCESS;
    }
    if (!scalar->data)
        return reject_null_operand(call, index);
    /* cuBLAS would read the scalar on the device, after earlier work that may write it. */
    if (call->context.device_pointer_mode && scalar->location.memory_type == MEMORY_HOST &&
        (scalar->access & OPERAND_READ))
        return stream_wait_for_host_writes(call->context.device, call->context.stream);
    return CUBLAS_STATUS_SUCCESS;
}

/* A zero scalar in device memory is ignored here, since reading it would synchronize. */
static int get_array_access(const struct call *call, int index, bool scalars_on_host)
{
    const struct operand_spec *spec = call_get_spec(call, index);
    const struct footprint shape = call_get_footprint(call, index);
    if (footprint_is_empty(&shape) || call_get_array_count(call, index) <= 0 ||
        (spec->is_optional && !call->operands[index].data))
        return 0;
    if (spec->scale_operand == NO_SCALE_OPERAND || !scalars_on_host)
        return spec->access;
    const struct operand *scale = &call->operands[spec->scale_operand];
    return type_value_is_zero(scale->type, scale->data) ? spec->access & ~OPERAND_READ
                                                        : spec->access;
}

/* An output whose beta is zero is not uploaded, but cuBLAS reads it if beta is a negative zero. */
static void set_array_access(struct call *call, int index, bool scalars_on_host)
{
    const struct operand_spec *spec = call_get_spec(call, index);
    call->operands[index].access = get_array_access(call, index, scalars_on_host);
    if (call->operands[index].access == OPERAND_WRITTEN && spec->access != OPERAND_WRITTEN)
        call->operands[spec->scale_operand].data = (void *)&zero;
}

void classify_host_operands(struct call *call)
{
    for (int i = 0; i < call->routine->operand_count; ++i)
        if (!call_is_scalar(call, i))
            set_array_access(call, i, true);
}

/* C and Fortran align a complex number to its real type, but kernels need alignment to its full
 * size. */
static bool must_be_copied(const struct call *call, int index, const void *data,
                           enum memory_type memory_type)
{
    return (memory_type == MEMORY_PINNED || memory_type == MEMORY_MANAGED) && call->entry &&
           (uintptr_t)data % get_type_alignment(call->operands[index].type) != 0;
}

enum memory_type query_batch_entry_memory(const struct call *call, int index,
                                          const struct host_range *range)
{
    const enum memory_type memory_type = query_range_location(range).memory_type;
    if (memory_type == MEMORY_HOST)
        return query_unregistered_location(range->host, range->bytes).memory_type;
    return must_be_copied(call, index, range->host, memory_type) ? MEMORY_HOST : memory_type;
}

static struct location get_array_location(const struct call *call, int index)
{
    const struct operand *array = &call->operands[index];
    const struct location location = array->location;
    if (location.memory_type == MEMORY_DEVICE || location.memory_type == MEMORY_RESIDENT ||
        !call->entry || !array->data || call_get_spec(call, index)->kind == OPERAND_POINTER_BATCH)
        return location;
    if (must_be_copied(call, index, array->data, location.memory_type))
        return (struct location){MEMORY_HOST, 0};
    /* The unreferenced corner of a band matrix may lie before its allocation. */
    const int64_t corner_rows = call_get_footprint(call, index).diagonal_row;
    const struct location first =
        location.memory_type == MEMORY_HOST && corner_rows > 0
            ? query_pointer_location((char *)array->data + corner_rows * get_type_size(array->type))
            : location;
    return is_on_device(first) ? first : location;
}

static cublasStatus_t classify_array(struct call *call, int index, bool scalars_on_host)
{
    struct operand *array = &call->operands[index];
    if (!array->access)
        return CUBLAS_STATUS_SUCCESS;
    const bool is_resident = array->location.memory_type == MEMORY_RESIDENT;
    array->location = get_array_location(call, index);
    if (is_on_device(array->location))
        return CUBLAS_STATUS_SUCCESS;
    set_array_access(call, index, scalars_on_host);
    if (!array->access) {
        /* The array is unreferenced (as with alpha == 0), but cuBLAS may read it: mark it as host
         * memory so that staging passes zeros. */
        if (is_resident)
            array->location.memory_type = MEMORY_HOST;
        return CUBLAS_STATUS_SUCCESS;
    }
    /* If alpha or beta is in device memory, only the caller knows whether it is zero. */
    const bool may_be_unreferenced = !scalars_on_host && array->access == OPERAND_READ &&
                                     call_get_spec(call, index)->scale_operand != NO_SCALE_OPERAND;
    if (!array->data && may_be_unreferenced && call->context.has_cublas_semantics) {
        array->access = 0;
        return CUBLAS_STATUS_SUCCESS;
    }
    if (!array->data)
        return reject_null_operand(call, index);
    if (!is_resident && call_get_spec(call, index)->kind != OPERAND_POINTER_BATCH) {
        const struct host_range range = get_operand_range(call, index, array->data);
        array->location = refine_location(array->location, &range);
        /* In a host BLAS call, an unreadable page is one that the program maps on demand. */
        if (array->location.memory_type == MEMORY_HOST && !call->context.host_blas)
            array->location = query_unregistered_location(range.host, range.bytes);
    } else if (array->location.memory_type == MEMORY_HOST) {
        array->location = query_unregistered_location(array->data, 1);
    }
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t classify_batch_entries(const struct call *call, int index,
                                             bool *is_all_on_host)
{
    void *const *pointers = call->operands[index].data;
    struct host_range range = get_operand_range(call, index, NULL);
    TRY(stream_wait(call->context.device, call->context.stream, HOST_ARRAYS_DESCRIPTION));
    for (int64_t i = 0; i < call->parameters[PARAMETER_BATCH]; ++i) {
        if (!(range.host = pointers[i]))
            return FAIL(CUBLAS_STATUS_INVALID_VALUE, "%s: %s[%lld] is a null pointer",
                        call->context.name, call_get_spec(call, index)->name, (long long)i);
        *is_all_on_host =
            *is_all_on_host && query_batch_entry_memory(call, index, &range) == MEMORY_HOST;
    }
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t classify_operands(struct call *call, struct operand_summary *summary)
{
    const int count = call->routine->operand_count;
    if (query_operand_locations(call)) {
        *summary = (struct operand_summary){.needs_no_staging = true};
        return CUBLAS_STATUS_SUCCESS;
    }
    bool scalars_on_host = true;
    for (int i = 0; i < count; ++i)
        if (call_is_scalar(call, i)) {
            TRY(classify_scalar(call, i));
            scalars_on_host &= call->operands[i].location.memory_type == MEMORY_HOST;
        }
    *summary = (struct operand_summary){.is_all_on_host = true};
    for (int i = 0; i < count; ++i) {
        const struct operand *operand = &call->operands[i];
        const bool is_array = !call_is_scalar(call, i);
        if (is_array)
            TRY(classify_array(call, i, scalars_on_host));
        const enum memory_type memory_type = operand->location.memory_type;
        if (!operand->access) {
            summary->may_remap_operands |= memory_type == MEMORY_HOST && operand->data;
            continue;
        }
        summary->is_all_on_host &= memory_type == MEMORY_HOST;
        summary->has_host_arrays |= is_array && memory_type == MEMORY_HOST;
        summary->may_remap_operands |=
            memory_type == MEMORY_RESIDENT || (is_array && memory_type == MEMORY_PINNED);
        if (memory_type == MEMORY_HOST && call_get_spec(call, i)->kind == OPERAND_POINTER_BATCH)
            TRY(classify_batch_entries(call, i, &summary->is_all_on_host));
    }
    return CUBLAS_STATUS_SUCCESS;
}
