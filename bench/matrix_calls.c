#include "matrix_calls.h"

#include <math.h>
#include <stdlib.h>

#define FLOP_RATE 6e7 /* FLOPs per microsecond */

enum {
    MAX_BASELINE_K = 100000,
    OPERAND_BYTES = 200000000,
    POINTER_ARRAY_BYTES = MAX_BATCH_COUNT * sizeof(void *)
};

/* Pointer arrays, pivots and infos are stored at the end of the buffers, beyond every operand. */
static char *get_buffer_tail(int buffer, int64_t bytes)
{
    return buffers[buffer] + BUFFER_BYTES - bytes;
}

void *make_pointer_array(int buffer, int64_t stride_bytes, int64_t count)
{
    static char *addresses[MAX_BATCH_COUNT];
    for (int64_t i = 0; i < count; ++i)
        addresses[i] = buffers[buffer] + i * stride_bytes;
    REQUIRE(cudaMemcpy(get_buffer_tail(buffer, POINTER_ARRAY_BYTES), (void *)addresses,
                       count * sizeof *addresses, cudaMemcpyDefault));
    return get_buffer_tail(buffer, POINTER_ARRAY_BYTES);
}

/* Fills `device` with `count` copies of the `bytes` bytes at the host address `source`. */
static void replicate_to_device(char *device, const void *source, int64_t bytes, int64_t count)
{
    REQUIRE(cudaMemcpy(device, source, bytes, cudaMemcpyDefault));
    for (int64_t copied_count = 1; copied_count < count; copied_count *= 2)
        REQUIRE(cudaMemcpy(device + copied_count * bytes, device,
                           min_i64(copied_count, count - copied_count) * bytes, cudaMemcpyDefault));
}

/* The matrices are near the identity, so that repeated solves neither overflow nor underflow. */
static void fill_triangular_matrices(const struct call *call, int64_t order, int64_t count)
{
    const struct operand *a = &call->operands[call->routine->primary_operand];
    const int element_bytes = get_type_size(a->type);
    char *matrix = calloc(order * a->ld_or_inc, element_bytes);
    for (int64_t j = 0; j < order; ++j)
        for (int64_t i = max_i64(j - 16, 0); i < min_i64(j + 16, order); ++i)
            store_number(a->type, matrix + (i + j * a->ld_or_inc) * element_bytes,
                         (i == j) + 1e-5 * get_random_real());
    replicate_to_device(call_get_spec(call, call->routine->primary_operand)->kind ==
                                OPERAND_POINTER_BATCH
                            ? buffers[0]
                            : a->data,
                        matrix, order * a->ld_or_inc * element_bytes, count);
    free(matrix);
}

/* As fill_triangular_matrices, for one matrix. It stays dense, since zeros multiply faster. */
static void scale_to_near_identity(const struct operand *a, int64_t order)
{
    const cudaDataType_t real_type = get_type_info(a->type)->real;
    const int64_t element_bytes = get_type_size(a->type);
    double factor;
    store_number(real_type, &factor, 1e-5);
    REQUIRE(VENDOR(cublasScalEx_64)(problem_handle,
                                    order * a->ld_or_inc * element_bytes / get_type_size(real_type),
                                    &factor, real_type, a->data, real_type, 1, real_type));
    char *ones = malloc(order * element_bytes);
    for (int64_t i = 0; i < order; ++i)
        store_number(a->type, ones + i * element_bytes, 1);
    REQUIRE(cudaMemcpy2D(a->data, (a->ld_or_inc + 1) * element_bytes, ones, element_bytes,
                         element_bytes, order, cudaMemcpyDefault));
    free(ones);
}

static void *make_pivots(int64_t n, int64_t count)
{
    int *pivots = malloc(n * sizeof *pivots);
    char *device = get_buffer_tail(1, POINTER_ARRAY_BYTES + OPERAND_BYTES);
    for (int i = 0; i < n; ++i)
        pivots[i] = (int)get_random_between(i + 1, n);
    replicate_to_device(device, pivots, n * (int64_t)sizeof *pivots, count);
    free(pivots);
    return device;
}

/* Sets the operands' addresses and strides. beta is zero, except in half of the sweep's calls.
 * Returns the minimum memory traffic in bytes. */
static double assign_operands(struct call *call, int padding)
{
    static const cuDoubleComplex zero;
    const int output_index = call->routine->output_operand;
    const int64_t count = call->parameters[PARAMETER_BATCH];
    const bool has_beta = randomizes_interface && random_one_in(2);
    double bytes = 0;
    for (int i = 0, buffer_index = 0; i <= output_index; ++i) {
        struct operand *operand = &call->operands[i];
        const struct operand_spec *spec = call_get_spec(call, i);
        if (call_is_scalar(call, i)) {
            operand->data = i == 0 || has_beta ? get_scalar(call, i, false) : (void *)&zero;
            continue;
        }
        const struct footprint footprint = call_get_footprint(call, i);
        const int element_bytes = get_type_size(operand->type);
        const double stored_bytes = (double)(footprint.height * footprint.columns * element_bytes) /
                                    (footprint_is_rectangle(&footprint) ? 1 : 2);
        if (operand->type == CUDA_R_32I) {
            operand->data = i == output_index ? get_buffer_tail(0, 2L * POINTER_ARRAY_BYTES)
                                              : make_pivots(call->parameters[PARAMETER_N], count);
            bytes += stored_bytes;
            continue;
        }
        buffer_index = i == output_index ? 2 : buffer_index;
        operand->ld_or_inc = spec->is_vector ? 1 : footprint.height + padding;
        operand->batch_stride = (footprint.height + padding) * footprint.columns;
        const bool is_pointer_array = spec->kind == OPERAND_POINTER_BATCH;
        operand->data =
            is_pointer_array
                ? make_pointer_array(buffer_index, operand->batch_stride * element_bytes, count)
                : buffers[buffer_index] + (ptrdiff_t)padding * element_bytes;
        const int pass_count = !has_beta && (spec->name[0] == 'C' || spec->name[0] == 'y')
                                   ? 1
                                   : __builtin_popcount(spec->access);
        bytes +=
            (double)count * (pass_count * stored_bytes + is_pointer_array * (double)sizeof(void *));
        ++buffer_index;
    }
    return bytes;
}

