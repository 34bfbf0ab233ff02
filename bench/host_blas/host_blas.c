/* Times the host BLAS symbols on malloc'ed arrays, in a program that is linked only to OpenBLAS.
 *
 *   host_blas large    prints the time of each large case, through any preloaded library
 *   host_blas compare  times the large cases against OpenBLAS and the NVBLAS times on stdin
 *   host_blas any      times other sizes and shapes against OpenBLAS
 *   host_blas series ORDER COUNT
 *                      prints the number of dgemm calls and their seconds, from the first call on;
 *                      a COUNT of 0 repeats the call for at least 1 s
 */
#include "base/clock.h"
#include "base/common.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_ORDER = 4500, MAX_MATRIX_BYTES = 8192 * 8192 * 8 };

/* Large cases take the best of REPEAT_COUNT calls. An OpenBLAS call longer than STEADY_NANOSECONDS
 * varies little, and is timed once. */
enum {
    REPEAT_COUNT = 3,
    BURST_COUNT = 7,
    BURST_NANOSECONDS = 2000000,
    STEADY_NANOSECONDS = 100000000
};

static const char *const routines[] = {"gemm", "syrk", "trsm", "trmm"};
static char *a, *b, *c;

struct problem {
    char type;
    int routine, m, n, k;
};

typedef const void *input;
typedef void blas_function(input, input, input, input, input, input, input, input, input, input,
                           input, input, input);

static void store_element(char type, char *array, size_t index, double value)
{
    if (strchr("sc", type))
        ((float *)array)[index] = (float)value;
    else
        ((double *)array)[index] = value;
}

/* A is near the identity, so that repeated calls neither overflow nor underflow. */
static void fill_matrices(char type, int order, size_t elements)
{
    const size_t component_count = strchr("cz", type) ? 2 : 1;
    for (size_t i = 0; i < elements * component_count; ++i) {
        const double value = (double)(i * 2654435761U % 1021) / 1021 - 0.5;
        store_element(type, a, i, value * 1e-7);
        store_element(type, b, i, value);
        store_element(type, c, i, value);
    }
    for (size_t i = 0; i < (size_t)order && i * (order + 1) < elements; ++i)
        store_element(type, a, i * (order + 1) * component_count, 1);
}

static void call_routine(blas_function *function, const struct problem *problem)
{
    static const double one[2] = {1};
    static const float float_one[2] = {1};
    const void *scale = strchr("sc", problem->type) ? (const void *)float_one : one;
    if (problem->routine == 0)
        function("N", "N", &problem->m, &problem->n, &problem->k, scale, a, &problem->m, b,
                 &problem->k, scale, c, &problem->m);
    else if (problem->routine == 1)
        function("L", "N", &problem->m, &problem->k, scale, b, &problem->m, scale, c, &problem->m,
                 NULL, NULL, NULL);
    else
        function("L", "L", "N", "N", &problem->m, &problem->n, scale, a, &problem->m, c,
                 &problem->m, NULL, NULL);
}

static blas_function *find_function(const struct problem *problem, bool is_openblas)
{
    char name[sizeof "dgemm_"];
    snprintf(name, sizeof name, "%c%s_", problem->type, routines[problem->routine]);
    return dlsym(is_openblas ? dlopen("libopenblas.so.0", RTLD_NOW) : RTLD_DEFAULT, name);
}

static double time_burst(blas_function *function, const struct problem *problem, int64_t call_count)
{
    const int64_t start = get_time_ns();
    for (int64_t i = 0; i < call_count; ++i)
        call_routine(function, problem);
    return (double)(get_time_ns() - start) / (double)call_count;
}

static double measure_best_time(const struct problem *problem, bool is_openblas)
{
    double best = time_burst(find_function(problem, is_openblas), problem, 1);
    for (int i = 1; i < REPEAT_COUNT && (!is_openblas || best < STEADY_NANOSECONDS); ++i)
        best = fmin(best, time_burst(find_function(problem, is_openblas), problem, 1));
    return best;
}

static void time_series(int order, int call_count)
{
    const struct problem problem = {'d', 0, order, order, order};
    fill_matrices(problem.type, order, (size_t)order * order);
    double seconds = 0;
    int count = 0;
    for (; call_count ? count < call_count : seconds < 1; ++count)
        seconds += time_burst(find_function(&problem, false), &problem, 1) / 1e9;
    printf("%d %.3f\n", count, seconds);
}

