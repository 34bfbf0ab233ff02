/* Lets the calls of one capture share large workspaces, so that a graph of many calls needs little
 * more memory than its largest call. */
#ifndef REBLAS_MEMORY_GRAPH_WORKSPACE_H
#define REBLAS_MEMORY_GRAPH_WORKSPACE_H

#include "device/queue.h"

struct graph_workspace {
    char *memory;
    size_t byte_count;
    cuuint64_t capture_id;
    CUgraphNode last_node; /* of a released workspace: the last node that may use `memory` */
};

/* Reuses a workspace that this thread has released if the stream's next node depends on its last
 * node. Otherwise allocates zeroed memory as graph_memory_allocate does. */
cublasStatus_t graph_workspace_acquire(const struct queue *queue, size_t byte_count,
                                       struct graph_workspace *workspace);

/* Must follow the capture of the last node that uses the workspace. */
void graph_workspace_release(const struct queue *queue, struct graph_workspace workspace);

#endif
