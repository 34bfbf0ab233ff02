/* Compares reblas_device.cuh with C reference functions written from the PTX ISA manual. */
#include "programs.h"

#include "numbers.h"
#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>

enum { N = 4096, MAX_RESULTS = 20 };

#define SOURCE_PREFIX "#include <reblas_device.cuh>\nusing namespace reblas::ptx;\n" DEVICE_FUNCTION

/* `body` can use the index i, the 64-bit arrays `in` and `out`, and the type T. */
static void run_body(const char *type, const char *body, const uint64_t (*in)[4],
                     uint64_t (*out)[MAX_RESULTS])
{
    char source[4096];
    snprintf(source, sizeof source,
             SOURCE_PREFIX "void f(long i, const unsigned long *in, unsigned long *out) {"
                           "using T = %s; in += 4 * i; out += %d * i; %s }",
             type, MAX_RESULTS, body);
    reblas_program loop = build_for_test(make_program(
        REBLAS_LOOP, source,
        ARGUMENTS(INDEX, ARRAY(REBLAS_IN, REBLAS_R_64U), ARRAY(REBLAS_OUT, REBLAS_R_64U))));
    ASSERT_SUCCESS(reblas_loop_run(NULL, loop, (int64_t[]){0, N, 1}, LIST(const void *, in, out),
                                   (int64_t[]){4L * N, (int64_t)MAX_RESULTS * N}, NULL));
}

static const struct integer {
    const char *name;
    unsigned bits;
    bool is_signed;
} integers[] = {{"int", 32, true},   {"unsigned", 32, false},
                {"long", 64, true},  {"unsigned long long", 64, false},
                {"short", 16, true}, {"unsigned short", 16, false}};

static uint64_t in[N][4], out[N][MAX_RESULTS];

/* Truncates `value` to `type`, then sign-extends or zero-extends it to 64 bits. */
static uint64_t convert_to_type(const struct integer *type, uint64_t value)
{
    const unsigned unused_bit_count = -type->bits % 64;
    return type->is_signed ? (uint64_t)((int64_t)(value << unused_bit_count) >> unused_bit_count)
                           : value << unused_bit_count >> unused_bit_count;
}

static bool is_less(const struct integer *type, uint64_t a, uint64_t b)
{
    return type->is_signed ? (int64_t)a < (int64_t)b : a < b;
}

static void fill_inputs(const struct integer *type)
{
    seed_random(type->bits);
    for (int i = 0; i < N; ++i) {
        for (int w = 0; w < 2; ++w) {
            const uint64_t bits =
                get_random_between(0, UINT32_MAX) << 32U | get_random_between(0, UINT32_MAX);
            in[i][w] = convert_to_type(
                type, (int64_t)bits >> (random_one_in(2) ? 0 : get_random_between(0, 63)));
        }
        in[i][2] = get_random_between(0, type->bits + 4);
        in[i][3] = get_random_between(0, type->bits + 4);
    }
}

static uint64_t compute_bfind(const struct integer *type, uint64_t value)
{
    value = type->is_signed && (int64_t)value < 0 ? ~value : value;
    return value ? 63U - __builtin_clzll(value) : UINT32_MAX;
}

static uint64_t compute_bfe(const struct integer *type, const uint64_t *w)
{
    const uint64_t last = min_i64((int64_t)(w[2] + w[3] - 1), type->bits - 1);
    const uint64_t sign = type->is_signed && w[3] ? w[0] >> last & 1U : 0;
    uint64_t field = 0;
    for (unsigned bit = 0; bit < type->bits; ++bit)
        field |= (bit < w[3] && w[2] + bit < type->bits ? w[0] >> (w[2] + bit) & 1U : sign) << bit;
    return convert_to_type(type, field);
}

static uint64_t compute_bfi(const struct integer *type, const uint64_t *w)
{
    uint64_t base = w[1];
    for (uint64_t bit = 0; bit < w[3] && w[2] + bit < type->bits; ++bit)
        base = (base & ~(1UL << (w[2] + bit))) | (w[0] >> bit & 1U) << (w[2] + bit);
    return convert_to_type(type, base);
}

