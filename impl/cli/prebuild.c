/* Builds the bundle of prebuilt kernels: reblas_prebuild DIRECTORY [ARCHITECTURE...]. */
#include "blas/all_kernels.h"
#include "device/gpu.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_ARCHITECTURE = 90 };

static bool build_bundle(const char *directory, int architecture)
{
    printf("%d kernels for sm_%d\n", count_prebuilt_kernels(architecture), architecture);
    return build_prebuilt_kernels(architecture, directory, NULL);
}

int main(int count, char **arguments)
{
    if (count < 2) {
        fprintf(stderr, "usage: %s DIRECTORY [ARCHITECTURE...]\n", arguments[0]);
        return 2;
    }
    const int local_architecture = count == 2 ? get_local_architecture() : 0;
    bool is_built =
        count > 2 ||
        build_bundle(arguments[1], local_architecture ? local_architecture : DEFAULT_ARCHITECTURE);
    for (int i = 2; i < count && is_built; ++i)
        is_built = build_bundle(arguments[1], (int)strtol(arguments[i], NULL, 10));
    return !is_built;
}
