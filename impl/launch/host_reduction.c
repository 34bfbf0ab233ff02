#include "launch/host_reduction.h"

static bool is_double_precision(const struct call *call)
{
    return get_type_info(call->operands[0].type)->real == CUDA_R_64F;
}

int get_partial_result_bytes(const struct call *call)
{
    const int result_bytes = get_type_size(call_get_output(call)->type);
    switch (call->routine->family) {
    case FAMILY_SUM:
        /* A 16-bit result is narrower than its accumulator. */
        return result_bytes > 2 ? result_bytes : 0;
    case FAMILY_IAMAX:
    case FAMILY_IAMIN:
        return (int)(sizeof(int64_t) +
                     (is_double_precision(call) ? sizeof(double) : sizeof(float)));
    default:
        return 0;
    }
}

/* Adds in the same order as the device does, in kernels/common/warp_reduce.cuh. */
static void reduce_sum(const struct call *call, union partial_result *partials, int count)
{
    const struct operand *result = call_get_output(call);
    const int component_count = type_is_complex(result->type) ? 2 : 1;
    const bool is_double = is_double_precision(call);
    for (int distance = 1; distance < count; distance *= 2)
        for (int i = 0; i + distance < count; i += 2 * distance)
            for (int component = 0; component < component_count; ++component)
                if (is_double)
                    partials[i].sum_f64[component] += partials[i + distance].sum_f64[component];
                else
                    partials[i].sum_f32[component] += partials[i + distance].sum_f32[component];
    memcpy(result->data, partials, get_type_size(result->type));
}

/* Writes the 1-based index of the first extremum. */
static void reduce_extremum(const struct call *call, const union partial_result *partials,
                            int count)
{
    const struct operand *result = call_get_output(call);
    const double sign = call->routine->family == FAMILY_IAMAX ? 1 : -1;
    const bool is_double = is_double_precision(call);
    int64_t best_index = 0;
    double best_key = 0;
    for (int i = 0; i < count; ++i) {
        const int64_t index = partials[i].extremum.index + 1;
        const double key = sign * (is_double ? partials[i].extremum.magnitude_f64
                                             : partials[i].extremum.magnitude_f32);
        if (i == 0 || key > best_key || (key == best_key && index < best_index)) {
            best_key = key;
            best_index = index;
        }
    }
    memcpy(result->data, &best_index, get_type_size(result->type));
}

void reduce_on_host(const struct call *call, union partial_result *partials, int count)
{
    if (call->routine->family == FAMILY_SUM)
        reduce_sum(call, partials, count);
    else
        reduce_extremum(call, partials, count);
}
