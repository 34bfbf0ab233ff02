#include "native.h"

reblas_status reblas_type_struct(int64_t bytes, int64_t alignment, reblas_type *type)
{
    REQUIRE_NON_NULL(type);
    return add_function_name(__func__, make_struct_type(bytes, alignment, type));
}

reblas_status reblas_type_size(reblas_type type, int64_t *bytes)
{
    REQUIRE_TYPE_OR_STRUCT(type);
    REQUIRE_NON_NULL(bytes);
    *bytes = get_type_size(type);
    return REBLAS_SUCCESS;
}

reblas_status reblas_type_name(reblas_type type, const char **name)
{
    REQUIRE_TYPE(type);
    REQUIRE_NON_NULL(name);
    *name = get_type_info(type)->name;
    return REBLAS_SUCCESS;
}

reblas_status reblas_type_real(reblas_type type, reblas_type *real)
{
    REQUIRE_TYPE(type);
    REQUIRE_NON_NULL(real);
    *real = get_type_info(type)->real;
    return REBLAS_SUCCESS;
}
