#include "guarded_gemm.h"

#include "blas/registry.h"
#include "blas/rule_table.h"
#include "dispatch/dispatch.h"
#include "jit/cache.h"
#include "runtime.h"
#include "suite.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { ROW_PERIOD = 37, COLUMN_PERIOD = 41, K_PERIOD = 503, ENTRY_PERIOD = 3, GUARD_BYTE = 0xff };

/* Element (i, j) of entry e is values[e % ENTRY_PERIOD][j % columns][i % rows]. */
struct periodic_matrix {
    int64_t rows, columns;
    double *values;
};

struct stored_matrix {
    cudaDataType_t type;
    int64_t rows, columns, entry_count, ld, stride, offset_bytes, bytes;
    char *device;
    char **pointers; /* on the device */
};

static double *get_value(const struct periodic_matrix *matrix, int64_t entry, int64_t i, int64_t j)
{
    return &matrix->values[(entry % ENTRY_PERIOD * matrix->columns + j % matrix->columns) *
                               matrix->rows +
                           i % matrix->rows];
}

/* Each value is 1 or -1. */
static struct periodic_matrix make_periodic_matrix(int64_t rows, int64_t columns, bool is_broadcast)
{
    const int64_t count = rows * columns;
    struct periodic_matrix matrix = {rows, columns, calloc(count * ENTRY_PERIOD, sizeof(double))};
    for (int64_t i = 0; i < count * ENTRY_PERIOD; ++i)
        matrix.values[i] = is_broadcast && i >= count ? matrix.values[i - count]
                           : random_one_in(2)         ? 1
                                                      : -1;
    return matrix;
}

/* Returns the host image of `stored`, which holds `values`, or only guard bytes if that is null. */
static char *make_image(const struct stored_matrix *stored, const struct periodic_matrix *values)
{
    const int64_t size = get_type_size(stored->type), column_bytes = stored->rows * size;
    char *image = memset(malloc(stored->bytes), GUARD_BYTE, stored->bytes);
    char units[3][sizeof(double)];
    for (int i = 0; i < COUNT_OF(units); ++i)
        store_number(stored->type, units[i], i - 1);
    for (int64_t entry = 0; values && entry < stored->entry_count; ++entry)
        for (int64_t j = 0; j < stored->columns; ++j) {
            char *column =
                image + stored->offset_bytes + (entry * stored->stride + j * stored->ld) * size;
            if (j >= values->columns) {
                memcpy(column, column - values->columns * stored->ld * size, column_bytes);
                continue;
            }
            const double *source = get_value(values, entry, 0, j);
            const int64_t period = min_i64(values->rows, stored->rows);
            for (int64_t i = 0; i < period; ++i)
                if (source[i] == 0 || fabs(source[i]) == 1)
                    memcpy(column + i * size, units[(int)source[i] + 1], size);
                else
                    store_number(stored->type, column + i * size, source[i]);
            for (int64_t filled = period * size; filled < column_bytes; filled *= 2)
                memcpy(column + filled, column, min_i64(filled, column_bytes - filled));
        }
    return image;
}

static struct stored_matrix store_matrix(cudaDataType_t type, int64_t rows, int64_t columns,
                                         int64_t entry_count, struct matrix_padding padding,
                                         const struct periodic_matrix *values)
{
    const int64_t size = get_type_size(type), ld = rows + padding.ld_padding;
    struct stored_matrix stored = {.type = type,
                                   .rows = rows,
                                   .columns = columns,
                                   .entry_count = entry_count,
                                   .ld = ld,
                                   .stride =
                                       entry_count > 1 ? ld * columns + padding.stride_padding : 0,
                                   .offset_bytes = padding.offset * size};
    stored.bytes = stored.offset_bytes + ((entry_count - 1) * stored.stride + (columns - 1) * ld +
                                          rows + padding.trailing_guard) *
                                             size;
    char *image = make_image(&stored, values);
    OK(cudaMalloc((void **)&stored.device, stored.bytes));
    OK(cudaMemcpy(stored.device, image, stored.bytes, cudaMemcpyDefault));
    free(image);
    return stored;
}