static double count_multiplications(const struct call *call)
{
    const struct routine *routine = call->routine;
    const double m = (double)call->parameters[PARAMETER_M],
                 n = (double)call->parameters[PARAMETER_N],
                 k = (double)call->parameters[PARAMETER_K];
    if (routine->level == LEVEL_LAPACK)
        return n * n *
               (routine->id == ROUTINE_getrs_batched   ? k
                : routine->id == ROUTINE_getrf_batched ? n / 3
                                                       : n);
    const bool is_triangular =
        routine->name[0] == 't' || (routine->family == FAMILY_RANK_K && routine->name[3] != '2');
    return m * n * (double)routine->get_k(call) / (is_triangular ? 2 : 1);
}

static void time_case(const struct type_combination *combination, struct matrix_case sizes,
                      bool is_in_place)
{
    static int info;
    const struct entry *entry = combination->entry;
    const struct routine *routine = entry->routine;
    struct call call;
    call_init(&call, &(struct call_context){.name = entry->name}, routine, entry->types);
    int64_t *parameters = call.parameters;
    for (const struct argument *flag = routine->signature.arguments; flag->kind == ARGUMENT_VALUE;
         ++flag)
        parameters[flag->index] = flag->index == PARAMETER_DIAG ? 0 : get_random_between(0, 1);
    parameters[PARAMETER_TRANSA] <<= routine->symmetry == SYMMETRY_HERMITIAN;
    parameters[PARAMETER_M] = parameters[PARAMETER_SIDE] ? sizes.n : sizes.m;
    parameters[PARAMETER_N] = parameters[PARAMETER_SIDE] ? sizes.m : sizes.n;
    parameters[PARAMETER_K] = sizes.k;
    parameters[PARAMETER_BATCH] = sizes.batch;
    parameters[PARAMETER_INFO] = (raw_argument)&info;
    const double bytes = assign_operands(&call, sizes.padding);
    if (is_in_place)
        call.operands[TRMM_B] = call.operands[TRMM_C];
    if (routine->id == ROUTINE_trsm || is_in_place)
        scale_to_near_identity(&call.operands[routine->primary_operand], sizes.m);
    else if (routine->family == FAMILY_TRSM || routine->family == FAMILY_GETRS)
        fill_triangular_matrices(&call, sizes.m, sizes.batch);
    const double flops = (type_is_complex(call_get_type(&call)) ? 8 : 2) *
                         count_multiplications(&call) * (double)sizes.batch;
    /* The factor 1.6 scales the compute target (50% of FLOP_RATE) to the bandwidth target (80% of
     * the roofline). */
    const double compute_us = get_type_size(call_get_type(&call)) > 2 ? 1.6 * flops / FLOP_RATE : 0;
    section_add_row(
        time_call(&call, entry,
                  routine->family != FAMILY_RANK_K || sizes.k <= MAX_BASELINE_K ||
                      randomizes_interface),
        fmax(roofline.launch_latency, fmax(bytes / roofline.copy_bandwidth, compute_us)),
        "%s %.5s%s %c%c%c%c %ld %ld %ld x %ld",
        get_type_name(call_get_type(&call)).text + strlen("CUDA_"), routine->name,
        routine->operand_specs[routine->primary_operand].kind == OPERAND_POINTER_BATCH ? "list"
                                                                                       : "",
        "LR"[parameters[PARAMETER_SIDE]], "LU"[parameters[PARAMETER_UPLO]],
        "NTC"[parameters[PARAMETER_TRANSA]], "NT"[parameters[PARAMETER_TRANSB]], sizes.m, sizes.n,
        sizes.k, sizes.batch);
    /* These calls overwrite the buffers, and the next case needs finite values near 1. */
    if (routine->family == FAMILY_TRSM || routine->level == LEVEL_LAPACK || is_in_place ||
        randomizes_interface)
        fill_buffers();
}

void time_matrices(const struct type_combination *combination, struct matrix_case sizes)
{
    time_case(combination, sizes, false);
}

void time_trmm_in_place(const struct type_combination *combination, struct matrix_case sizes)
{
    time_case(combination, sizes, true);
}

int64_t get_batch_count(const struct type_combination *combination, int64_t elements)
{
    return min_i64(
        MAX_BATCH_COUNT,
        OPERAND_BYTES /
            get_type_size(combination->types[combination->entry->routine->primary_operand]) /
            elements);
}

bool is_benchmarked(const struct routine *routine, const struct type_combination *combination)
{
    const bool is_batch_of_gemm =
        routine->family == FAMILY_GEMM_GEMV_BATCHED && routine->level == 3;
    return get_type_size(combination->types[routine->primary_operand]) > 2 ||
           (is_batch_of_gemm && combination->types[0] == CUDA_R_32F);
}
