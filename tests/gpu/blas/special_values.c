/* Runs every built-in kernel on inputs with an infinity, a NaN, a zero diagonal or subnormals.
 * NVIDIA's cuBLAS and Netlib's BLAS order their operations differently, and cuBLAS's order depends
 * on the shape. So each real output must have the same floating-point class as in cuBLAS or in
 * Netlib. */
#include "backend/cpu.h"
#include "reference.h"
#include "runtime.h"
#include "suite.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum implementation { REBLAS, CUBLAS, NETLIB, IMPLEMENTATION_COUNT };
enum special_value {
    POSITIVE_INFINITY,
    NEGATIVE_INFINITY,
    NOT_A_NUMBER,
    ZERO,
    SPECIAL_VALUE_COUNT
};

static cublasStatus_t invoke_netlib(const struct call *call)
{
    TRY(cpu_prepare(call));
    cpu_run(call);
    return CUBLAS_STATUS_SUCCESS;
}

static void start_test(int seed)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tests/netlib/libblas.so.3", get_build_directory());
    setenv("REBLAS_CPU_BLAS", path, 1);
    setenv("REBLAS_ROUTE", "gpu", 1);
    problem_handle = get_shared_handle();
    seed_random(seed);
}

static bool is_input_scalar(const struct call *call, int index)
{
    return call_is_scalar(call, index) && call_get_spec(call, index)->count == 1 &&
           call->operands[index].access == OPERAND_READ;
}

/* Creates a problem with no empty dimension, whose input scalars are 1, 2 or 1 + 2i. */
static void create_problem(struct test_problem *problem, const struct type_combination *combination,
                           int iteration, bool has_integers)
{
    static const int max_sizes[][3] = {{0}, {4, 100, 5000}, {4, 40, 300}, {4, 30, 120}, {3, 8, 32}};
    const struct routine *routine = combination->entry->routine;
    struct call *call = &problem->call;
    const int level = routine->unbatched && routine->level == 3 ? LEVEL_LAPACK : routine->level;
    for (bool is_empty = true; is_empty;) {
        problem_init(problem, combination->entry, max_sizes[level][iteration % 3]);
        is_empty =
            routine->is_empty(call) || (routine->unbatched && !call->parameters[PARAMETER_BATCH]);
        for (int i = 0; i < routine->operand_count; ++i) {
            const struct footprint shape = call_get_footprint(call, i);
            is_empty |= !call_is_scalar(call, i) && footprint_is_empty(&shape);
        }
    }
    /* Subnormal terms would be lost to rounding when added to a unit diagonal's term. */
    if (has_integers)
        call->parameters[PARAMETER_DIAG] = CUBLAS_DIAG_NON_UNIT;
    problem->use_small_integers = has_integers;
    problem->has_finite_inputs = true;
    for (bool has_zero_scalar = true; has_zero_scalar;) {
        problem_free(problem);
        problem_fill(problem);
        has_zero_scalar = false;
        for (int i = 0; i < routine->operand_count; ++i)
            has_zero_scalar |=
                is_input_scalar(call, i) &&
                load_number(call->operands[i].type,
                            problem_get_element(problem, &problem->before, i, 0, 0)) == 0;
    }
    for (int i = 0; i < routine->operand_count; ++i)
        if (is_input_scalar(call, i))
            store_number(call->operands[i].type,
                         problem_get_element(problem, &problem->before, i, 0, 0),
                         ((const number[]){1, 2, 1 + 2 * I})[get_random_between(0, 2)]);
}

static bool is_input_array(const struct call *call, int index)
{
    const struct operand *operand = &call->operands[index];
    const bool is_inverse =
        call->routine->level == LEVEL_LAPACK && strcmp(call_get_spec(call, index)->name, "C") == 0;
    return !call_is_scalar(call, index) && (operand->access & OPERAND_READ) &&
           operand->type != CUDA_R_32I && !is_inverse;
}

/* Returns the index of the modified operand. A third of a matrix's special values are on its
 * diagonal. */
