/* From sm_90 on, a kernel may start before its predecessor in the stream has completed, which saves
 * up to 1 us. An application's kernel can trigger its successor's launch early and then wait for
 * work in another stream, which the successor's thread blocks would starve of SMs. reblas's kernels
 * trigger the launch only by exiting, so a launch overlaps only a predecessor that is a reblas
 * kernel. */
#ifndef REBLAS_DEVICE_LAUNCH_OVERLAP_H
#define REBLAS_DEVICE_LAUNCH_OVERLAP_H

#include "device/queue.h"

bool can_overlap_launch(const struct queue *queue, int64_t thread_count);

/* Records that the stream of `queue` now ends with a reblas kernel, or is idle. */
void record_stream_tail(const struct queue *queue);

#endif
