/* Device memory that a captured call needs for as long as its graph exists. */
#ifndef REBLAS_MEMORY_GRAPH_MEMORY_H
#define REBLAS_MEMORY_GRAPH_MEMORY_H

#include "device/queue.h"

/* Allocates zeroed memory for the graph that `queue` is capturing. It is freed after that graph and
 * all its copies and executables are destroyed. No allocation node is added: a graph that has one
 * cannot be cloned, nested or instantiated twice. */
cublasStatus_t graph_memory_allocate(const struct queue *queue, size_t byte_count, char **memory);

#endif