START_TEST(sad_and_bit_field_operations_match_the_reference)
{
    const struct integer *type = &integers[_i];
    const bool has_bit_field_operations = type->bits > 16;
#define DIFFERENCE "out[0] = sad<T>(in[0], in[1], in[2]);"
    fill_inputs(type);
    run_body(type->name,
             has_bit_field_operations ? DIFFERENCE
                 "out[1] = bfind<T>(in[0]); out[2] = bfe<T>(in[0], in[2], in[3]);"
                 "out[3] = bfi<T>(in[0], in[1], in[2], in[3]);"
                                      : DIFFERENCE,
             in, out);
    for (int i = 0; i < N; ++i) {
        const uint64_t *w = in[i];
        const uint64_t expected[] = {
            convert_to_type(type, (is_less(type, w[0], w[1]) ? w[1] - w[0] : w[0] - w[1]) + w[2]),
            compute_bfind(type, w[0]), compute_bfe(type, w), compute_bfi(type, w)};
        for (int r = 0; r < (has_bit_field_operations ? 4 : 1); ++r)
            ck_assert_msg(out[i][r] == expected[r],
                          "result %d of %lx %lx %lu %lu is %lx, expected %lx", r, w[0], w[1], w[2],
                          w[3], out[i][r], expected[r]);
    }
}
END_TEST

/* Returns the index of the source byte that prmt's `mode` selects for output byte `byte_index`. */
static unsigned get_source_byte(int mode, unsigned selector, unsigned byte_index)
{
    const unsigned s = selector & 3U;
    const unsigned bytes[] = {
        selector >> 4 * byte_index & 7U, s + byte_index,         (s - byte_index) & 7U,        s,
        max_i64(s, byte_index),          min_i64(s, byte_index), (s & 1U) * 2 + byte_index % 2};
    return bytes[mode];
}

START_TEST(prmt_modes_match_the_reference)
{
    const struct integer *type = &integers[_i];
    fill_inputs(type);
    for (int i = 0; i < N; ++i)
        in[i][2] = get_random_between(0, UINT16_MAX);
    run_body(
        type->name,
        "\n#define DO(name) *out++ = name<T>(in[0], in[1], in[2]);\n"
        "DO(prmt) DO(prmt_f4e) DO(prmt_b4e) DO(prmt_rc8) DO(prmt_ecl) DO(prmt_ecr) DO(prmt_rc16)",
        in, out);
    for (int i = 0; i < N * 7; ++i) {
        const uint64_t *w = in[i / 7], bytes = w[1] << 32U | (uint32_t)w[0];
        uint64_t expected = 0;
        for (unsigned byte_index = 0; byte_index < 4; ++byte_index) {
            const uint64_t byte = bytes >> 8 * get_source_byte(i % 7, w[2], byte_index) & 0xffU;
            const bool replicates_sign = i % 7 == 0 && (w[2] >> 4 * byte_index & 8U);
            expected |= (replicates_sign ? 0xff * (byte >> 7U) : byte) << 8 * byte_index;
        }
        ck_assert_msg(out[i / 7][i % 7] == convert_to_type(type, expected), "mode %d, selector %lx",
                      i % 7, w[2]);
    }
}
END_TEST

START_TEST(vshl_and_vshr_match_the_reference)
{
    const struct integer *type = &integers[_i];
    fill_inputs(type);
    run_body(type->name,
             "\n#define DO(name) *out++ = name<T>(in[0], in[2], in[1]);\n"
             "DO(vshl_add) DO(vshl_min) DO(vshl_max) DO(vshr_add) DO(vshr_min) DO(vshr_max)",
             in, out);
    for (int i = 0; i < N * 6; ++i) {
        const uint64_t *w = in[i / 6], shift_count = min_i64((int64_t)w[2], 32);
        const uint64_t shifted =
            i % 6 < 3 ? w[0] << shift_count : (uint64_t)((int64_t)w[0] >> shift_count);
        const bool is_lesser = is_less(type, shifted, w[1]);
        const uint64_t results[] = {shifted + w[1], is_lesser ? shifted : w[1],
                                    is_lesser ? w[1] : shifted};
        ck_assert_msg(out[i / 6][i % 6] == convert_to_type(type, results[i % 3]),
                      "operation %d of %lx %lu %lx is %lx, expected %lx", i % 6, w[0], w[2], w[1],
                      out[i / 6][i % 6], convert_to_type(type, results[i % 3]));
    }
}
END_TEST

