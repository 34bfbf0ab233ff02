#include "random_blas_call.h"

#include "base/common.h"
#include "base/untyped_call.h"

#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Arguments: `s` side, `u` uplo, `d` diag, `n` a size; `t` any transposition, `T` and `H` those of
 * symmetric and Hermitian updates; `z` a scalar, `r` a real one; `A`, `B` and the output `C`. */
static const struct {
    const char *name, *types, *arguments;
} routines[] = {
    {"gemm", "sdcz", "ttnnnzABzC"}, {"symm", "sdcz", "sunnzABzC"}, {"hemm", "cz", "sunnzABzC"},
    {"syrk", "sdcz", "uTnnzAzC"},   {"herk", "cz", "uHnnrArC"},    {"syr2k", "sdcz", "uTnnzABzC"},
    {"her2k", "cz", "uHnnzABrC"},   {"trmm", "sdcz", "sutdnnzAC"}, {"trsm", "sdcz", "sutdnnzAC"}};

static const struct {
    const char *letters;
    int cblas_values[3];
    char argument;
} flags[] = {{"LR", {141, 142}, 's'},       {"UL", {121, 122}, 'u'}, {"NU", {131, 132}, 'd'},
             {"NTC", {111, 112, 113}, 't'}, {"NT", {111, 112}, 'T'}, {"NC", {111, 113}, 'H'}};

enum { CBLAS_ROW_MAJOR = 101 };

static int get_random_index(unsigned short seed[3], size_t count)
{
    return (int)(nrand48(seed) % (long)count);
}

static bool is_single(const struct random_call *call) { return strchr("sc", call->type); }
static int count_components(const struct random_call *call)
{
    return strchr("cz", call->type) ? 2 : 1;
}
static size_t get_real_bytes(const struct random_call *call) { return is_single(call) ? 4 : 8; }

static void store_real(const struct random_call *call, void *array, size_t index, double value)
{
    if (is_single(call))
        ((float *)array)[index] = (float)value;
    else
        ((double *)array)[index] = value;
}

static double load_real(const struct random_call *call, const void *array, size_t index)
{
    return is_single(call) ? ((const float *)array)[index] : ((const double *)array)[index];
}

/* The elements are uniform in [-scale, scale]. The pages can be protected. */
static char *create_matrix(const struct random_call *call, double scale, unsigned short seed[3])
{
    char *matrix = mmap(NULL, call->matrix_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    uint64_t state = nrand48(seed);
    for (size_t i = 0, count = call->matrix_bytes / get_real_bytes(call); i < count; ++i) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        store_real(call, matrix, i, (double)(int64_t)state * 0x1p-63 * scale);
    }
    return matrix;
}

/* Fortran passes the value's address. */
static void add_integer(struct random_call *call, intptr_t value)
{
    intptr_t *stored = call->values[call->integer_count];
    *stored = value;
    call->integers[call->integer_count++] = call->is_cblas ? value : (intptr_t)stored;
}

static void add_scalar(struct random_call *call, bool is_real, double real, double imaginary)
{
    if (is_real && call->is_cblas) {
        store_real(call, &call->reals[call->real_count++], 0, real);
        return;
    }
    intptr_t *stored = call->values[call->integer_count];
    store_real(call, stored, 0, real);
    store_real(call, stored, 1, imaginary);
    call->integers[call->integer_count++] = (intptr_t)stored;
}

