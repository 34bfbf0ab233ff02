/* A context shared with graphics has a lower shared memory limit than its device. This test mocks
 * that limit in its statically linked copy of the core, and checks each launch against the
 * limit. */
#include "dispatch/dispatch.h"
#include "reference.h"
#include "suite.h"

#include <stdlib.h>

enum { SHARED_MEMORY_LIMIT = 32 << 10 };

static __typeof__(&cuLaunchKernelEx) launch_in_driver;
static int launch_count;

static CUresult get_graphics_limit(size_t *value, CUlimit limit)
{
    *value = limit == CU_LIMIT_SHMEM_SIZE ? SHARED_MEMORY_LIMIT : limit == CU_LIMIT_CIG_ENABLED;
    return CUDA_SUCCESS;
}

static CUresult launch_within_limit(const CUlaunchConfig *config, CUfunction kernel,
                                    void **arguments, void **extra)
{
    int static_bytes = 0;
    OK(driver.cuKernelGetAttribute(&static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                                   (CUkernel)kernel, 0));
    ck_assert_int_le(static_bytes + config->sharedMemBytes, SHARED_MEMORY_LIMIT);
    ++launch_count;
    return launch_in_driver(config, kernel, arguments, extra);
}

static cublasStatus_t invoke_static_core(const struct call *call)
{
    struct call copy = *call;
    copy.context.device = CURRENT_DEVICE;
    return dispatch_call(&copy);
}

START_TEST(solvers_stay_within_the_shared_memory_limit)
{
    OK(driver_initialize());
    driver.cuCtxGetLimit = get_graphics_limit;
    launch_in_driver = driver.cuLaunchKernelEx;
    driver.cuLaunchKernelEx = launch_within_limit;
    seed_random(1);
    for (int iteration = 0; iteration < 16; ++iteration) {
        const struct routine *routine = &routines[iteration % 2 ? ROUTINE_trsm : ROUTINE_trsv];
        struct test_problem problem;
        problem_init(
            &problem,
            find_type_combination(routine, iteration / 2 % 2 ? CUDA_C_64F : CUDA_R_32F)->entry,
            150);
        problem.has_finite_inputs = true;
        problem_fill(&problem);
        problem_set_memory(&problem, DEVICE);
        check_against_reference(&problem, invoke_static_core, 30);
    }
    ck_assert_int_gt(launch_count, 0);
}
END_TEST

SUITE(ON_GPU, TEST(solvers_stay_within_the_shared_memory_limit))
