/* Times reblas against a baseline, in one process and in alternating bursts of calls. */
#ifndef REBLAS_BENCH_H
#define REBLAS_BENCH_H

#include "suite.h"
#include "test_problem.h"

enum { BUFFER_BYTES = 1600000000, BUFFER_COUNT = 3 };

/* The hardware limits, measured at startup. */
extern struct roofline {
    double copy_bandwidth;     /* bytes read plus written per microsecond */
    double launch_latency;     /* microseconds */
    double round_trip_latency; /* microseconds for a launch and a stream synchronization */
} roofline;

/* Device buffers, filled with values of magnitude near 1 in every floating-point type. */
extern char *buffers[BUFFER_COUNT];
void fill_buffers(void);

typedef void timed_function(const void *argument);

#define DEFINE_TIMED(name, ...)                                                                    \
    static void name(const void *argument) { (void)argument, __VA_ARGS__; }

struct timing {
    double baseline, reblas; /* microseconds per call: the median over the bursts */
};

/* `baseline` is null if there is none. Both functions receive `argument`. */
struct timing time_against_baseline(timed_function *baseline, timed_function *reblas,
                                    const void *argument);
struct timing time_call(const struct call *call, const struct entry *entry, bool has_baseline);

/* While randomizes_interface is true, time_call selects a random interface and sets
 * interface_name. */
extern bool randomizes_interface;
extern const char *interface_name;

void *get_scalar(const struct call *call, int index, bool on_device);
double get_time_us(void);
timed_function launch_empty_kernel;

/* A section is a table of rows. section_end prints their geometric mean, median and worst ratio. */
void section_begin(const char *title, const char *target);
__attribute__((format(printf, 3, 4))) void section_add_row(struct timing timing, double roofline_us,
                                                           const char *format, ...);
void section_end(void);

enum { MAX_RATIO_COUNT = 1024 };

struct ratios {
    int count;
    double values[MAX_RATIO_COUNT];
};

const struct ratios *section_get_ratios(void);
void ratios_add(struct ratios *ratios, double ratio);
double ratios_get_mean(const struct ratios *ratios); /* geometric */
double ratios_get_median(const struct ratios *ratios);

/* Each sweep_family call has equal weight in the sweep's mean. sweep_any_size is excluded from that
 * mean. */
typedef void random_case(const void *argument);
void sweep_family(const char *name, random_case *time_case_function, const void *argument);
void sweep_any_size(const char *name, random_case *time_case_function);
int64_t get_random_log_uniform(double min_exponent, double max_exponent);

/* Returns REBLAS_SWEEP_SEED, or else 1. */
uint64_t get_shape_seed(void);

void sweep_level1(void);
void sweep_level2(void);
void sweep_matrices(void);

void require_success(int status, const char *expression);
#define REQUIRE(call) require_success(call, #call)

struct bench_part {
    const char *name;
    void (*run)(void);
    struct bench_part *next;
};

void register_part(struct bench_part *part);

/* Starts the definition of `function`, which `bench PART_NAME` runs. */
#define DEFINE_PART(function, part_name)                                                           \
    static void function(void);                                                                    \
    __attribute__((constructor)) static void register_##function(void)                             \
    {                                                                                              \
        static struct bench_part part = {part_name, function, NULL};                               \
        register_part(&part);                                                                      \
    }                                                                                              \
    static void function(void)

/* bench_builds runs time_builds in a separate process. */
void time_builds(void);

#endif
