#include "programs.h"

#include <stdlib.h>

reblas_status reblas_tensor_create(reblas_tensor *tensor, reblas_type type, int rank,
                                   const int64_t *extents, const int64_t *strides, const void *data)
{
    REQUIRE_NON_NULL(tensor);
    REQUIRE_TYPE_OR_STRUCT(type);
    REQUIRE_RANGE(rank, 0, INT32_MAX);
    if (rank > MAX_RANK)
        return FAIL(REBLAS_NOT_SUPPORTED, "%s: rank = %d, expected at most %d", __func__, rank,
                    MAX_RANK);
    if (rank > 0)
        REQUIRE_NON_NULL(extents);
    struct tensor_view view = {.data = (void *)data};
    TRY(add_function_name(__func__, tensor_describe(&view.layout, type, rank, extents, strides)));
    struct tensor_view *created = malloc(sizeof view);
    if (!created)
        return FAIL_NO_HOST_MEMORY();
    *created = view;
    *tensor = (reblas_tensor)created;
    return REBLAS_SUCCESS;
}

reblas_status reblas_tensor_set_data(reblas_tensor tensor, const void *data)
{
    REQUIRE_NON_NULL(tensor);
    ((struct tensor_view *)tensor)->data = (void *)data;
    return REBLAS_SUCCESS;
}

reblas_status reblas_tensor_destroy(reblas_tensor tensor)
{
    free(tensor);
    return REBLAS_SUCCESS;
}
