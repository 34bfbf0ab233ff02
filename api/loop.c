#include "context.h"
#include "programs.h"

#include "program/loop.h"
#include "program/plan_load.h"
#include "program/plan_save.h"

_Static_assert((int)REBLAS_RUN_TIME_EXTENT == NONE && (int)REBLAS_OUT == OPERAND_WRITTEN,
               "the public constants must match the core's");

#define REQUIRE_LOOP(loop) REQUIRE_KIND(loop, REBLAS_LOOP)

reblas_status reblas_loop_add_array(reblas_program loop, reblas_intent intent, reblas_type type,
                                    int64_t extent)
{
    REQUIRE_UNBUILT(loop);
    REQUIRE_RANGE(intent, REBLAS_IN, REBLAS_IN_OUT);
    return add_function_name(
        __func__, program_add_argument(
                      unwrap_program(loop),
                      (struct program_argument){PROGRAM_LOOP_ARRAY, type, intent, extent, NONE}));
}

reblas_status reblas_loop_set_bounds(reblas_program loop, int64_t start, int64_t end, int64_t step)
{
    REQUIRE_LOOP(loop);
    return add_function_name(
        __func__, program_set_bounds(unwrap_program(loop), (struct bounds){start, end, step}));
}

reblas_status reblas_loop_set_block_size(reblas_program loop, int threads)
{
    REQUIRE_LOOP(loop);
    REQUIRE_UNBUILT(loop);
    return add_function_name(__func__, program_set_block_size(unwrap_program(loop), threads));
}

static struct loop_request make_request(reblas_program loop, const int64_t *bounds,
                                        const void *const *data, const int64_t *extents)
{
    return (struct loop_request){bounds ? (struct bounds){bounds[0], bounds[1], bounds[2]}
                                        : unwrap_program(loop)->bounds,
                                 (void *const *)data, extents};
}

reblas_status reblas_loop_run(reblas_context context, reblas_program loop, const int64_t *bounds,
                              int count, const void *const *data, const int64_t *extents,
                              int64_t *moved)
{
    REQUIRE_LOOP(loop);
    REQUIRE_BUILT(loop);
    REQUIRE_ARRAY(data, count, unwrap_program(loop)->tensor_count);
    const struct call_context call_context = make_call_context(context, __func__);
    const struct loop_request request = make_request(loop, bounds, data, extents);
    return loop_run(&call_context, get_deferred_errors(context), unwrap_program(loop), &request,
                    (int64_t(*)[2])moved);
}

reblas_status reblas_loop_check(reblas_program loop, const int64_t *bounds, int count,
                                const void *const *data, const int64_t *extents,
                                reblas_obstacle *obstacle)
{
    REQUIRE_LOOP(loop);
    REQUIRE_ARRAY(data, count, unwrap_program(loop)->tensor_count);
    REQUIRE_NON_NULL(obstacle);
    const struct loop_request request = make_request(loop, bounds, data, extents);
    reblas_obstacle found_obstacle;
    const cublasStatus_t status = loop_check(unwrap_program(loop), &request, &found_obstacle);
    *obstacle = found_obstacle;
    return found_obstacle == REBLAS_NO_OBSTACLE ? status : CUBLAS_STATUS_SUCCESS;
}

reblas_status reblas_loop_save(reblas_program loop, const char *path)
{
    REQUIRE_LOOP(loop);
    REQUIRE_NON_NULL(path);
    return plan_save(unwrap_program(loop), path);
}

reblas_status reblas_loop_load(reblas_program *loop, const char *path)
{
    REQUIRE_NON_NULL(loop);
    REQUIRE_NON_NULL(path);
    struct program *loaded;
    TRY(plan_load(path, &loaded));
    *loop = (reblas_program)loaded;
    return REBLAS_SUCCESS;
}
