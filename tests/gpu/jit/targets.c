/* An sm_90a kernel loads and runs on an sm_90 GPU. */
#include "suite.h"

#include "commands.h"
#include "device/driver.h"
#include "runtime.h"
#include "wgmma_kernel.h"

/* Queries the GPU in a subprocess, because CUDA must not be initialized before a test is forked. */
static bool has_sm_90_gpu(void)
{
    return strstr(run_shell(REBLAS_COMMAND "doctor | grep '^GPU 0 '").text, ", sm_90, ");
}

START_TEST(wgmma_kernel_runs)
{
    const struct kernel_source source = make_wgmma_source(true);
    float *device_output, output[WGMMA_OUTPUT_COUNT];
    OK(cudaMalloc((void **)&device_output, sizeof output));
    OK(cudaMemset(device_output, 0, sizeof output));
    OK(driver_initialize());
    CUkernel kernel;
    ck_assert_msg(!kernel_load(&source, 90, &kernel), "%s", get_last_error());
    OK(CU(cuLaunchKernel)((CUfunction)kernel, 1, 1, 1, WGMMA_THREAD_COUNT, 1, 1, 0, NULL,
                          (void *[]){&device_output}, NULL));
    OK(cudaMemcpy(output, device_output, sizeof output, cudaMemcpyDeviceToHost));
    for (int i = 0; i < WGMMA_OUTPUT_COUNT; ++i)
        ck_assert_float_eq(output[i], WGMMA_EXPECTED_VALUE);
    OK(cudaFree(device_output));
}
END_TEST

SUITE(ON_GPU, TEST_IF(wgmma_kernel_runs, has_sm_90_gpu))