static void set_operand(struct operand *operand, struct stored_matrix *stored,
                        const struct guarded_gemm *gemm)
{
    operand->type = stored->type;
    operand->data = stored->device + stored->offset_bytes;
    operand->ld_or_inc = stored->ld;
    operand->batch_stride = stored->stride;
    if (gemm->batching != POINTER_BATCH)
        return;
    const size_t bytes = gemm->batch_count * sizeof(char *);
    char **pointers = (char **)malloc(bytes);
    for (int64_t entry = 0; entry < gemm->batch_count; ++entry)
        pointers[entry] =
            (char *)operand->data + entry * stored->stride * get_type_size(stored->type);
    OK(cudaMalloc((void **)&stored->pointers, bytes));
    OK(cudaMemcpy((void *)stored->pointers, (void *)pointers, bytes, cudaMemcpyDefault));
    operand->data = (void *)stored->pointers;
    free((void *)pointers);
}

static double apply_activation(enum activation activation, double x)
{
    if (activation == ACTIVATION_GELU)
        return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
    return activation == ACTIVATION_RELU ? fmax(x, 0) : x;
}

enum { A, B, C, BIAS, INPUT_COUNT, D = INPUT_COUNT, MATRIX_COUNT };

static struct periodic_matrix compute_expected(const struct guarded_gemm *gemm,
                                               const struct periodic_matrix *inputs)
{
    struct periodic_matrix d = make_periodic_matrix(ROW_PERIOD, COLUMN_PERIOD, false);
    const int64_t a_step = gemm->transa ? 1 : ROW_PERIOD, b_step = gemm->transb ? COLUMN_PERIOD : 1;
    for (int64_t entry = 0; entry < min_i64(gemm->batch_count, ENTRY_PERIOD); ++entry)
        for (int64_t j = 0; j < min_i64(gemm->n, COLUMN_PERIOD); ++j)
            for (int64_t i = 0; i < min_i64(gemm->m, ROW_PERIOD); ++i) {
                const double *a = get_value(&inputs[A], entry, gemm->transa ? 0 : i,
                                            gemm->transa ? i : 0),
                             *b = get_value(&inputs[B], entry, gemm->transb ? j : 0,
                                            gemm->transb ? 0 : j);
                double sum = 0;
                for (int64_t l = 0; l < min_i64(gemm->k, K_PERIOD); ++l)
                    sum += a[l * a_step] * b[l * b_step] * (double)ceil_div(gemm->k - l, K_PERIOD);
                sum = gemm->alpha * sum + gemm->beta * *get_value(&inputs[C], entry, i, j);
                if (gemm->has_epilogue)
                    sum = apply_activation(gemm->activation,
                                           sum + gemm->has_bias *
                                                     *get_value(&inputs[BIAS], entry, i, 0));
                *get_value(&d, entry, i, j) = sum;
            }
    return d;
}

/* Only GELU rounds, and zeros may have either sign. A NaN must be an untouched guard. */
static void compare_output(const struct guarded_gemm *gemm, const struct stored_matrix *d,
                           const struct periodic_matrix *values)
{
    const int64_t size = get_type_size(d->type);
    const bool rounds = gemm->has_epilogue && gemm->activation == ACTIVATION_GELU;
    char *expected = make_image(d, values), *actual = malloc(d->bytes);
    OK(cudaMemcpy(actual, d->device, d->bytes, cudaMemcpyDefault));
    const bool is_identical = memcmp(actual, expected, d->bytes) == 0;
    for (int64_t offset = 0; !is_identical && offset < d->bytes; offset += size) {
        if (memcmp(actual + offset, expected + offset, size) == 0)
            continue;
        const double a = (double)load_number(d->type, actual + offset),
                     e = (double)load_number(d->type, expected + offset);
        if (!(fabs(a - e) <= (rounds ? 2 * get_epsilon(d->type) * fmax(fabs(e), 1) : 0)))
            ck_abort_msg("D[%ld] = %g, expected %g, with types %d and %d, transa = %d, transb = "
                         "%d, m = %ld, n = %ld, "
                         "k = %ld, ldd = %ld, batching = %d, has_epilogue = %d",
                         (offset - d->offset_bytes) / size, a, e, gemm->types.inputs, d->type,
                         gemm->transa, gemm->transb, gemm->m, gemm->n, gemm->k, d->ld,
                         gemm->batching, gemm->has_epilogue);
    }
    free(expected);
    free(actual);
}

