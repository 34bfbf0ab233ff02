/* bench [PART]...: runs the named benchmarks or, with no argument, all of them. */
#include "bench.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>
#include <utlist.h>

/* A call that appears slower than its baseline is timed for MAX_BURST_COUNT bursts. */
enum { MIN_BURST_COUNT = 5, MAX_BURST_COUNT = 15 };

enum { BURST_MICROSECONDS = 1500, MAX_CALL_COUNT = 400, PATTERN_BYTES = 8000000 };

/* A baseline call longer than LONG_CALL_US is timed once, unless reblas takes at least half as
 * long. A baseline call longer than NO_WARM_UP_US needs no warm-up, since its kernel load time is
 * negligible. */
enum { LONG_CALL_US = 5000, NO_WARM_UP_US = 200000 };

struct roofline roofline;
char *buffers[BUFFER_COUNT];

static struct {
    struct ratios ratios, roofline_fractions;
    int slower_count;
    double worst_ratio, worst_roofline_fraction;
} section;

void require_success(int status, const char *expression)
{
    if (status) {
        fprintf(stderr, "%s returned %d, expected 0\n", expression, status);
        exit(EXIT_FAILURE);
    }
}

double get_time_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec * 1e-3;
}

static double time_burst(timed_function *call, const void *argument, int call_count)
{
    const double start = get_time_us();
    for (int i = 0; i < call_count; ++i)
        call(argument);
    REQUIRE(cudaDeviceSynchronize());
    return (get_time_us() - start) / call_count;
}

/* Returns the time of the second call, or of the first call for a baseline that needs no
 * warm-up. */
