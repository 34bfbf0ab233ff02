/* Compiled fragments that crash or hang nvJitLink produce an error status. */
#include "fragment_formats.h"

#include "base/clock.h"
#include "base/files.h"
#include "commands.h"
#include "jit/blob.h"
#include "numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define HALVE DEVICE_FUNCTION "double halve(double x) { return x / 2; }"

static reblas_status build_code(const char *code, size_t size)
{
    reblas_fragment fragment;
    reblas_status status = reblas_fragment_load(&fragment, "user code", code, (int64_t)size);
    if (status != REBLAS_SUCCESS)
        return status;
    reblas_program map = make_double_map(fragment, "halve");
    status = reblas_program_build(map, 90);
    OK(reblas_program_destroy(map));
    return status;
}

/* Flips seeded random bits after the first `skipped_percent` of the code, one at a time, until one
 * crashes the linker. About 5% of the flips do. */
static void assert_crash_gives_status(enum fragment_format format, int skipped_percent)
{
    enum { MAX_FLIP_COUNT = 400 };
    struct blob code;
    OK(reblas_fragment_release(make_fragment_in_format(format, HALVE, 90)));
    OK(file_read(get_scratch_path("user code"), MAX_SOURCE_BYTES, &code.data, &code.size));
    struct rlimit core_limit;
    OK(getrlimit(RLIMIT_CORE, &core_limit));
    core_limit.rlim_cur = core_limit.rlim_max;
    OK(setrlimit(RLIMIT_CORE, &core_limit) || chdir(get_scratch_path("")));
    ck_assert(freopen("stderr", "w", stderr));
    setenv("REBLAS_LINK_TIMEOUT", "3", 1);
    const int64_t bit_count = 8 * (int64_t)code.size;
    seed_random(1);
    bool has_crashed = false;
    for (int flip = 0; flip < MAX_FLIP_COUNT && !has_crashed; ++flip) {
        const int64_t bit = get_random_between(bit_count * skipped_percent / 100, bit_count - 1);
        code.data[bit / 8] ^= 1 << bit % 8;
        const reblas_status status = build_code(code.data, code.size);
        code.data[bit / 8] ^= 1 << bit % 8;
        has_crashed = status && strstr(reblas_message(), "subprocess crashed");
        ck_assert(!has_crashed || status == REBLAS_INVALID_VALUE);
    }
    ASSERT_CONTAINS(reblas_message(),
                    "cannot link user code for sm_90: the link subprocess crashed");
    ASSERT_SUCCESS(build_code(code.data, code.size));
    ck_assert_str_eq(RUN_CHECKED("cat stderr; find . -name 'core*'"), "");
}

START_TEST(flipped_bit_in_lto_ir_gives_a_status) { assert_crash_gives_status(NVRTC_LTO_IR, 75); }
END_TEST

START_TEST(flipped_bit_in_fatbin_gives_a_status) { assert_crash_gives_status(CUBIN_FATBIN, 0); }
END_TEST

/* This valid PTX takes ptxas minutes. link_with_probe is skipped for PTX, so the final link times
 * out. */
START_TEST(link_times_out_once_for_the_same_code)
{
    const char *ptx = RUN_CHECKED(
        "echo '.version 7.0 .target sm_75 .address_size 64 .visible .func (.param .b64 y) "
        "halve(.param .b64 x) { .reg .f64 v; ld.param.f64 v, [x];'; "
        "yes 'div.rn.f64 v, 3.0, v;' | head -n 50000; echo 'st.param.f64 [y], v; ret; }'");
    setenv("REBLAS_LINK_TIMEOUT", "1", 1);
    for (int attempt = 0; attempt < 2; ++attempt) {
        const int64_t start = get_time_ns();
        ASSERT_FAILS(build_code(ptx, strlen(ptx)), REBLAS_INVALID_VALUE, "timeout of 1 s");
        ck_assert_int_eq(get_time_ns() - start >= 1000000000, attempt == 0);
    }
}
END_TEST

START_TEST(cached_program_starts_no_subprocess)
{
    struct blob code;
    OK(reblas_fragment_release(make_fragment_in_format(NVRTC_LTO_IR, HALVE "// cached", 75)));
    OK(file_read(get_scratch_path("user code"), MAX_SOURCE_BYTES, &code.data, &code.size));
    for (int attempt = 0; attempt < 2; ++attempt) {
        struct rusage before, after;
        OK(getrusage(RUSAGE_CHILDREN, &before));
        ASSERT_SUCCESS(build_code(code.data, code.size));
        OK(getrusage(RUSAGE_CHILDREN, &after));
        ck_assert_int_eq(after.ru_minflt > before.ru_minflt, attempt == 0);
    }
}
END_TEST

SUITE(ON_HOST, TEST(flipped_bit_in_lto_ir_gives_a_status),
      TEST_IF(flipped_bit_in_fatbin_gives_a_status, has_nvcc),
      TEST(link_times_out_once_for_the_same_code), TEST(cached_program_starts_no_subprocess))