static int insert_special_value(struct test_problem *problem, enum special_value special)
{
    const struct call *call = &problem->call;
    for (;;) {
        const int index = (int)get_random_between(0, call->routine->output_operand);
        if (!is_input_array(call, index))
            continue;
        const struct footprint shape = call_get_footprint(call, index);
        const int64_t j = get_random_between(0, shape.columns - 1);
        const struct index_range rows = footprint_get_column_range(&shape, j);
        if (range_is_empty(rows))
            continue;
        const int64_t diagonal = shape.diagonal_row < 0 ? j : shape.diagonal_row;
        const int64_t i =
            diagonal >= rows.begin && diagonal < rows.end && (special == ZERO || random_one_in(3))
                ? diagonal
                : get_random_between(rows.begin, rows.end - 1);
        const cudaDataType_t type = call->operands[index].type;
        void *element =
            problem_get_element(problem, &problem->before, index, 0, i + j * shape.pitch);
        number value = special == ZERO ? 0 : load_number(type, element);
        if (special == NEGATIVE_INFINITY && type_is_complex(type))
            __imag__ value = -INFINITY;
        else if (special != ZERO)
            __real__ value = special == POSITIVE_INFINITY ? INFINITY
                             : special == NOT_A_NUMBER    ? NAN
                                                          : -INFINITY;
        store_number(type, element, value);
        return index;
    }
}

/* Netlib has no 16-bit types and no batched factorizations. For such calls, results[NETLIB] comes
 * from cuBLAS. */
static void run_on_each_library(struct test_problem *problem, struct guarded_buffers *results)
{
    problem_set_memory(problem, HOST);
    const bool has_netlib = problem_run(problem, invoke_netlib, &results[NETLIB]) == 0;
    problem_set_memory(problem, DEVICE);
    if (!has_netlib) {
        guarded_buffers_free(&results[NETLIB]);
        OK(problem_run(problem, invoke_vendor, &results[NETLIB]));
    }
    OK(problem_run(problem, invoke_vendor, &results[CUBLAS]));
    OK(problem_run(problem, invoke_reblas, &results[REBLAS]));
}

static void free_results(struct test_problem *problem, struct guarded_buffers *results)
{
    for (int library = 0; library < IMPLEMENTATION_COUNT; ++library)
        guarded_buffers_free(&results[library]);
    problem_free(problem);
}

static bool is_same_class(long double a, long double b)
{
    return isfinite(a) ? isfinite(b) : a == b || (isnan(a) && isnan(b));
}

/* Compares whole buffers, including unwritten elements. `first` and `second` may be equal. */
static void assert_classes(const struct test_problem *problem,
                           const struct guarded_buffers *results, int index,
                           enum implementation first, enum implementation second)
{
    const struct call *call = &problem->call;
    const cudaDataType_t type = get_type_info(call->operands[index].type)->real;
    /* For a complex, right-side, transposed trsm, cuBLAS and Netlib multiply the solution by alpha
     * (even 1) last, which turns an infinity into NaN. */
    const bool may_keep_infinity = call->routine->family == FAMILY_TRSM &&
                                   type_is_complex(call_get_type(call)) &&
                                   call->parameters[PARAMETER_SIDE] == CUBLAS_SIDE_RIGHT &&
                                   call->parameters[PARAMETER_TRANSA] != CUBLAS_OP_N;
    for (size_t offset = 0; offset < problem->bytes[index]; offset += get_type_size(type)) {
        long double values[IMPLEMENTATION_COUNT];
        for (int library = 0; library < IMPLEMENTATION_COUNT; ++library)
            values[library] = creall(load_number(type, results[library].data[index] + offset));
        if (may_keep_infinity && isinf(values[REBLAS]) && isnan(values[CUBLAS]))
            continue;
        const bool is_integer = get_epsilon(type) == 0;
        if (is_integer ? values[REBLAS] != values[CUBLAS]
                       : !is_same_class(values[REBLAS], values[first]) &&
                             !is_same_class(values[REBLAS], values[second]))
            ck_abort_msg("%s has %Lg at byte %zu, cuBLAS %Lg and Netlib %Lg, in %s",
                         call_get_spec(call, index)->name, values[REBLAS],
                         offset - problem->data_offsets[index], values[CUBLAS], values[NETLIB],
                         problem_describe(problem));
    }
}

static bool is_tested(const struct routine *routine, const struct type_combination *combination)
{
    return routine->family != FAMILY_OTHER && combination->entry->types == combination;
}