static void time_large_sizes(bool prints_comparison)
{
    static const int orders[] = {1000, 2000, MAX_ORDER};
    if (prints_comparison)
        printf("%-12s %10s %10s %10s %7s\n", "ms", "OpenBLAS", "NVBLAS", "reblas", "ratio");
    for (const int *n = orders; n < orders + COUNT_OF(orders); ++n)
        for (const char *type = "sdcz"; *type; ++type) {
            fill_matrices(*type, *n, (size_t)*n * *n);
            for (int routine = 0; routine < COUNT_OF(routines); ++routine) {
                const struct problem problem = {*type, routine, *n, *n, *n};
                const double reblas = measure_best_time(&problem, false) / 1e6;
                char line[64];
                if (!prints_comparison) {
                    printf("%.3f\n", reblas);
                    continue;
                }
                const double nvblas = fgets(line, sizeof line, stdin) ? strtod(line, NULL) : NAN,
                             cpu = measure_best_time(&problem, true) / 1e6;
                printf("%c%s %-6d %10.2f %10.2f %10.2f %7.2f\n", *type, routines[routine], *n, cpu,
                       nvblas, reblas, fmin(cpu, nvblas) / reblas);
            }
        }
}

static void time_against_openblas(const struct problem *problem)
{
    blas_function *const functions[] = {find_function(problem, true),
                                        find_function(problem, false)};
    double best[2] = {INFINITY, INFINITY};
    fill_matrices(problem->type, problem->m,
                  max_i64((int64_t)problem->m * max_i64(problem->m * (problem->routine > 0),
                                                        max_i64(problem->n, problem->k)),
                          (int64_t)problem->k * problem->n));
    const int64_t call_count =
        max_i64((int64_t)(BURST_NANOSECONDS / time_burst(functions[0], problem, 2)), 1);
    for (int i = 0; i < 2 * BURST_COUNT; ++i)
        best[i % 2] = fmin(best[i % 2], time_burst(functions[i % 2], problem, call_count));
    printf("%c%s %5d %5d %5d %12.3f %12.3f %7.2f%s\n", problem->type, routines[problem->routine],
           problem->m, problem->n, problem->k, best[0] / 1e3, best[1] / 1e3, best[0] / best[1],
           best[1] > best[0] + fmax(50, 0.05 * best[0]) ? "  SLOWER" : "");
}

static void time_other_sizes(void)
{
    static const int orders[] = {1, 8, 40, 90, 200, 400, 600, 800, 1100};
    printf("%-23s %12s %12s %7s\n", "us", "OpenBLAS", "reblas", "ratio");
    for (int i = 0; i < COUNT_OF(orders); ++i)
        for (int routine = 0; routine < 3; ++routine)
            time_against_openblas(&(struct problem){"sdcz"[(i + routine) % 4], routine, orders[i],
                                                    orders[i], orders[i]});
    time_against_openblas(&(struct problem){'d', 0, 20000, 110, 2000});
    srand48(2);
    for (int case_index = 0; case_index < 32; ++case_index) {
        int sizes[3];
        for (int i = 0; i < 3; ++i)
            sizes[i] =
                (int)pow(10, i == case_index % 3 ? 1 + 2 * drand48() : 2.7 + 0.9 * drand48());
        time_against_openblas(&(struct problem){"sdcz"[case_index % 4], case_index / 4 % 4,
                                                sizes[0], sizes[1], sizes[2]});
    }
}

int main(int count, char **arguments)
{
    if (count < 2 || !(a = malloc(MAX_MATRIX_BYTES)) || !(b = malloc(MAX_MATRIX_BYTES)) ||
        !(c = malloc(MAX_MATRIX_BYTES)))
        return EXIT_FAILURE;
    setlinebuf(stdout);
    if (count == 4)
        time_series((int)strtol(arguments[2], NULL, 10), (int)strtol(arguments[3], NULL, 10));
    else if (strcmp(arguments[1], "any") == 0)
        time_other_sizes();
    else
        time_large_sizes(strcmp(arguments[1], "compare") == 0);
    return EXIT_SUCCESS;
}
