#include "call/check.h"
#include "native.h"

const char *reblas_message(void) { return get_last_error(); }
const char *reblas_status_name(reblas_status status) { return get_status_name(status); }

reblas_status reblas_bad_argument(int *position)
{
    REQUIRE_NON_NULL(position);
    *position = get_last_invalid_argument();
    return REBLAS_SUCCESS;
}

reblas_status reblas_fail(reblas_status status, const char *message)
{
    return FAIL(status, "%s", message ? message : "");
}