static void compare_special_value(const struct type_combination *combination, int iteration)
{
    const struct routine *routine = combination->entry->routine;
    struct test_problem problem;
    struct guarded_buffers results[IMPLEMENTATION_COUNT];
    create_problem(&problem, combination, iteration, false);
    const enum special_value special = iteration / 3 % SPECIAL_VALUE_COUNT;
    const int modified_index = insert_special_value(&problem, special);
    run_on_each_library(&problem, results);
    /* cuBLAS has a single operation order for rank updates. An untransposed gemv must propagate an
     * infinity in A, which cuBLAS does only for some shapes. */
    const bool is_gemv =
        routine->id == ROUTINE_gemv || routine->unbatched == &routines[ROUTINE_gemv];
    const bool keeps_infinity = is_gemv && modified_index == GEMV_A &&
                                problem.call.parameters[PARAMETER_N] > 1 &&
                                problem.call.parameters[PARAMETER_TRANSA] == CUBLAS_OP_N;
    for (int i = 0; i < routine->operand_count; ++i) {
        /* The factors of a matrix with NaN depend on the pivot choice, which LAPACK leaves
         * unspecified. */
        const bool is_compared = routine->level == LEVEL_LAPACK
                                     ? strcmp(call_get_spec(&problem.call, i)->name, "infos") == 0
                                     : problem.call.operands[i].access & OPERAND_WRITTEN;
        if (is_compared)
            assert_classes(&problem, results, i, keeps_infinity ? NETLIB : CUBLAS,
                           routine->family == FAMILY_GER_SYR ? CUBLAS : NETLIB);
    }
    free_results(&problem, results);
}

START_TEST(special_value_gives_the_class_of_cublas_or_netlib)
{
    const struct routine *routine = &routines[_i];
    start_test(_i);
    for (const struct type_combination *combination = routine->type_combinations;
         combination < routine->type_combinations + routine->type_combination_count; ++combination)
        for (int iteration = 0; is_tested(routine, combination) && iteration < 36; ++iteration)
            compare_special_value(combination, iteration);
}
END_TEST

/* One input and the output hold integers times a subnormal power of two, so every sum is exact. */
START_TEST(subnormals_are_not_flushed)
{
    const struct routine *routine = &routines[_i];
    const int last = routine->output_operand;
    start_test(_i);
    if (!has_reference(routine) || has_rounding_error(routine))
        return;
    for (const struct type_combination *combination = routine->type_combinations;
         combination < routine->type_combinations + routine->type_combination_count; ++combination)
        for (int iteration = 0; is_tested(routine, combination) && iteration < 3; ++iteration) {
            struct test_problem problem;
            const struct call *call = &problem.call;
            create_problem(&problem, combination, iteration, true);
            const long double scale = get_subnormal_scale(call_get_type(call));
            /* In a rank update, an array may be multiplied by itself, so alpha is scaled. */
            int input = 0;
            while (routine->family != FAMILY_GER_SYR && routine->family != FAMILY_RANK_K &&
                   !is_input_array(call, input))
                ++input;
            scale_operand(&problem, input, scale);
            for (int i = input + 1; i <= last; ++i)
                if (is_input_array(call, i) && (call->operands[i].access & OPERAND_WRITTEN) &&
                    routine->operand_count > 2)
                    scale_operand(&problem, i, scale);
            problem_set_memory(&problem, DEVICE);
            check_against_reference(&problem, invoke_reblas, 0);
        }
}
END_TEST

START_TEST(matinv_finds_no_pivot_in_a_column_of_nans)
{
    double *a = DOUBLES(DEVICE, 2, 1, 1, NAN), *c = allocate_doubles(DEVICE, 4, 7);
    double **pointers = (double **)allocate_copy(DEVICE, (void *)(double *[]){a, c}, 2 * sizeof a);
    int info = 0, *device_info = allocate_copy(DEVICE, &info, sizeof info);
    cublasHandle_t handle = get_shared_handle();
    OK(LIBRARY_FUNCTION(_i, cublasDmatinvBatched)(handle, 2, (const double *const *)pointers, 2,
                                                  pointers + 1, 2, device_info, 1));
    copy_to_host_memory(&info, DEVICE, device_info, sizeof info);
    ck_assert_int_eq(info, 2);
}
END_TEST

SUITE(ON_GPU_SHARED, REPEATED(special_value_gives_the_class_of_cublas_or_netlib, ROUTINE_COUNT),
      REPEATED(subnormals_are_not_flushed, ROUTINE_COUNT),
      REPEATED(matinv_finds_no_pivot_in_a_column_of_nans, 2))
