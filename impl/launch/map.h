/* Launches kernels/common/map.cuh. */
#ifndef REBLAS_LAUNCH_MAP_H
#define REBLAS_LAUNCH_MAP_H

#include "launch/vectors.h"

cublasStatus_t launch_map(struct vector_launch *launch);

#endif
