/* Stream order, asynchrony, threads and graphs. Each test runs in a separate process. */
#include "runtime.h"
#include "shim_functions.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { N = 100000, THREAD_COUNT = 8, ITERATION_COUNT = 200 };

static const double one = 1;

START_TEST(calls_with_device_scalars_are_asynchronous)
{
    cublasHandle_t handle = get_shared_handle();
    cudaStream_t stream = create_test_stream();
    double *x = allocate_doubles(DEVICE, N, 1), *y = allocate_doubles(DEVICE, N, 0),
           *sum = DOUBLES(DEVICE, 0);
    double *c = DOUBLES(DEVICE, 1, 1), *beta = DOUBLES(DEVICE, 10), *pinned = DOUBLES(PINNED, 1);
    OK(cublasSetStream(handle, stream));
    /* The first iteration loads the kernels, which may synchronize. */
    for (int iteration = 0; iteration < 2; ++iteration) {
        double alpha = 2;
        if (iteration == 1)
            block_stream(stream);
        OK(cublasDdot(handle, N, x, 1, x, 1, sum));
        OK(cublasDaxpy(handle, N, sum, x, 1, y, 1));
        OK(cublasDgemm(handle, 0, 0, 1, 1, 1, &alpha, x, 1, x, 1, beta, c, 1));
        OK(cublasDgemm(handle, 0, 0, 1, 1, 100, &alpha, x, 1, x, 100, beta, c + 1, 1));
        OK(cublasDscal(handle, 1, &alpha, pinned, 1));
        *(volatile double *)&alpha = -1;
        ck_assert(iteration == 0 || unblock_stream());
        OK(cudaStreamSynchronize(stream));
    }
    ck_assert(read_double(y + N - 1) == 2 * N && read_double(c) == 122 &&
              read_double(c + 1) == 2300 && *pinned == 4);
}
END_TEST

START_TEST(thunked_call_is_synchronous_on_registered_and_managed_memory)
{
    enum { ORDER = 600 };
    fortran_dgemm *dgemm = get_shim_function("libreblas_thunking.so", "cublas_dgemm_");
    const int n = ORDER;
    const enum memory kind = _i ? MANAGED : REGISTERED;
    double *a = allocate_doubles(kind, ORDER * ORDER, 1),
           *c = allocate_doubles(kind, ORDER * ORDER, 1);
    for (int iteration = 1; iteration <= 3; ++iteration) {
        dgemm("N", "N", &n, &n, &n, &one, a, &n, a, &n, &one, c, &n);
        ck_assert_double_eq(c[ORDER * ORDER - 1], 1 + iteration * ORDER);
    }
}
END_TEST

static void set_to_five(void *value) { *(double *)value = 5; }

START_TEST(host_array_is_read_in_stream_order)
{
    cublasHandle_t handle = get_shared_handle();
    cudaStream_t stream = create_test_stream();
    double x = 0, *y = DOUBLES(_i, 1);
    OK(cublasSetStream(handle, stream));
    OK(cublasDaxpy(handle, 1, &one, &x, 1, y, 1));
    OK(cudaLaunchHostFunc(stream, set_to_five, &x));
    OK(cublasDaxpy(handle, 1, &one, &x, 1, y, 1));
    ck_assert_double_eq(read_double(y), 6);
}
END_TEST

static struct worker {
    cublasHandle_t handle;
    double *x, *results, value;
    int error_count;
} workers[THREAD_COUNT];

/* The thread has no current context, and all threads pass the same stream value,
 * cudaStreamPerThread. */
static void *reduce_repeatedly(void *pointer)
{
    struct worker *worker = pointer;
    for (int iteration = 0; iteration < ITERATION_COUNT; ++iteration) {
        double sum = 0, norm = 0, host[3] = {1, 2, 3};
        worker->error_count +=
            cublasDasum(worker->handle, N - iteration, worker->x, 1, worker->results + iteration) ||
            cublasDdot(worker->handle, 3, worker->x, 1, host, 1, &sum) ||
            cublasDnrm2(worker->handle, 40000, worker->x, 1, &norm) || sum != 6 * worker->value ||
            norm != 200 * worker->value;
    }
    CUcontext context = NULL;
    worker->error_count += CU(cuCtxGetCurrent)(&context) || context;
    return NULL;
}

