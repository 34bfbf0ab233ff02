/* The worker's request loop. */
#ifndef REBLAS_WORKER_PROCESS_SERVER_H
#define REBLAS_WORKER_PROCESS_SERVER_H

#include "worker/protocol.h"

/* Starts the GPU and runs requests. Returns in WORKER_EXITED, after the idle timeout or an error.
 * The result is true if a call has failed, whose completed tiles the client may still be reading.
 */
bool serve_client(struct shared_memory *shared);

#endif
