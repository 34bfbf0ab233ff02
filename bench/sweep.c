/* Seeded random calls that no kernel was tuned for, through every interface. Each family has equal
 * weight in the mean. REBLAS_SWEEP_SEED sets the seed. */
#include "bench.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { FAMILY_CASE_COUNT = 32, ANY_SIZE_CASE_COUNT = 150, MAX_FAMILY_COUNT = 20 };

static struct family {
    const char *name;
    struct ratios ratios;
} families[MAX_FAMILY_COUNT];
static int family_count;

int64_t get_random_log_uniform(double min_exponent, double max_exponent)
{
    return (int64_t)pow(10, min_exponent + (max_exponent - min_exponent) * fabs(get_random_real()));
}

uint64_t get_shape_seed(void)
{
    return get_environment_integer((const char *[]){"REBLAS_SWEEP_SEED", NULL}, 0, 1);
}

static void time_cases(const char *name, int count, random_case *time_case_function,
                       const void *argument)
{
    section_begin(name, "never slower");
    for (int i = 0; i < count; ++i)
        time_case_function(argument);
    section_end();
}

void sweep_family(const char *name, random_case *time_case_function, const void *argument)
{
    time_cases(name, FAMILY_CASE_COUNT, time_case_function, argument);
    families[family_count++] = (struct family){name, *section_get_ratios()};
}

void sweep_any_size(const char *name, random_case *time_case_function)
{
    time_cases(name, ANY_SIZE_CASE_COUNT, time_case_function, NULL);
}

/* Draws one row per family on a logarithmic axis: a dot for each call and a bar for their mean. */
static void draw_chart(FILE *svg, const char *gpu_name)
{
    enum {
        LEFT = 290,
        DECADE_WIDTH = 130,
        DECADE_COUNT = 4,
        TOP = 40,
        ROW_HEIGHT = 22,
        WIDTH = 880
    };
    const int bottom = TOP + ROW_HEIGHT * family_count;
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-size='13' "
            "font-family='sans-serif'>\n<rect width='100%%' height='100%%' fill='white'/>\n"
            "<text x='10' y='20'>Times as fast as cuBLAS on an %s: random calls, and their "
            "geometric mean</text>\n",
            WIDTH, bottom + 30, gpu_name);
    for (int power = 0; power <= DECADE_COUNT; ++power)
        fprintf(svg,
                "<path d='M%1$d %2$dV%3$d' stroke='#bbb'/><text x='%1$d' y='%4$d' "
                "text-anchor='middle'>%5$.0fx</text>\n",
                LEFT + DECADE_WIDTH * power, TOP - 8, bottom, bottom + 18, pow(10, power));
    for (int f = 0; f < family_count; ++f) {
        const struct ratios *ratios = &families[f].ratios;
        const int y = TOP + ROW_HEIGHT * f + ROW_HEIGHT / 2;
        const double mean = ratios_get_mean(ratios);
        fprintf(svg, "<text x='10' y='%d'>%s</text>", y + 4, families[f].name);
        for (int i = 0; i < ratios->count; ++i)
            fprintf(svg, "<circle cx='%.0f' cy='%d' r='3' fill='#27a' opacity='.4'/>",
                    LEFT + DECADE_WIDTH * log10(ratios->values[i]), y);
        fprintf(svg,
                "<path d='M%.0f %dv16' stroke='#d40' stroke-width='3'/><text x='%d' y='%d' "
                "text-anchor='end'>%.1fx</text>\n",
                LEFT + DECADE_WIDTH * log10(mean), y - 8, WIDTH - 10, y + 4, mean);
    }
    fputs("</svg>\n", svg);
}

DEFINE_PART(bench_sweep, "sweep")
{
    static struct ratios family_means, call_ratios;
    seed_random(get_shape_seed());
    randomizes_interface = true;
    sweep_level1();
    sweep_level2();
    sweep_matrices();
    randomizes_interface = false;
    interface_name = "";
    for (const struct family *family = families; family < families + family_count; ++family) {
        ratios_add(&family_means, ratios_get_mean(&family->ratios));
        for (int i = 0; i < family->ratios.count; ++i)
            ratios_add(&call_ratios, family->ratios.values[i]);
    }
    printf("\nThe sweep\ntarget: 3x\n=> %d families: geometric mean %.2fx, median %.2fx; median of "
           "their %d calls %.2fx\n",
           family_means.count, ratios_get_mean(&family_means), ratios_get_median(&family_means),
           call_ratios.count, ratios_get_median(&call_ratios));
    char path[PATH_MAX];
    struct cudaDeviceProp gpu;
    snprintf(path, sizeof path, "%s/../sweep.svg", get_build_directory());
    FILE *svg = fopen(path, "we");
    REQUIRE(!svg || cudaGetDeviceProperties(&gpu, 0));
    draw_chart(svg, gpu.name);
    REQUIRE(fclose(svg));
    printf("The chart is in %s\n", path);
}