static struct call make_gemm_call(const struct guarded_gemm *gemm)
{
    static const char *const names[] = {"cublasGemmEx", "cublasGemmStridedBatchedEx",
                                        "cublasGemmBatchedEx"};
    const struct entry *entry = find_entry(names[gemm->batching]);
    const struct call_context context = {.name = entry->name,
                                         .stream = handle_stream,
                                         .device = CURRENT_DEVICE,
                                         .device_pointer_mode = gemm->has_device_scalars};
    struct call call;
    call_init(&call, &context, entry->routine, entry->types);
    call.entry = entry;
    call.parameters[PARAMETER_TRANSA] = gemm->transa;
    call.parameters[PARAMETER_TRANSB] = gemm->transb;
    call.parameters[PARAMETER_M] = gemm->m;
    call.parameters[PARAMETER_N] = gemm->n;
    call.parameters[PARAMETER_K] = gemm->k;
    call.parameters[PARAMETER_BATCH] = gemm->batch_count;
    call.parameters[PARAMETER_COMPUTE] = gemm->types.compute;
    reset_arenas();
    for (int index = GEMM_ALPHA; index <= GEMM_BETA; index += GEMM_BETA - GEMM_ALPHA) {
        double scalar;
        store_number(gemm->types.scalars, &scalar, index == GEMM_ALPHA ? gemm->alpha : gemm->beta);
        call.operands[index].type = gemm->types.scalars;
        call.operands[index].data =
            allocate_copy(gemm->has_device_scalars ? DEVICE : HOST, &scalar, sizeof scalar);
    }
    return call;
}

/* No function of cuBLAS takes an epilogue, so such a call is dispatched as cublasLtMatmul does. */
static void run_gemm_call(struct call *call, const struct guarded_gemm *gemm)
{
    /* dispatch_call is in this program's own copy of the core, which is not beside the kernels. */
    static char bundle_directory[PATH_MAX];
    snprintf(bundle_directory, sizeof bundle_directory, "%s/lib/reblas/kernels",
             get_build_directory());
    bundle_set_directory(bundle_directory);
    OK(cublasSetPointerMode(problem_handle, gemm->has_device_scalars));
    OK(cudaDeviceSynchronize());
    if (gemm->is_captured)
        OK(cudaStreamBeginCapture(handle_stream, cudaStreamCaptureModeGlobal));
    OK(call->epilogue ? dispatch_call(call) : invoke_reblas(call));
    if (gemm->is_captured) {
        cudaGraphExec_t graph = end_capture(handle_stream);
        OK(cudaGraphLaunch(graph, handle_stream));
        OK(cudaGraphExecDestroy(graph));
    }
    OK(cudaDeviceSynchronize());
}