static void add_argument(struct random_call *call, const char *argument, int max_order,
                         unsigned short seed[3])
{
    for (int i = 0; i < COUNT_OF(flags); ++i)
        if (flags[i].argument == *argument) {
            const int choice = get_random_index(seed, strlen(flags[i].letters));
            add_integer(call,
                        call->is_cblas ? flags[i].cblas_values[choice] : flags[i].letters[choice]);
        }
    if (*argument == 'n')
        add_integer(call, max_order - get_random_index(seed, max_order / 2 + 1));
    if (strchr("zr", *argument)) {
        const bool is_zero_beta = argument[1] == 'C' && get_random_index(seed, 4) == 0;
        const double scale = is_zero_beta ? 0 : 0.5 + erand48(seed);
        add_scalar(call, *argument == 'r' || count_components(call) == 1, scale, -scale / 2);
    }
    if (strchr("ABC", *argument)) {
        call->output_position = call->integer_count;
        call->integers[call->integer_count++] = (intptr_t)(*argument == 'A' ? call->a : call->b);
        add_integer(call, call->ld);
    }
}

static int select_routine(const char *name, unsigned short seed[3])
{
    int index = name ? 0 : get_random_index(seed, COUNT_OF(routines));
    while (name && strcmp(routines[index].name, name + 1) != 0)
        ++index;
    return index;
}

void random_call_create(struct random_call *call, const char *name, int max_order,
                        unsigned short seed[3])
{
    const int routine = select_routine(name, seed);
    const char *types = name ? name : routines[routine].types;
    *call = (struct random_call){.type = types[name ? 0 : get_random_index(seed, strlen(types))]};
    call->is_cblas = get_random_index(seed, 2);
    call->ld = max_order + get_random_index(seed, 3);
    snprintf(call->name, sizeof call->name, call->is_cblas ? "cblas_%c%s" : "%c%s_", call->type,
             routines[routine].name);
    call->matrix_bytes = get_real_bytes(call) * count_components(call) * call->ld * call->ld;
    /* A is well conditioned as a triangular matrix, and every result is of order 1. */
    call->a = create_matrix(call, 0.25 / sqrt(call->ld), seed);
    for (size_t i = 0; i < (size_t)call->ld; ++i)
        store_real(call, call->a, i * (call->ld + 1) * count_components(call), 1.25);
    call->b = create_matrix(call, 1, seed);
    call->expected = create_matrix(call, 1, (unsigned short[]){seed[0], seed[1], seed[2]});
    call->output = create_matrix(call, 1, seed);
    if (call->is_cblas)
        add_integer(call, CBLAS_ROW_MAJOR + get_random_index(seed, 2));
    for (const char *argument = routines[routine].arguments; *argument; ++argument)
        add_argument(call, argument, max_order, seed);
}

static void call_library(struct random_call *call, void *library, const char *output)
{
    void (*function)(INTEGER_TYPES(16), double, double) = dlsym(library, call->name);
    call->integers[call->output_position] = (intptr_t)output;
    function(ARRAY_ELEMENTS(16, call->integers), call->reals[0], call->reals[1]);
}

void random_call_run(struct random_call *call)
{
    errno = 0;
    call_library(call, RTLD_DEFAULT, call->output);
    if (errno) {
        printf("%s set errno to %d\n", call->name, errno);
        exit(EXIT_FAILURE);
    }
}

/* The tolerance for floats is a tenth of TF32's error. */
void random_call_verify(struct random_call *call)
{
    const double tolerance = is_single(call) ? 4e-5 : 1e-13;
    call_library(call, dlopen("libopenblas.so.0", RTLD_NOW), call->expected);
    for (size_t i = 0, count = call->matrix_bytes / get_real_bytes(call); i < count; ++i) {
        const double actual = load_real(call, call->output, i),
                     expected = load_real(call, call->expected, i);
        if (!(fabs(actual - expected) <= tolerance)) {
            printf("%s with ld = %d: real %zu of the output is %.17g, expected %.17g\n", call->name,
                   call->ld, i, actual, expected);
            exit(EXIT_FAILURE);
        }
    }
    random_call_destroy(call);
}

void random_call_destroy(const struct random_call *call)
{
    char *const matrices[] = {call->a, call->b, call->output, call->expected};
    for (int i = 0; i < COUNT_OF(matrices); ++i)
        munmap(matrices[i], call->matrix_bytes);
}