static double time_warm_call(timed_function *call, const void *argument, bool is_baseline)
{
    const double start = get_time_us();
    call(argument);
    const double launch_end = get_time_us();
    REQUIRE(cudaDeviceSynchronize());
    const double end = get_time_us();
    const bool is_timed_once =
        is_baseline && end - launch_end > NO_WARM_UP_US && launch_end - start < (end - start) / 10;
    return is_timed_once ? end - start : time_burst(call, argument, 1);
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double sort_and_get_median(double *values, int count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static bool is_slower(struct timing timing)
{
    return timing.baseline > 0 &&
           timing.reblas > timing.baseline + fmax(0.7, 0.05 * timing.baseline);
}

struct timing time_against_baseline(timed_function *baseline, timed_function *reblas,
                                    const void *argument)
{
    timed_function *const functions[] = {baseline, reblas};
    double times[2][MAX_BURST_COUNT] = {{0}}, single_call_us[2] = {0};
    for (int index = !baseline; index < 2; ++index)
        single_call_us[index] = time_warm_call(functions[index], argument, index == 0);
    struct timing timing = {0};
    for (int burst_index = 0;
         burst_index < MIN_BURST_COUNT || (burst_index < MAX_BURST_COUNT && is_slower(timing));
         ++burst_index) {
        for (int index = 0; index < 2; ++index) {
            const double call_count = fmax(single_call_us[index] < 1000 ? 4 : 1,
                                           2 * BURST_MICROSECONDS / single_call_us[index]);
            const bool is_timed_once =
                index == 0 &&
                (!baseline || single_call_us[0] > fmax(LONG_CALL_US, 2 * single_call_us[1]));
            times[index][burst_index] =
                is_timed_once
                    ? single_call_us[index]
                    : time_burst(functions[index], argument, (int)fmin(MAX_CALL_COUNT, call_count));
        }
        if (burst_index + 1 == MIN_BURST_COUNT || burst_index + 1 == MAX_BURST_COUNT)
            timing = (struct timing){sort_and_get_median(times[0], burst_index + 1),
                                     sort_and_get_median(times[1], burst_index + 1)};
    }
    return timing;
}

const struct ratios *section_get_ratios(void) { return &section.ratios; }

void ratios_add(struct ratios *ratios, double ratio)
{
    REQUIRE(ratios->count == MAX_RATIO_COUNT);
    ratios->values[ratios->count++] = ratio;
}

double ratios_get_mean(const struct ratios *ratios)
{
    double log_sum = 0;
    for (int i = 0; i < ratios->count; ++i)
        log_sum += log(ratios->values[i]);
    return exp(log_sum / ratios->count);
}

double ratios_get_median(const struct ratios *ratios)
{
    struct ratios sorted = *ratios;
    return sort_and_get_median(sorted.values, sorted.count);
}

void section_begin(const char *title, const char *target)
{
    section = (__typeof__(section)){.worst_ratio = INFINITY, .worst_roofline_fraction = INFINITY};
    printf("\n%s\ntarget: %s\n%-44s %10s %10s %7s %10s %7s\n", title, target, "times in us",
           "baseline", "reblas", "ratio", "roofline", "percent");
}

void section_add_row(struct timing timing, double roofline_us, const char *format, ...)
{
    char name[64];
    va_list values;
    va_start(values, format);
    vsnprintf(name, sizeof name, format, values);
    va_end(values);
    section.worst_roofline_fraction =
        fmin(section.worst_roofline_fraction, roofline_us / timing.reblas);
    if (roofline_us > 0)
        ratios_add(&section.roofline_fractions, roofline_us / timing.reblas);
    if (timing.baseline == 0) {
        printf("%-44s %10s %10.2f %7s %10.2f %6.0f%%\n", name, "", timing.reblas, "", roofline_us,
               100 * roofline_us / timing.reblas);
        return;
    }
    const double ratio = timing.baseline / timing.reblas;
    const bool slower = is_slower(timing);
    printf("%-44s %10.2f %10.2f %7.2f", name, timing.baseline, timing.reblas, ratio);
    if (!isnan(roofline_us))
        printf(" %10.2f %6.0f%%", roofline_us, 100 * roofline_us / timing.reblas);
    printf("%s%s%s\n", *interface_name ? "  " : "", interface_name, slower ? "  SLOWER" : "");
    ratios_add(&section.ratios, ratio);
    section.slower_count += slower;
    section.worst_ratio = fmin(section.worst_ratio, ratio);
}

void section_end(void)
{
    printf("=> ");
    if (section.ratios.count)
        printf("%d cases: geometric mean %.2fx, median %.2fx, worst %.2fx, %d slower; ",
               section.ratios.count, ratios_get_mean(&section.ratios),
               ratios_get_median(&section.ratios), section.worst_ratio, section.slower_count);
    printf("worst fraction of the roofline %.0f%%", 100 * section.worst_roofline_fraction);
    if (section.roofline_fractions.count)
        printf(", geometric mean %.0f%%", 100 * ratios_get_mean(&section.roofline_fractions));
    putchar('\n');
}

static void copy_buffer(const void *unused)
{
    (void)unused;
    cudaMemcpyAsync(buffers[2], buffers[0], BUFFER_BYTES, cudaMemcpyDefault, NULL);
}

static cudaKernel_t empty_kernel;

void launch_empty_kernel(const void *synchronizes)
{
    REQUIRE(cudaLaunchKernel(empty_kernel, (dim3){1, 1, 1}, (dim3){1, 1, 1}, NULL, 0, NULL));
    if (synchronizes)
        cudaStreamSynchronize(NULL);
}

static char *pattern;

void fill_buffers(void)
{
    for (int i = 0; i < BUFFER_COUNT; ++i) {
        REQUIRE(cudaMemcpy(buffers[i], pattern, PATTERN_BYTES, cudaMemcpyDefault));
        for (int64_t filled_bytes = PATTERN_BYTES; filled_bytes <= BUFFER_BYTES; filled_bytes *= 2)
            REQUIRE(cudaMemcpy(buffers[i] + filled_bytes, buffers[i],
                               min_i64(filled_bytes, BUFFER_BYTES + PATTERN_BYTES - filled_bytes),
                               cudaMemcpyDefault));
    }
    REQUIRE(cudaDeviceSynchronize());
}

static void initialize_benchmark(void)
{
    static uint16_t halves[PATTERN_BYTES / 2];
    for (int i = 0; i < COUNT_OF(halves); ++i)
        halves[i] = 0x3f00U | (get_random_between(0, UINT16_MAX) & 0x80ffU);
    REQUIRE(cudaMalloc((void **)&pattern, PATTERN_BYTES));
    REQUIRE(cudaMemcpy(pattern, halves, PATTERN_BYTES, cudaMemcpyDefault));
    for (int i = 0; i < BUFFER_COUNT; ++i)
        REQUIRE(cudaMalloc((void **)&buffers[i], BUFFER_BYTES + PATTERN_BYTES));
    fill_buffers();
    cudaLibrary_t library;
    REQUIRE(cudaLibraryLoadData(
        &library, ".version 7.0\n.target sm_75\n.address_size 64\n.entry empty() { ret; }", NULL,
        NULL, 0, NULL, NULL, 0));
    REQUIRE(cudaLibraryGetKernel(&empty_kernel, library, "empty"));
    roofline.launch_latency = time_against_baseline(NULL, launch_empty_kernel, NULL).reblas;
    roofline.round_trip_latency =
        time_against_baseline(NULL, launch_empty_kernel, &(bool){true}).reblas;
    roofline.copy_bandwidth =
        2.0 * BUFFER_BYTES / time_against_baseline(NULL, copy_buffer, NULL).reblas;
}

/* Must run before any other call, and with the user cache disabled. */
static void time_first_call(void)
{
    double *x, result;
    REQUIRE(cudaMalloc((void **)&x, 1 << 20));
    REQUIRE(cudaMemset(x, 0, 1 << 20));
    REQUIRE(cublasCreate(&problem_handle));
    double start = get_time_us();
    REQUIRE(cublasDnrm2(problem_handle, 1 << 17, x, 1, &result));
    const double reblas = get_time_us() - start;
    REQUIRE(vendor_load(LIBRARY_CUBLAS));
    start = get_time_us();
    REQUIRE(VENDOR(cublasDnrm2_v2)(problem_handle, 1 << 17, x, 1, &result));
    section_begin("The first level-1 call after cublasCreate", "at most 30 ms");
    section_add_row((struct timing){get_time_us() - start, reblas}, 0, "cublasDnrm2");
}

static struct bench_part *parts;

void register_part(struct bench_part *part) { LL_APPEND(parts, part); }

int main(int count, char **arguments)
{
    struct cudaDeviceProp gpu;
    setlinebuf(stdout);
    if (cudaGetDeviceProperties(&gpu, 0) != cudaSuccess) {
        puts("There is no GPU here, so no benchmark was run.");
        return EXIT_SUCCESS;
    }
    if (count == 2 && strcmp(arguments[1], "--time-builds") == 0) {
        time_builds();
        return EXIT_SUCCESS;
    }
    setenv("REBLAS_CACHE_DIR", "/proc/no-cache", 0);
    time_first_call();
    initialize_benchmark();
    printf("\n%s: copy bandwidth %.0f GB/s, launch %.1f us, launch and wait %.1f us\n", gpu.name,
           roofline.copy_bandwidth / 1e3, roofline.launch_latency, roofline.round_trip_latency);
    for (const struct bench_part *part = parts; part; part = part->next) {
        bool is_selected = count == 1;
        for (int i = 1; i < count; ++i)
            is_selected |= strcmp(arguments[i], part->name) == 0;
        if (is_selected) {
            part->run();
            fill_buffers();
        }
    }
    return EXIT_SUCCESS;
}