START_TEST(threads_share_a_handle_on_per_thread_streams)
{
    pthread_t threads[THREAD_COUNT];
    cublasHandle_t handle = get_shared_handle();
    OK(cublasSetStream(handle, cudaStreamPerThread));
    for (int i = 0; i < THREAD_COUNT; ++i)
        workers[i] = (struct worker){handle, allocate_doubles(DEVICE, N, i + 1),
                                     allocate_doubles(DEVICE, ITERATION_COUNT, 0), i + 1, 0};
    for (int i = 0; i < THREAD_COUNT; ++i)
        OK(pthread_create(&threads[i], NULL, reduce_repeatedly, &workers[i]));
    for (int i = 0; i < THREAD_COUNT; ++i) {
        OK(pthread_join(threads[i], NULL));
        ck_assert_int_eq(workers[i].error_count, 0);
    }
    for (int i = 0; i < THREAD_COUNT; ++i)
        for (int iteration = 0; iteration < ITERATION_COUNT; ++iteration)
            ck_assert_double_eq(read_double(workers[i].results + iteration),
                                workers[i].value * (N - iteration));
}
END_TEST

/* There are more threads than copy channels, and each copy is large enough to request copy
 * workers. */
enum { STAGING_THREAD_COUNT = 32, STAGED_COUNT = 300000 };

static void *stage_repeatedly(void *pointer)
{
    struct worker *worker = pointer;
    double *host = calloc(STAGED_COUNT, sizeof *host);
    for (int iteration = 1; iteration <= 10; ++iteration) {
        worker->error_count +=
            cublasDaxpy(worker->handle, STAGED_COUNT, &worker->value, worker->x, 1, host, 1) != 0;
        for (int i = 0; i < STAGED_COUNT; ++i)
            worker->error_count += host[i] != iteration * worker->value;
    }
    free(host);
    return NULL;
}

START_TEST(threads_share_the_bounce_buffer_pool)
{
    pthread_t threads[STAGING_THREAD_COUNT];
    struct worker staging_workers[STAGING_THREAD_COUNT];
    cublasHandle_t handle = get_shared_handle();
    double *ones = allocate_doubles(DEVICE, STAGED_COUNT, 1);
    OK(cublasSetStream(handle, cudaStreamPerThread));
    for (int i = 0; i < STAGING_THREAD_COUNT; ++i) {
        staging_workers[i] = (struct worker){.handle = handle, .x = ones, .value = i + 1};
        OK(pthread_create(&threads[i], NULL, stage_repeatedly, &staging_workers[i]));
    }
    for (int i = 0; i < STAGING_THREAD_COUNT; ++i) {
        OK(pthread_join(threads[i], NULL));
        ck_assert_int_eq(staging_workers[i].error_count, 0);
    }
}
END_TEST

START_TEST(many_streams_do_not_share_scratch)
{
    enum { STREAM_COUNT = 100 };
    cublasHandle_t handle = get_shared_handle();
    double *x = allocate_doubles(DEVICE, 10 * N, 1),
           *sums = allocate_doubles(DEVICE, STREAM_COUNT, 0);
    cudaStream_t first = create_test_stream();
    cudaEvent_t start;
    OK(cudaEventCreate(&start));
    /* In the second iteration enough scratch buffers exist, so all streams start concurrently. */
    for (int iteration = 0; iteration < 2; ++iteration) {
        block_stream(first);
        OK(cudaEventRecord(start, first));
        if (iteration == 0)
            unblock_stream();
        for (int i = 0; i < STREAM_COUNT; ++i) {
            cudaStream_t stream = create_test_stream();
            OK(cudaStreamWaitEvent(stream, start, 0));
            OK(cublasSetStream(handle, stream));
            OK(cublasDasum(handle, 10 * N - i - iteration, x, 1, sums + i));
            OK(cudaStreamDestroy(stream));
        }
        unblock_stream();
        for (int i = 0; i < STREAM_COUNT; ++i)
            ck_assert_double_eq(read_double(sums + i), 10 * N - i - iteration);
    }
}
END_TEST