void check_guarded_gemm(const struct guarded_gemm *gemm, const struct kernel_spec *expected_kernel)
{
    const int64_t m = gemm->m, n = gemm->n, k = gemm->k, count = gemm->batch_count;
    const int64_t k_period = min_i64(k, K_PERIOD);
    const bool is_addend_distinct = gemm->has_epilogue && gemm->has_distinct_addend;
    problem_handle = get_capturable_handle();
    OK(driver_initialize());
    const struct periodic_matrix inputs[INPUT_COUNT] = {
        make_periodic_matrix(gemm->transa ? k_period : ROW_PERIOD,
                             gemm->transa ? ROW_PERIOD : k_period, false),
        make_periodic_matrix(gemm->transb ? COLUMN_PERIOD : k_period,
                             gemm->transb ? k_period : COLUMN_PERIOD, gemm->broadcasts_b),
        make_periodic_matrix(ROW_PERIOD, COLUMN_PERIOD, false),
        make_periodic_matrix(ROW_PERIOD, 1, false)};
    const struct periodic_matrix *addend = gemm->beta ? &inputs[C] : NULL;
    struct stored_matrix stored[MATRIX_COUNT] = {
        [A] = store_matrix(gemm->types.inputs, gemm->transa ? k : m, gemm->transa ? m : k, count,
                           gemm->matrices[A], &inputs[A]),
        [B] = store_matrix(gemm->types.inputs, gemm->transb ? n : k, gemm->transb ? k : n,
                           gemm->broadcasts_b ? 1 : count, gemm->matrices[B], &inputs[B]),
        [BIAS] = store_matrix(gemm->types.output, m, 1, count, gemm->matrices[B], &inputs[BIAS]),
        [D] = store_matrix(gemm->types.output, m, n, count, gemm->matrices[C],
                           is_addend_distinct ? NULL : addend)};
    if (is_addend_distinct)
        stored[C] = store_matrix(gemm->types.output, m, n, count, gemm->matrices[A], addend);
    const struct stored_matrix *c = &stored[is_addend_distinct ? C : D], *bias = &stored[BIAS];
    const struct epilogue_argument epilogue = {
        .addend = c->device + c->offset_bytes,
        .addend_ld = c->ld,
        .addend_batch_stride = c->stride,
        .bias = gemm->has_bias ? bias->device + bias->offset_bytes : NULL,
        .bias_batch_stride = bias->stride,
        .activation = gemm->activation};
    struct call call = make_gemm_call(gemm);
    call.epilogue = gemm->has_epilogue ? &epilogue : NULL;
    set_operand(&call.operands[GEMM_A], &stored[A], gemm);
    set_operand(&call.operands[GEMM_B], &stored[B], gemm);
    set_operand(&call.operands[GEMM_C], &stored[D], gemm);
    ck_assert_msg(select_kernel(get_common_rule_table(), &call) == expected_kernel,
                  "another kernel is selected for type = %d, m = %ld, n = %ld, k = %ld",
                  gemm->types.inputs, m, n, k);
    run_gemm_call(&call, gemm);
    const struct periodic_matrix expected = compute_expected(gemm, inputs);
    compare_output(gemm, &stored[D], &expected);
    free(expected.values);
    for (int i = 0; i < INPUT_COUNT; ++i)
        free(inputs[i].values);
    for (int i = 0; i < MATRIX_COUNT; ++i)
        OK(cudaFree(stored[i].device) || cudaFree((void *)stored[i].pointers));
}

static int get_random_padding(void)
{
    return random_one_in(2) ? 16 * (int)get_random_between(0, 1) : (int)get_random_between(1, 19);
}

struct guarded_gemm make_random_gemm(struct gemm_types types, enum batching batching)
{
    struct guarded_gemm gemm = {.types = types, .batching = batching};
    gemm.transa = random_one_in(2);
    gemm.transb = random_one_in(2);
    gemm.batch_count = batching == UNBATCHED ? 1 : get_random_between(2, 7);
    gemm.broadcasts_b = random_one_in(4);
    gemm.alpha = random_one_in(2) ? 1 : 2;
    gemm.beta = random_one_in(2) ? 0 : -3;
    for (int i = 0; i < COUNT_OF(gemm.matrices); ++i) {
        struct matrix_padding *padding = &gemm.matrices[i];
        if (random_one_in(2)) {
            padding->offset = get_random_padding();
            padding->ld_padding = get_random_padding();
            padding->stride_padding = get_random_padding();
        }
        padding->trailing_guard = i == C ? 64 : 0;
    }
    gemm.has_device_scalars = random_one_in(3);
    gemm.is_captured = random_one_in(5);
    gemm.has_epilogue = batching != POINTER_BATCH && types.output != CUDA_R_32I && random_one_in(2);
    gemm.has_distinct_addend = random_one_in(2);
    gemm.has_bias = random_one_in(2);
    gemm.activation = get_random_between(ACTIVATION_NONE, ACTIVATION_GELU);
    return gemm;
}

bool has_sm90_rules(void)
{
    return driver_initialize() == CUBLAS_STATUS_SUCCESS && get_common_rule_table() == RULES_SM90;
}
