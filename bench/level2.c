/* Level-2 benchmarks, one routine family at a time, with seeded random flags. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>

#define MAX_MATRIX_BYTES 8000000000L

/* A call that transfers fewer bytes than this has no bandwidth roofline. */
#define LARGE_BYTES 1e8

static char *matrix;

/* cuBLAS's time is quadratic in a band matrix's order, so the largest orders have no baseline. */
struct size {
    int n, diagonal_count;
    bool skips_baseline;
};

static const struct size dense_sizes[] = {{1000, 0, 0},  {2341, 0, 0},  {5500, 0, 0},
                                          {12803, 0, 0}, {30000, 0, 0}, {0}};
static const struct size small_sizes[] = {{100, 0, 0}, {215, 0, 0}, {464, 0, 0}, {1000, 0, 0}, {0}};
static const struct size banded_sizes[] = {{10000, 500, 0},  {10000, 3, 0},     {100003, 60, 0},
                                           {300000, 9, 0},   {1000000, 2, 0},   {1000000, 201, 0},
                                           {2000000, 16, 0}, {3000001, 70, 1},  {10000000, 1, 1},
                                           {10000000, 3, 1}, {1000000, 500, 1}, {0}};
static const struct size tbsv_sizes[] = {
    {10000, 500, 0}, {30001, 40, 0}, {100000, 2, 0}, {1000000, 7, 1}, {0}};

/* The sweep draws dimensions between 10^min_exponent and 10^max_exponent. */
static const struct family {
    const char *names, *target;
    const struct size *sizes, *band_sizes;
    double min_exponent, max_exponent;
} families[] = {
    {"gbmv sbmv hbmv tbmv", "100x, and 75% of the copy bandwidth", NULL, banded_sizes, 4, 6},
    {"spmv hpmv tpmv spr hpr spr2 hpr2", "4.5x, and 80%", dense_sizes, NULL, 3, 4.48},
    {"trmv", "6x, and 85%", dense_sizes, NULL, 3, 4.48},
    {"symv hemv", "1.7x, and 85%", dense_sizes, NULL, 3, 4.48},
    {"ger gerc syr her syr2 her2", "1.3x, and 90%", dense_sizes, NULL, 3, 4.48},
    {"tpsv tbsv", "8x", dense_sizes, tbsv_sizes, 3, 4.48},
    {"trsv", "1.5x", dense_sizes, NULL, 3, 4.48},
    {"gemv", "1.5x", small_sizes, NULL, 2, 3},
};

static bool is_banded(const struct routine *routine) { return routine->name[1] == 'b'; }

static bool contains_name(const char *names, const char *name)
{
    const size_t length = strlen(name);
    for (const char *match = names; (match = strstr(match, name)); ++match)
        if ((match == names || match[-1] == ' ') && (match[length] == ' ' || !match[length]))
            return true;
    return false;
}

static void set_sizes(struct call *call, int64_t m, int64_t n, int64_t diagonal_count)
{
    call->parameters[PARAMETER_M] = m;
    call->parameters[PARAMETER_N] = n;
    call->parameters[PARAMETER_K] = diagonal_count - 1;
    call->parameters[PARAMETER_KL] = diagonal_count / 2;
    call->parameters[PARAMETER_KU] = (diagonal_count - 1) / 2;
}

/* Sets the operands' addresses and strides. Returns the minimum memory traffic in bytes. */
static double assign_operands(struct call *call, int64_t increment, int padding)
{
    double elements = 0;
    for (int i = 0, vector_count = 0; i < call->routine->operand_count; ++i) {
        struct operand *operand = &call->operands[i];
        if (call_is_scalar(call, i)) {
            operand->data = get_scalar(call, i, false);
            continue;
        }
        const bool is_matrix = *call_get_spec(call, i)->name == 'A';
        const struct footprint footprint = call_get_footprint(call, i);
        const bool is_triangle = footprint.diagonal_row < 0 && footprint.columns > 1 &&
                                 (footprint.subdiagonals <= 0 || footprint.superdiagonals <= 0);
        elements += (double)(footprint.height * footprint.columns) *
                    __builtin_popcount(operand->access) / (1 + is_triangle);
        operand->data = (is_matrix ? matrix : buffers[vector_count++]) +
                        (ptrdiff_t)padding * get_type_size(operand->type);
        operand->ld_or_inc = !is_matrix                          ? increment
                             : call_get_spec(call, i)->is_vector ? 1
                                                                 : footprint.height + padding;
    }
    return elements * get_type_size(call->operands[call->routine->primary_operand].type);
}