static void capture_and_replay(cublasHandle_t handle, cudaStream_t stream, double *x, double *y,
                               double *scalars)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    double two = 2;
    OK(cudaMemsetAsync(y, 0, N * sizeof *y, stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cublasDdot(handle, N, x, 1, x, 1, scalars));
    OK(cublasDaxpy(handle, N, scalars, x, 1, y, 1));
    OK(cublasDscal(handle, N, &two, y, 1));
    OK(cublasDgemv(handle, CUBLAS_OP_N, 1, 1, &two, x, 1, y, 1, scalars + 2, scalars + 1, 1));
    OK(cudaStreamEndCapture(stream, &graph));
    *(volatile double *)&two = -1;
    OK(cudaGraphInstantiate(&executable, graph, 0));
    OK(cudaGraphDestroy(graph));
    for (int replay = 0; replay < 2; ++replay) {
        OK(cudaGraphLaunch(executable, stream));
        OK(cublasDasum(handle, N, x, 1, scalars + 3));
    }
    OK(cudaGraphExecDestroy(executable));
    ck_assert(read_double(y + N - 1) == 6 * N && read_double(scalars + 1) == 12 * N);
}

START_TEST(first_calls_can_be_captured_and_graphs_do_not_leak)
{
    cublasHandle_t handle = get_shared_handle();
    cudaStream_t stream = create_test_stream();
    double *x = allocate_doubles(DEVICE, N, 1), *y = allocate_doubles(DEVICE, N, 0),
           *scalars = allocate_doubles(DEVICE, 4, 0);
    OK(cublasSetStream(handle, stream));
    for (int iteration = 0; iteration < 5; ++iteration)
        capture_and_replay(handle, stream, x, y, scalars);
    const size_t free_before = get_free_device_bytes();
    for (int iteration = 0; iteration < 400; ++iteration)
        capture_and_replay(handle, stream, x, y, scalars);
    ck_assert_uint_ge(get_free_device_bytes(), free_before);
}
END_TEST

START_TEST(capture_rejects_host_operands_and_stays_valid)
{
    cublasHandle_t handle = get_shared_handle();
    cudaStream_t stream = create_test_stream();
    double *x = allocate_doubles(DEVICE, N, 1), host[2] = {1, 2}, result = 7;
    cudaGraph_t graph;
    OK(cublasSetStream(handle, stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    ck_assert_int_eq(cublasDdot(handle, N, x, 1, x, 1, &result), CUBLAS_STATUS_NOT_SUPPORTED);
    ck_assert_int_eq(cublasDcopy(handle, 2, x, 1, host, 1), CUBLAS_STATUS_NOT_SUPPORTED);
    ck_assert_int_eq(cublasDscal(handle, 2, host + 1, host, 1), CUBLAS_STATUS_NOT_SUPPORTED);
    ck_assert(result == 7 && host[0] == 1 && host[1] == 2);
    OK(cublasDdot(handle, 0, x, 1, x, 1, &result));
    /* During the capture, a call on another stream may synchronize and stage host operands. */
    OK(cublasSetStream(handle, create_test_stream()));
    OK(cublasDdot(handle, 2, x, 1, host, 1, &result));
    OK(cudaStreamEndCapture(stream, &graph));
    ck_assert_double_eq(result, 3);
}
END_TEST

START_TEST(graph_allocation_is_classified_as_device_memory)
{
    cublasHandle_t handle = get_shared_handle();
    cudaStream_t stream = create_test_stream();
    double *x = allocate_doubles(DEVICE, N, 2), *sum = DOUBLES(DEVICE, 0), *graph_memory, zero = 0;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cublasSetStream(handle, stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync((void **)&graph_memory, (N + 1) * sizeof *graph_memory, stream));
    OK(cublasDcopy(handle, N, x, 1, graph_memory, 1));
    OK(cublasDgemv(handle, CUBLAS_OP_T, N, 1, &one, graph_memory, N, x, 1, &zero, graph_memory + N,
                   1));
    OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    OK(cublasDscal(handle, N, graph_memory + N, graph_memory, 1));
    OK(cublasDasum(handle, N, graph_memory, 1, graph_memory + N));
    OK(cublasDcopy(handle, 1, graph_memory + N, 1, sum, 1));
    OK(cudaFreeAsync(graph_memory, stream));
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&executable, graph, 0));
    OK(cudaGraphLaunch(executable, stream));
    ck_assert_double_eq(read_double(sum), 8.0 * N * N);
}
END_TEST

