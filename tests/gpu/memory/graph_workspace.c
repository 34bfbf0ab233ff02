/* Captured calls share a large workspace only if the graph orders them. */
#include "memory/workspace.h"
#include "runtime.h"
#include "suite.h"

enum { MIB = 1 << 20 };

static struct queue begin_capture(void)
{
    struct queue queue;
    cudaStream_t stream = create_test_stream();
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    OK(queue_open(&queue, CURRENT_DEVICE, stream));
    return queue;
}

static void discard_capture(const struct queue *queue)
{
    OK(cudaGraphExecDestroy(end_capture(queue->stream)));
    queue_close(queue);
}

/* Captures one node that uses a workspace, and returns the workspace's address. */
static char *use_workspace(const struct queue *queue, int64_t byte_count)
{
    SCOPED_WORKSPACE(workspace);
    OK(workspace_acquire(queue, byte_count, 1, &workspace));
    OK(cudaMemsetAsync(workspace.memory, 1, byte_count, queue->stream));
    return workspace.memory;
}

START_TEST(ordered_calls_share_a_workspace_that_is_large_enough)
{
    const struct queue queue = begin_capture();
    const char *first = use_workspace(&queue, 4L * MIB);
    for (int i = 0; i < 100; ++i)
        use_workspace(&queue, 1000);
    ck_assert_ptr_eq(use_workspace(&queue, MIB), first);
    ck_assert_ptr_ne(use_workspace(&queue, 5L * MIB), first);
    discard_capture(&queue);
}
END_TEST

START_TEST(nested_workspaces_are_distinct)
{
    const struct queue queue = begin_capture();
    use_workspace(&queue, MIB);
    {
        SCOPED_WORKSPACE(outer);
        OK(workspace_acquire(&queue, MIB, 0, &outer));
        ck_assert_ptr_ne(use_workspace(&queue, MIB), outer.memory);
    }
    discard_capture(&queue);
}
END_TEST

START_TEST(parallel_branches_have_distinct_workspaces)
{
    const struct queue queue = begin_capture();
    struct queue branch = queue;
    cudaEvent_t event;
    branch.stream = create_test_stream();
    OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    const char *root = use_workspace(&queue, MIB);
    OK(cudaEventRecord(event, queue.stream) || cudaStreamWaitEvent(branch.stream, event, 0));
    ck_assert_ptr_eq(use_workspace(&queue, MIB), root);
    ck_assert_ptr_ne(use_workspace(&branch, MIB), root);
    OK(cudaEventRecord(event, branch.stream) || cudaStreamWaitEvent(queue.stream, event, 0));
    discard_capture(&queue);
}
END_TEST

START_TEST(graphs_have_distinct_workspaces)
{
    const struct queue first = begin_capture(), second = begin_capture();
    const char *memory = use_workspace(&first, MIB);
    ck_assert_ptr_ne(use_workspace(&second, MIB), memory);
    discard_capture(&second);
    discard_capture(&first);
}
END_TEST

SUITE(ON_GPU_SHARED, TEST(ordered_calls_share_a_workspace_that_is_large_enough),
      TEST(nested_workspaces_are_distinct), TEST(parallel_branches_have_distinct_workspaces),
      TEST(graphs_have_distinct_workspaces))