static void time_case(const struct type_combination *combination, int64_t m, struct size size,
                      int64_t increment, int padding)
{
    const struct entry *entry = combination->entry;
    const struct routine *routine = entry->routine;
    const int element_bytes = get_type_size(combination->types[routine->primary_operand]);
    struct call call;
    call_init(&call, &(struct call_context){0}, routine, entry->types);
    char flags[4] = "", *letter = flags;
    for (const struct argument *flag = routine->signature.arguments;
         flag->index >= PARAMETER_TRANSA && flag->kind == ARGUMENT_VALUE; ++flag) {
        call.parameters[flag->index] =
            flag->index == PARAMETER_DIAG ? random_one_in(4) : get_random_between(0, 1);
        *letter++ = get_flag_letters(flag->index)[call.parameters[flag->index]];
    }
    if (!size.diagonal_count && m == size.n)
        m = size.n = (int)min_i64(size.n, (int64_t)sqrt((double)MAX_MATRIX_BYTES / element_bytes));
    set_sizes(&call, m, size.n, max_i64(size.diagonal_count, 1));
    const double bytes = assign_operands(&call, increment, padding);
    const struct timing timing = time_call(&call, entry, !size.skips_baseline);
    section_add_row(timing, bytes >= LARGE_BYTES ? bytes / roofline.copy_bandwidth : NAN,
                    "%c%s %s %ld x %d, %d diagonals, inc %ld", entry->name[strlen("cublas")],
                    routine->name, flags, m, size.n, size.diagonal_count, increment);
}

/* Repeated in-place calls eventually overflow, and infinities may change the timing. */
static void refill_operands(void)
{
    for (int64_t offset = 0; offset <= MAX_MATRIX_BYTES; offset += BUFFER_BYTES)
        REQUIRE(cudaMemcpy(matrix + offset, buffers[2], BUFFER_BYTES, cudaMemcpyDefault));
    for (int i = 0; i < 2; ++i)
        REQUIRE(cudaMemcpy(buffers[i], buffers[2], BUFFER_BYTES, cudaMemcpyDefault));
}

/* `argument` is a struct family, or null for any routine at any size. */
static void time_random_case(const void *argument)
{
    const struct family *family = argument;
    const struct routine *routine;
    do
        routine = &routines[get_random_between(0, ROUTINE_COUNT - 1)];
    while (family ? !contains_name(family->names, routine->name)
                  : routine->level != 2 || routine->unbatched || !routine->family);
    const double min_exponent = family ? family->min_exponent : 0.3,
                 max_exponent = family ? family->max_exponent : 4;
    const int64_t n = get_random_log_uniform(min_exponent, max_exponent);
    const bool is_rectangular = *routine->name == 'g' && !(family && is_banded(routine));
    const int64_t m = is_rectangular
                          ? min_i64(get_random_log_uniform(min_exponent, family ? max_exponent : 6),
                                    MAX_MATRIX_BYTES / 17 / n)
                          : n;
    const int64_t diagonal_count =
        is_banded(routine) ? get_random_log_uniform(0, family ? 2.69 : 3.3) : 0;
    if (routine->family == FAMILY_TRSV && !family)
        refill_operands();
    static const int increments[] = {1, 1, 1, 2, -1, -3};
    time_case(
        &routine->type_combinations[get_random_between(0, routine->type_combination_count - 1)], m,
        (struct size){(int)n, (int)diagonal_count, false},
        increments[get_random_between(0, COUNT_OF(increments) - 1)],
        random_one_in(2) ? 0 : (int)get_random_between(1, 5));
}

static void allocate_matrix(void)
{
    REQUIRE(cudaMalloc((void **)&matrix, MAX_MATRIX_BYTES + BUFFER_BYTES));
    REQUIRE(cublasSetPointerMode(problem_handle, CUBLAS_POINTER_MODE_HOST));
}

void sweep_level2(void)
{
    allocate_matrix();
    fill_buffers();
    for (const struct family *family = families; family < families + COUNT_OF(families); ++family) {
        refill_operands();
        sweep_family(family->names, time_random_case, family);
    }
    refill_operands();
    sweep_any_size("Level 2 of any size", time_random_case);
    REQUIRE(cudaFree(matrix));
}

DEFINE_PART(bench_level2, "level2")
{
    allocate_matrix();
    seed_random(2);
    for (const struct family *family = families; family < families + COUNT_OF(families); ++family) {
        refill_operands();
        section_begin(family->names, family->target);
        for (const struct routine *routine = routines; routine < routines + ROUTINE_COUNT;
             ++routine)
            for (int i = 0;
                 contains_name(family->names, routine->name) && i < routine->type_combination_count;
                 ++i)
                for (const struct size *size = is_banded(routine) ? family->band_sizes
                                                                  : family->sizes;
                     size->n; ++size)
                    time_case(&routine->type_combinations[i], size->n, *size, 1, 0);
        section_end();
    }
    REQUIRE(cudaFree(matrix));
}