START_TEST(address_space_queries_and_special_registers_are_correct)
{
    enum {
        SPACES,
        LANE,
        EQ,
        LT,
        LE,
        GT,
        GE,
        SM,
        SM_COUNT,
        GRID,
        CLOCK,
        CYCLES,
        TIME,
        DYNAMIC,
        SHARED
    };
    int sm_count;
    OK(cudaDeviceGetAttribute(&sm_count, cudaDevAttrMultiProcessorCount, 0));
    static const char body[] =
        "__shared__ volatile int shared[64]; static __constant__ int constant; volatile int local "
        "= 0;"
        "const volatile void *volatile pointers[] = {in, shared, &constant, &local}; out[0] = 0;"
        "for (auto p : pointers) out[0] = out[0] << 4 | is_global(p) << 3 | is_shared(p) << 2 |"
        "  is_constant(p) << 1 | is_local(p);"
        "out[1] = lane_id(); out[2] = lane_mask_eq(); out[3] = lane_mask_lt(); out[4] = "
        "lane_mask_le();"
        "out[5] = lane_mask_gt(); out[6] = lane_mask_ge(); out[7] = sm_id(); out[8] = "
        "sm_id_count();"
        "out[9] = grid_id(); unsigned low = clock32(); auto cycles = reblas::ptx::clock64();"
        "auto time = global_timer(); while (global_timer() < time + 100000);"
        "out[10] = clock32() - low; out[11] = reblas::ptx::clock64() - cycles;"
        "out[12] = global_timer() - time; out[13] = dynamic_shared_bytes(); out[14] = "
        "total_shared_bytes();";
    run_body("int", body, in, out);
    const uint64_t first_grid = out[0][GRID];
    run_body("int", body, in, out);
    for (int i = 0; i < N; ++i) {
        const uint64_t *actual = out[i], lane_bit = 1UL << i % 32, lower_lanes = lane_bit - 1;
        /* The constant window lies within the global window, so is_global is ignored for the
         * constant pointer. */
        ck_assert_uint_eq(actual[SPACES] & ~0x80U, 0x8421);
        ck_assert(actual[LANE] == i % 32U && actual[EQ] == lane_bit && actual[LT] == lower_lanes &&
                  actual[LE] == (lower_lanes | lane_bit) &&
                  actual[GT] == (uint32_t) ~(lower_lanes | lane_bit) &&
                  actual[GE] == (uint32_t)~lower_lanes);
        ck_assert(actual[SM] < actual[SM_COUNT] && actual[SM_COUNT] >= (uint64_t)sm_count);
        ck_assert(actual[GRID] == out[0][GRID] && actual[GRID] > first_grid);
        ck_assert(actual[TIME] >= 100000 && actual[CYCLES] > 10000 && actual[CLOCK] > 10000);
        ck_assert(actual[DYNAMIC] == 0 && actual[SHARED] >= 256);
    }
}
END_TEST

START_TEST(exit_terminates_only_the_calling_thread)
{
    run_body("int", "out[0] = 1; if (i % 3) reblas::ptx::exit(); out[0] = 2;", in, out);
    for (int i = 0; i < N; ++i)
        ck_assert_uint_eq(out[i][0], i % 3 ? 1 : 2);
}
END_TEST

/* This test must run last, since the trap leaves the context unusable. */
START_TEST(trap_fails_the_run)
{
    double x = 1;
    reblas_program map = build_for_test(make_program(
        REBLAS_MAP, SOURCE_PREFIX "double f(double x) { if (x > 0) trap(); return 0; }",
        ARGUMENTS(IN(REBLAS_R_64F), OUT(REBLAS_R_64F))));
    ck_assert_int_eq(RUN_VECTORS(NULL, map, 1, &x, &x), REBLAS_EXECUTION_FAILED);
    ck_assert_double_eq(x, 1);
}
END_TEST

SUITE(ON_GPU_SHARED, REPEATED(sad_and_bit_field_operations_match_the_reference, COUNT_OF(integers)),
      REPEATED(prmt_modes_match_the_reference, 2), REPEATED(vshl_and_vshr_match_the_reference, 2),
      TEST(address_space_queries_and_special_registers_are_correct),
      TEST(exit_terminates_only_the_calling_thread), TEST(trap_fails_the_run))
