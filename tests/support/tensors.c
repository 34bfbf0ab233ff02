#include "tensors.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct shape make_random_shape(int64_t size)
{
    struct shape shape = {(int)get_random_between(1, random_one_in(5) ? MAX_TEST_RANK : 3), {0}};
    const int64_t multiple = random_one_in(2) ? 16 : 1;
    const int last_axis = (int)get_random_between(0, shape.rank - 1);
    for (int remaining = shape.rank; remaining > 0; --remaining) {
        const double exponent = remaining == 1 ? 1 : (1 + 0.9 * get_random_real()) / remaining;
        int64_t extent = max_i64(1, (int64_t)pow((double)size, exponent));
        extent = extent >= multiple ? extent / multiple * multiple : extent;
        shape.extents[(last_axis + remaining - 1) % shape.rank] = extent;
        size /= extent;
    }
    return shape;
}

struct shape make_random_broadcast(struct shape shape)
{
    for (int a = 0; a < shape.rank; ++a)
        if (random_one_in(2))
            shape.extents[a] = 1;
    while (shape.rank > 0 && shape.extents[0] == 1 && random_one_in(2))
        memmove(shape.extents, shape.extents + 1, --shape.rank * sizeof *shape.extents);
    return shape;
}

bool advance_coordinates(const struct shape *shape, int64_t *position)
{
    for (int a = shape->rank - 1; a >= 0; position[a--] = 0)
        if (++position[a] < shape->extents[a])
            return true;
    return false;
}

static void choose_strides(struct model *model)
{
    const int rank = model->shape.rank;
    const bool is_permuted = random_one_in(2), is_irregular = random_one_in(3);
    int order[MAX_TEST_RANK] = {0};
    for (int a = 0; a < rank; ++a) {
        const int other = is_permuted ? (int)get_random_between(0, a) : a;
        order[a] = other == a ? a : order[other];
        order[other] = a;
    }
    int64_t stride = is_irregular && random_one_in(4) ? 3 : 1;
    for (int a = rank - 1; a >= 0; --a) {
        model->strides[order[a]] = is_irregular && random_one_in(4) ? -stride : stride;
        stride =
            stride * model->shape.extents[order[a]] + (is_irregular ? get_random_between(0, 2) : 0);
    }
}

struct model model_create(reblas_type type, struct shape shape, const int64_t *strides)
{
    struct model model = {.type = type, .shape = shape, .memory = random_one_in(6) ? HOST : DEVICE};
    OK(reblas_type_size(type, &model.element_bytes));
    if (strides)
        memcpy(model.strides, strides, shape.rank * sizeof *strides);
    else
        choose_strides(&model);
    model.base_offset = random_one_in(5) ? get_random_between(1, 3) : 0;
    model.count = model.base_offset + 1;
    for (int a = 0; a < shape.rank; ++a) {
        const int64_t span = max_i64(shape.extents[a] - 1, 0) * model.strides[a];
        model.base_offset += max_i64(-span, 0);
        model.count += labs(span);
    }
    const size_t bytes = model.count * model.element_bytes;
    model.expected = malloc(bytes);
    for (size_t offset = 0; offset < bytes; offset += model.element_bytes)
        store_number(type, model.expected + offset,
                     get_random_between(-3, 3) + get_random_between(-3, 3) * I);
    if (model.memory == HOST)
        model.allocation = malloc(bytes);
    else
        OK(cudaMalloc((void **)&model.allocation, bytes));
    OK(cudaMemcpy(model.allocation, model.expected, bytes, cudaMemcpyDefault));
    ASSERT_SUCCESS(reblas_tensor_create(&model.tensor, type, shape.rank, shape.extents,
                                        model.strides, model_get_data(&model)));
    return model;
}

void *model_get_data(const struct model *model)
{
    return model->allocation + model->base_offset * model->element_bytes;
}

void *model_get_element(const struct model *model, const struct shape *shape,
                        const int64_t *position)
{
    int64_t offset = model->base_offset;
    position += shape->rank - model->shape.rank;
    for (int a = 0; a < model->shape.rank; ++a)
        offset += model->shape.extents[a] > 1 ? position[a] * model->strides[a] : 0;
    return model->expected + offset * model->element_bytes;
}

number model_get_value(const struct model *model, const struct shape *shape,
                       const int64_t *position)
{
    return load_number(model->type, model_get_element(model, shape, position));
}

static const char *describe_models(int count, const struct model *models)
{
    static char text[2048];
    FILE *stream = fmemopen(text, sizeof text, "w");
    for (const struct model *model = models; model < models + count; ++model) {
        fprintf(stream, "\n  type %d, %s + %ld:", model->type, memory_names[model->memory],
                model->base_offset);
        for (int a = 0; a < model->shape.rank; ++a)
            fprintf(stream, " extent %ld stride %ld,", model->shape.extents[a], model->strides[a]);
    }
    fclose(stream);
    return text;
}

void check_and_free_models(int case_index, int count, struct model *models)
{
    for (struct model *model = models; model < models + count; ++model) {
        const int64_t size = model->element_bytes;
        char *actual = malloc(model->count * size);
        copy_to_host_memory(actual, model->memory, model->allocation, model->count * size);
        for (int64_t i = 0; i < model->count; ++i) {
            const number actual_value = load_number(model->type, actual + i * size);
            const number expected_value = load_number(model->type, model->expected + i * size);
            if (actual_value != expected_value)
                ck_abort_msg("case %d: element %ld of tensor %ld is %Lg, expected %Lg%s",
                             case_index, i - model->base_offset, model - models,
                             creall(actual_value), creall(expected_value),
                             describe_models(count, models));
        }
        free(actual);
        free(model->expected);
        OK(reblas_tensor_destroy(model->tensor));
        if (model->memory == HOST)
            free(model->allocation);
        else
            OK(cudaFree(model->allocation));
    }
}