START_TEST(body_of_a_conditional_node_can_be_captured)
{
    cublasHandle_t handle = get_shared_handle();
    cudaStream_t stream = create_test_stream();
    double *x = allocate_doubles(DEVICE, N, 2), *sum = DOUBLES(DEVICE, 0);
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CUgraphNode node;
    CUgraphNodeParams node_parameters = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL,
                                         .conditional.size = 1};
    OK(CU(cuCtxGetCurrent)(&node_parameters.conditional.ctx));
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphConditionalHandleCreate((void *)&node_parameters.conditional.handle, graph, 1,
                                        cudaGraphCondAssignDefault));
    OK(CU(cuGraphAddNode_v2)(&node, graph, NULL, NULL, 0, &node_parameters));
    OK(cublasSetStream(handle, stream));
    OK(cudaStreamBeginCaptureToGraph(stream, node_parameters.conditional.phGraph_out[0], NULL, NULL,
                                     0, cudaStreamCaptureModeGlobal));
    OK(cublasDdot(handle, N, x, 1, x, 1, sum));
    OK(cudaStreamEndCapture(stream, NULL));
    OK(cudaGraphInstantiate(&executable, graph, 0));
    OK(cudaGraphLaunch(executable, stream));
    ck_assert_double_eq(read_double(sum), 4 * N);
}
END_TEST

START_TEST(call_on_the_legacy_stream_leaves_a_blocking_streams_capture_valid)
{
    cudaStream_t blocking;
    cudaGraph_t graph;
    double host[2] = {1, 2};
    cublasHandle_t handle = get_shared_handle();
    OK(cudaStreamCreate(&blocking));
    OK(cudaStreamBeginCapture(blocking, cudaStreamCaptureModeGlobal));
    ck_assert_int_eq(cublasDscal(handle, 2, host + 1, host, 1), CUBLAS_STATUS_NOT_SUPPORTED);
    OK(cudaStreamEndCapture(blocking, &graph));
}
END_TEST

static const double *delayed_pointers[1];

static void set_pointer_after_delay(void *matrix)
{
    usleep(20000);
    delayed_pointers[0] = matrix;
}

START_TEST(host_pointer_array_is_read_in_stream_order)
{
    cublasHandle_t handle = get_shared_handle();
    cudaStream_t stream = create_test_stream();
    double *c = DOUBLES(DEVICE, 1);
    OK(cublasSetStream(handle, stream));
    OK(cudaLaunchHostFunc(stream, set_pointer_after_delay, DOUBLES(DEVICE, 3)));
    OK(cublasDgemmBatched(handle, 0, 0, 1, 1, 1, &one, delayed_pointers, 1, delayed_pointers, 1,
                          &one, &c, 1, 1));
    ck_assert_double_eq(read_double(c), 10);
}
END_TEST

