/* The time to build a program from source, with an empty and a warm cache. */
#include "bench.h"
#include "commands.h"
#include "programs.h"

#include <stdlib.h>
#include <unistd.h>

void time_builds(void)
{
    static const char *const names[] = {"a map, which loads the JIT libraries",
                                        "a map of other types",
                                        "a reduction",
                                        "a gemm",
                                        "the map, edited",
                                        "the reduction, edited"};
    static const reblas_program_kind kinds[] = {REBLAS_MAP,     REBLAS_MAP, REBLAS_REDUCE,
                                                REBLAS_PRODUCT, REBLAS_MAP, REBLAS_REDUCE};
    REQUIRE(cudaFree(NULL));
    for (int i = 0; i < COUNT_OF(kinds); ++i) {
        char source[512];
        snprintf(source, sizeof source,
                 DEVICE_FUNCTION "float f(float x, %s y) { return x + %d * y; }%s",
                 i ? "float" : "int", i,
                 kinds[i] == REBLAS_MAP ? ""
                                        : DEVICE_FUNCTION
                     "float combine(float a, float b) { return fminf(a, b); }" DEVICE_FUNCTION
                     "float identity() { return 1e30f; }");
        const double start = get_time_us();
        build_for_test(make_program(
            kinds[i], source,
            ARGUMENTS(IN(REBLAS_R_32F), IN(i ? REBLAS_R_32F : REBLAS_R_32I), OUT(REBLAS_R_32F))));
        printf("%-44s %10.2f ms\n", names[i], (get_time_us() - start) / 1e3);
    }
}

DEFINE_PART(bench_builds, "builds")
{
    const struct command_result output =
        run_shell("export REBLAS_CACHE_DIR=$(mktemp -d); for cache in empty warm; do "
                  "echo \"with the cache $cache\"; /proc/%d/exe --time-builds || exit; done; rm -r "
                  "\"$REBLAS_CACHE_DIR\"",
                  getpid());
    puts("\nBuilding a program from source\ntarget: 150 ms, or 1 s for gemm; 5 ms from the cache");
    fputs(output.text, stdout);
    REQUIRE(output.status);
}
