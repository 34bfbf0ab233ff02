#include "memory/tensor.h"

#include "base/types.h"

#include <stdlib.h>

/* Writes to `order` the axes with extent != 1 and stride != 0, by increasing absolute stride, and
 * returns their count. */
static int sort_axes(const struct axes *axes, int *order)
{
    int count = 0;
    for (int a = axes->rank - 1; a >= 0; --a) {
        if (axes->extents[a] == 1 || axes->strides[a] == 0)
            continue;
        int insert_index = count++;
        for (; insert_index > 0 &&
               labs(axes->strides[order[insert_index - 1]]) > labs(axes->strides[a]);
             --insert_index)
            order[insert_index] = order[insert_index - 1];
        order[insert_index] = a;
    }
    return count;
}

static void find_planes(struct tensor *tensor)
{
    int order[MAX_RANK];
    const int count = sort_axes(&tensor->axes, order);
    /* The first axis always has stride 1, if necessary with extent 1. */
    int64_t extents[MAX_RANK + 1] = {1, 1}, strides[MAX_RANK + 1] = {1, 1};
    int last = 0;
    for (int i = 0; i < count; ++i) {
        const int64_t extent = tensor->axes.extents[order[i]];
        const int64_t stride = labs(tensor->axes.strides[order[i]]);
        tensor->may_overlap |= stride < tensor->span;
        tensor->span += (extent - 1) * stride;
        if (stride == extents[last] * strides[last]) {
            extents[last] *= extent;
        } else {
            extents[++last] = extent;
            strides[last] = stride;
        }
    }
    tensor->plane =
        make_general_footprint(extents[0], extents[1], last > 0 ? strides[1] : extents[0]);
    for (int a = 2; a <= last; ++a) {
        tensor->planes.extents[tensor->planes.rank] = extents[a];
        tensor->planes.strides[tensor->planes.rank++] = strides[a];
    }
}

cublasStatus_t tensor_describe(struct tensor *tensor, int type, int rank, const int64_t *extents,
                               const int64_t *strides)
{
    *tensor = (struct tensor){.type = type, .axes.rank = rank, .size = 1};
    int64_t remaining_span = MAX_ELEMENTS / get_type_size(type), count = 1;
    for (int a = rank - 1; a >= 0; --a) {
        const int64_t extent = extents[a], stride = strides ? strides[a] : count;
        if (extent < 0)
            return FAIL(CUBLAS_STATUS_INVALID_VALUE, "extents[%d] = %lld, expected >= 0", a,
                        (long long)extent);
        int64_t axis_span;
        if (__builtin_mul_overflow(count, max_i64(extent, 1), &count) || count > MAX_ELEMENTS ||
            __builtin_mul_overflow(max_i64(extent - 1, 0), stride, &axis_span) ||
            axis_span < -remaining_span || axis_span > remaining_span)
            return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                        "extents[%d] = %lld, strides[%d] = %lld: expected a tensor of at most 2^56 "
                        "elements that spans at most 2^56 bytes",
                        a, (long long)extent, a, (long long)stride);
        remaining_span -= labs(axis_span);
        tensor->axes.extents[a] = extent;
        tensor->axes.strides[a] = extent > 1 ? stride : 0;
        tensor->size *= extent;
        tensor->origin_offset -= min_i64(axis_span, 0);
        tensor->may_overlap |= extent > 1 && stride == 0;
    }
    if (tensor->size == 0) {
        tensor->origin_offset = tensor->may_overlap = 0;
        tensor->plane = make_general_footprint(0, 0, 1);
    } else {
        tensor->span = 1;
        find_planes(tensor);
    }
    return CUBLAS_STATUS_SUCCESS;
}

void tensor_pack(const struct tensor *tensor, struct tensor *packed)
{
    int order[MAX_RANK];
    const int count = sort_axes(&tensor->axes, order);
    int64_t strides[MAX_RANK] = {0}, stride = 1;
    for (int i = 0; i < count; stride *= tensor->axes.extents[order[i++]])
        strides[order[i]] = tensor->axes.strides[order[i]] < 0 ? -stride : stride;
    tensor_describe(packed, tensor->type, tensor->axes.rank, tensor->axes.extents, strides);
}

bool tensors_have_same_footprint(const struct tensor *a, const struct tensor *b)
{
    const size_t bytes = a->planes.rank * sizeof(int64_t);
    return memcmp(&a->plane, &b->plane, sizeof a->plane) == 0 && a->planes.rank == b->planes.rank &&
           memcmp(a->planes.extents, b->planes.extents, bytes) == 0 &&
           memcmp(a->planes.strides, b->planes.strides, bytes) == 0;
}