START_TEST(copy_from_write_combined_memory_is_asynchronous)
{
    enum { ELEMENT_COUNT = 1 << 20 };
    cudaStream_t stream = create_test_stream();
    double *source, *destination = allocate_doubles(DEVICE, ELEMENT_COUNT, 0);
    OK(cudaHostAlloc((void **)&source, ELEMENT_COUNT * sizeof *source, cudaHostAllocWriteCombined));
    source[ELEMENT_COUNT - 1] = 3;
    get_shared_handle();
    block_stream(stream);
    OK(cublasSetVectorAsync(ELEMENT_COUNT, sizeof *source, source, 1, destination, 1, stream));
    ck_assert(unblock_stream());
    ck_assert_double_eq(read_double(destination + ELEMENT_COUNT - 1), 3);
}
END_TEST

START_TEST(private_handle_uses_the_callers_workspace)
{
    cublasHandle_t handle = get_shared_handle();
    cudaStream_t stream = create_test_stream();
    double *x = allocate_doubles(DEVICE, 10 * N, 1), *scalars = DOUBLES(DEVICE, 1, 0, 0);
    void *workspace;
    cudaGraph_t graph;
    cudaGraphNode_t nodes[16];
    size_t count = COUNT_OF(nodes);
    OK(cudaMalloc(&workspace, 32 << 20));
    OK(cublasSetStream(handle, stream));
    OK(cublasSetWorkspace(handle, workspace, 32 << 20));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cublasDgemv(handle, CUBLAS_OP_T, 10 * N, 1, scalars, x, 10 * N, x, 1, scalars + 1,
                   scalars + 2, 1));
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphGetNodes(graph, nodes, &count));
    for (size_t i = 0; i < count; ++i) {
        enum cudaGraphNodeType type;
        OK(cudaGraphNodeGetType(nodes[i], &type));
        ck_assert_int_ne(type, cudaGraphNodeTypeMemAlloc);
    }
}
END_TEST

START_TEST(short_lived_handles_do_not_leak_device_memory)
{
    double *a = DOUBLES(DEVICE, 2, 0), *scalars = DOUBLES(DEVICE, 1, 0), host = 3;
    size_t free_before = 0;
    for (int iteration = 0; iteration < 1000; ++iteration) {
        cublasHandle_t handle;
        free_before = iteration == 5 ? get_free_device_bytes() : free_before;
        OK(cublasCreate(&handle));
        OK(cublasDgemm(handle, 0, 0, 1, 1, 1, scalars, a, 1, &host, 1, scalars + 1, a + 1, 1));
        OK(cublasDgemv(handle, 0, 1, 1, scalars, a, 1, &host, 1, scalars + 1, a + 1, 1));
        OK(cublasDestroy(handle));
    }
    ck_assert_double_eq(read_double(a + 1), 6);
    ck_assert_uint_ge(get_free_device_bytes(), free_before);
}
END_TEST

SUITE(ON_GPU, TEST(calls_with_device_scalars_are_asynchronous),
      REPEATED(thunked_call_is_synchronous_on_registered_and_managed_memory, 2),
      REPEATED(host_array_is_read_in_stream_order, 2),
      TEST(threads_share_a_handle_on_per_thread_streams),
      TEST(threads_share_the_bounce_buffer_pool), TEST(many_streams_do_not_share_scratch),
      TEST(first_calls_can_be_captured_and_graphs_do_not_leak),
      TEST(capture_rejects_host_operands_and_stays_valid),
      TEST(graph_allocation_is_classified_as_device_memory),
      TEST(body_of_a_conditional_node_can_be_captured),
      TEST(call_on_the_legacy_stream_leaves_a_blocking_streams_capture_valid),
      TEST(host_pointer_array_is_read_in_stream_order),
      TEST(copy_from_write_combined_memory_is_asynchronous),
      TEST(private_handle_uses_the_callers_workspace),
      TEST(short_lived_handles_do_not_leak_device_memory))
