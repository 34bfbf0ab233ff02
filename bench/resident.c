/* The cost of finding a resident region, and of recording what a call writes. */
#include "bench.h"

#include <reblas.h>
#include <stdlib.h>

enum { REGION_ELEMENTS = 64, MAX_REGION_COUNT = 10000 };

static const double one = 1;
static double *regions;

DEFINE_TIMED(run_on_device, REQUIRE(reblas_axpy(NULL, REBLAS_R_64F, REGION_ELEMENTS, &one,
                                                buffers[0], 1, buffers[1], 1)))
DEFINE_TIMED(run_on_regions, REQUIRE(reblas_axpy(NULL, REBLAS_R_64F, REGION_ELEMENTS, &one, regions,
                                                 1, regions + REGION_ELEMENTS, 1)))

DEFINE_PART(bench_resident_regions, "resident")
{
    static const int region_counts[] = {2, 1000, MAX_REGION_COUNT};
    regions = calloc((size_t)MAX_REGION_COUNT * REGION_ELEMENTS, sizeof *regions);
    section_begin("axpy on two of many resident regions; the baseline is axpy on device arrays",
                  "independent of the region count");
    int declared_count = 0;
    for (int i = 0; i < COUNT_OF(region_counts); ++i) {
        for (; declared_count < region_counts[i]; ++declared_count)
            REQUIRE(reblas_resident_declare(NULL,
                                            regions + (ptrdiff_t)declared_count * REGION_ELEMENTS,
                                            REGION_ELEMENTS * sizeof *regions, REBLAS_IN_OUT));
        section_add_row(time_against_baseline(run_on_device, run_on_regions, NULL),
                        roofline.launch_latency, "%d regions", declared_count);
    }
    section_end();
    while (declared_count-- > 0)
        REQUIRE(
            reblas_resident_discard(NULL, regions + (ptrdiff_t)declared_count * REGION_ELEMENTS));
    free(regions);
}
