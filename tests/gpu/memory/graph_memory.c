/* Workspaces of captured calls. Each test runs in a separate process. */
#include "runtime.h"
#include "suite.h"

#include <stdlib.h>

enum { ORDER = 600, MIB = 1 << 20 };

static const double one = 1;

/* One shared block of 2 MiB stays allocated, and the driver keeps some memory for graphs. */
enum { RETAINED_BYTES = 8 * MIB };

static bool has_free_bytes(const void *byte_count)
{
    return get_free_device_bytes() >= *(const size_t *)byte_count;
}

/* Each solve subtracts x[0] from x[ORDER - 1]. */
static cudaGraph_t capture_solves(int count, bool uses_cublas, double **x)
{
    handle_stream = handle_stream ? handle_stream : create_test_stream();
    cublasHandle_t handle = get_shared_handle();
    double *a = allocate_doubles(DEVICE, ORDER * ORDER, 0);
    OK(cudaMemcpy(a + ORDER - 1, &one, sizeof one, cudaMemcpyDefault));
    *x = allocate_doubles(DEVICE, ORDER, 1);
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(handle_stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < count; ++i)
        OK(LIBRARY_FUNCTION(uses_cublas, cublasDtrsv_v2)(handle, CUBLAS_FILL_MODE_LOWER, 0,
                                                         CUBLAS_DIAG_UNIT, ORDER, a, ORDER, *x, 1));
    OK(cudaStreamEndCapture(handle_stream, &graph));
    return graph;
}

/* Launches `graph`, and destroys the graph and its executable without synchronizing. */
static void launch_and_destroy(cudaGraph_t graph)
{
    cudaGraphExec_t executable;
    OK(cudaGraphInstantiate(&executable, graph, 0));
    OK(cudaGraphDestroy(graph));
    OK(cudaGraphLaunch(executable, handle_stream));
    OK(cudaGraphExecDestroy(executable));
}

START_TEST(workspace_size_is_bounded_and_freed_with_its_graph)
{
    enum { SOLVE_COUNT = 10000 };
    const bool uses_cublas = _i;
    double *x;
    launch_and_destroy(capture_solves(1, uses_cublas, &x));
    const size_t free_before = get_free_device_bytes();
    cudaGraph_t graph = capture_solves(SOLVE_COUNT, uses_cublas, &x);
    ck_assert_uint_le(free_before - get_free_device_bytes(), 2 * SOLVE_COUNT * ORDER * sizeof *x);
    OK(cudaGraphDestroy(graph));
    ck_assert(wait_until(has_free_bytes, &(size_t){free_before - RETAINED_BYTES}));
}
END_TEST

START_TEST(workspace_outlives_a_graph_that_is_still_running)
{
    enum { SOLVE_COUNT = 2000 };
    double *x;
    launch_and_destroy(capture_solves(SOLVE_COUNT, false, &x));
    ck_assert_double_eq(read_double(x + ORDER - 1), 1 - SOLVE_COUNT);
}
END_TEST

START_TEST(large_workspaces_are_freed)
{
    enum { LARGE_ORDER = 20000, CALL_COUNT = 20 };
    handle_stream = create_test_stream();
    cublasHandle_t handle = get_shared_handle();
    double *a, *x = allocate_doubles(DEVICE, LARGE_ORDER, 1),
               *y = allocate_doubles(DEVICE, LARGE_ORDER, 3);
    const size_t matrix_bytes = sizeof *a * LARGE_ORDER * (LARGE_ORDER + 1) / 2;
    OK(cudaMalloc((void **)&a, matrix_bytes) || cudaMemset(a, 0, matrix_bytes));
    size_t free_before = 0;
    for (int iteration = 0; iteration < 3; ++iteration) {
        cudaGraph_t graph;
        OK(cudaStreamBeginCapture(handle_stream, cudaStreamCaptureModeGlobal));
        for (int i = 0; i < (iteration ? CALL_COUNT : 1); ++i)
            OK(cublasDspmv(handle, CUBLAS_FILL_MODE_LOWER, LARGE_ORDER, &one, a, x, 1, &one, y, 1));
        OK(cudaStreamEndCapture(handle_stream, &graph));
        free_before = iteration ? free_before : get_free_device_bytes();
        launch_and_destroy(graph);
    }
    ck_assert_double_eq(read_double(y), 3);
    ck_assert(wait_until(has_free_bytes, &(size_t){free_before - RETAINED_BYTES}));
}
END_TEST

/* Another thread unmaps the workspace, concurrently with the destruction of the context. */
START_TEST(device_reset_or_exit_after_graph_destruction_is_safe)
{
    double *x;
    OK(cudaGraphDestroy(capture_solves(3000, false, &x)));
    if (_i % 2)
        OK(cudaDeviceReset());
}
END_TEST

SUITE(ON_GPU, REPEATED(workspace_size_is_bounded_and_freed_with_its_graph, 2),
      TEST(workspace_outlives_a_graph_that_is_still_running), TEST(large_workspaces_are_freed),
      REPEATED(device_reset_or_exit_after_graph_destruction_is_safe, 4))
