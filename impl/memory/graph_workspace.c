#include "memory/graph_workspace.h"

#include "memory/graph_memory.h"

/* The search for an ancestor gives up after MAX_VISITED_NODES, which only costs memory. */
enum { RELEASED_COUNT = 4, MAX_PENDING_NODES = 32, MAX_VISITED_NODES = 4096 };

/* The graphs own the memory. Capture IDs are unique, so an entry of a finished capture is inert. */
static _Thread_local struct graph_workspace released[RELEASED_COUNT];

/* The nodes on which the stream's next node will depend. */
struct capture_position {
    cuuint64_t capture_id;
    const CUgraphNode *nodes;
    size_t node_count;
};

/* Returns no nodes if the capture has been invalidated. */
static struct capture_position get_capture_position(const struct queue *queue)
{
    struct capture_position position = {0};
    CUstreamCaptureStatus status;
    const CUresult result = driver.cuStreamGetCaptureInfo_v2(
        queue->stream, &status, &position.capture_id, NULL, &position.nodes, &position.node_count);
    return result == CUDA_SUCCESS && status == CU_STREAM_CAPTURE_STATUS_ACTIVE
               ? position
               : (struct capture_position){0};
}

/* The same stream does not imply a dependency, since a program can replace a stream's nodes. */
static bool depends_on_node(const struct capture_position *position, CUgraphNode ancestor)
{
    CUgraphNode pending[MAX_PENDING_NODES];
    size_t pending_count = 0;
    for (; pending_count < position->node_count && pending_count < MAX_PENDING_NODES;
         ++pending_count)
        pending[pending_count] = position->nodes[pending_count];
    for (int visited_count = 0; pending_count > 0 && visited_count < MAX_VISITED_NODES;
         ++visited_count) {
        CUgraphNode node = pending[--pending_count];
        if (node == ancestor)
            return true;
        const size_t capacity = MAX_PENDING_NODES - pending_count;
        size_t parent_count = capacity;
        if (driver.get_node_dependencies(node, pending + pending_count, &parent_count) ==
            CUDA_SUCCESS)
            pending_count += parent_count < capacity ? parent_count : capacity;
    }
    return false;
}

cublasStatus_t graph_workspace_acquire(const struct queue *queue, size_t byte_count,
                                       struct graph_workspace *workspace)
{
    const struct capture_position position = get_capture_position(queue);
    for (struct graph_workspace *entry = released; entry < released + RELEASED_COUNT; ++entry)
        if (entry->capture_id == position.capture_id && entry->byte_count >= byte_count &&
            depends_on_node(&position, entry->last_node)) {
            *workspace = *entry;
            *entry = (struct graph_workspace){0};
            return CUBLAS_STATUS_SUCCESS;
        }
    *workspace =
        (struct graph_workspace){.byte_count = byte_count, .capture_id = position.capture_id};
    return graph_memory_allocate(queue, byte_count, &workspace->memory);
}

/* Replaces an entry of another capture, or else the smallest. */
void graph_workspace_release(const struct queue *queue, struct graph_workspace workspace)
{
    const struct capture_position position = get_capture_position(queue);
    if (position.node_count != 1)
        return;
    struct graph_workspace *replaced = released;
    for (struct graph_workspace *entry = released; entry < released + RELEASED_COUNT; ++entry) {
        if (entry->capture_id != workspace.capture_id)
            entry->byte_count = 0;
        if (entry->byte_count < replaced->byte_count)
            replaced = entry;
    }
    workspace.last_node = position.nodes[0];
    *replaced = workspace;
}
