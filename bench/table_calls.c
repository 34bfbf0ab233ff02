/* Benchmarks whose calls come from the routine table: level 1, and calls forwarded to cuBLAS. */
#include "bench.h"
#include <math.h>
#include <stdlib.h>

struct shape {
    int64_t n, increment;
    int offsets[BUFFER_COUNT]; /* of each array, in elements */
    bool device_scalars;
};

/* Initializes `call`. Returns the minimum memory traffic in bytes. */
static double prepare_call(struct call *call, const struct entry *entry, const struct shape *shape)
{
    double bytes = 0;
    call_init(call, &(struct call_context){0}, entry->routine, entry->types);
    call->parameters[PARAMETER_M] = call->parameters[PARAMETER_N] = call->parameters[PARAMETER_K] =
        shape->n;
    call->parameters[PARAMETER_BATCH] = 10;
    for (int i = 0, buffer_index = 0; i < entry->routine->operand_count; ++i) {
        struct operand *operand = &call->operands[i];
        if (call_is_scalar(call, i)) {
            operand->data = get_scalar(call, i, shape->device_scalars);
            continue;
        }
        operand->data = buffers[buffer_index] +
                        (size_t)shape->offsets[buffer_index] * get_type_size(operand->type);
        operand->ld_or_inc = call_get_spec(call, i)->is_vector ? shape->increment
                                                               : call_get_footprint(call, i).height;
        operand->batch_stride = shape->n * shape->n;
        const struct footprint footprint = call_get_footprint(call, i);
        bytes += (double)(footprint.height * footprint.columns * get_type_size(operand->type)) *
                 __builtin_popcount(operand->access);
        ++buffer_index;
    }
    return bytes;
}

static void time_entry(const struct entry *entry, struct shape shape)
{
    struct call call;
    const double bytes = prepare_call(&call, entry, &shape);
    char name[100];
    int length = snprintf(
        name, sizeof name, "%s %s n=%ld", entry->name + strlen("cublas"),
        get_type_info(entry->types->types[entry->routine->primary_operand])->name + strlen("CUDA_"),
        shape.n);
    if (shape.increment != 1)
        length += snprintf(name + length, sizeof name - length, " inc=%ld", shape.increment);
    if (shape.offsets[0] || shape.offsets[1])
        snprintf(name + length, sizeof name - length, " +%d +%d", shape.offsets[0],
                 shape.offsets[1]);
    const bool synchronizes = entry->routine->level == 1 &&
                              entry->routine->family > FAMILY_ELEMENTWISE && !shape.device_scalars;
    REQUIRE(cublasSetPointerMode(problem_handle, shape.device_scalars));
    section_add_row(time_call(&call, entry, true),
                    fmax(bytes / roofline.copy_bandwidth,
                         synchronizes ? roofline.round_trip_latency : roofline.launch_latency),
                    "%s", name);
}

/* Iterates over the level-1 entries, one per kernel, and prefers the typed LP64 function. Returns
 * the first entry if `entry` is null, and null at the end. */
static const struct entry *get_next_kernel_entry(const struct entry *entry)
{
    for (entry = entry ? entry + 1 : entries; entry < entries + ENTRY_COUNT; ++entry) {
        const struct routine *routine = entry->routine;
        const bool is_typed = entry->signature.count == routine->signature.count;
        const bool is_half = get_type_size(entry->types->types[routine->primary_operand]) == 2;
        const bool has_32_bit_index = entry->types->types[routine->output_operand] == CUDA_R_32I;
        if (routine->level == 1 && routine->family != FAMILY_OTHER &&
            (is_typed ? !entry->is_ilp64
                      : is_half && routine->id != ROUTINE_dotc && !has_32_bit_index))
            return entry;
    }
    return NULL;
}

#define FOR_EACH_KERNEL(name)                                                                      \
    for (const struct entry *(name) = get_next_kernel_entry(NULL); (name);                         \
         (name) = get_next_kernel_entry(name))

static int get_element_bytes(const struct entry *entry)
{
    return get_type_size(entry->types->types[entry->routine->primary_operand]);
}

DEFINE_PART(bench_host_results, "host-results")
{
    static const int64_t lengths[] = {100, 900, 7001, 40000, 300007, 1000000};
    section_begin("dot, nrm2, asum and iamax with the result on the host", "2.2x up to n = 10^6");
    FOR_EACH_KERNEL (entry)
        for (int i = 0; i < COUNT_OF(lengths); ++i)
            if (entry->routine->family != FAMILY_ELEMENTWISE &&
                entry->routine->id != ROUTINE_iamin && get_element_bytes(entry) > 2)
                time_entry(entry, (struct shape){lengths[i], 1, {0}, false});
    section_end();
}

static void bench_long_vectors(bool is_aligned)
{
    section_begin(is_aligned ? "Level 1 on vectors of 1.6 GB" : "The same, with misaligned vectors",
                  "92% of the copy bandwidth");
    FOR_EACH_KERNEL (entry)
        time_entry(entry, (struct shape){BUFFER_BYTES / get_element_bytes(entry) - !is_aligned,
                                         1,
                                         {is_aligned ? 0 : 1, is_aligned ? 0 : 6},
                                         true});
    section_end();
}

static void time_random_vectors(const void *unused)
{
    (void)unused;
    static const int64_t increments[] = {1, 1, 1, 1, 2, 3, -1, -5, 1000};
    const struct entry *entry = entries;
    int candidate_count = 0;
    FOR_EACH_KERNEL (candidate)
        entry = random_one_in(++candidate_count) ? candidate : entry;
    int64_t increment = increments[get_random_between(0, COUNT_OF(increments) - 1)];
    const bool has_single_vector = entry->routine->operand_count == 2 &&
                                   entry->routine->id != ROUTINE_copy &&
                                   entry->routine->id != ROUTINE_swap;
    increment = has_single_vector ? labs(increment) : increment;
    const int64_t n = min_i64(get_random_log_uniform(1, 8),
                              BUFFER_BYTES / get_element_bytes(entry) / labs(increment));
    const int offset = random_one_in(2) ? 0 : (int)get_random_between(1, 9);
    time_entry(entry, (struct shape){
                          n, increment, {offset, random_one_in(2) ? offset : 0}, random_one_in(3)});
}

void sweep_level1(void)
{
    sweep_family("level 1", time_random_vectors, NULL);
    sweep_any_size("More of level 1", time_random_vectors);
}

DEFINE_PART(bench_level1, "level1")
{
    bench_long_vectors(true);
    bench_long_vectors(false);
}

DEFINE_PART(bench_forwarding, "forwarding")
{
    section_begin("Calls forwarded to cuBLAS, on device operands", "never slower");
    for (const struct entry *entry = entries; entry < entries + ENTRY_COUNT; ++entry) {
        const struct routine *routine = entry->routine;
        const cudaDataType_t type = entry->types->types[routine->primary_operand];
        const bool is_representative =
            type == (routine->type_combination_count > 2
                         ? CUDA_R_32F
                         : routine->type_combinations->types[routine->primary_operand]);
        if (routine->family == FAMILY_OTHER && !entry->is_ilp64 && is_representative &&
            routine->operand_specs[routine->primary_operand].kind != OPERAND_POINTER_BATCH)
            time_entry(entry, (struct shape){24, 1, {0}, routine->level == 1});
        /* Order 300 is too large for a built-in kernel. Both pointer modes are timed. */
        for (int pointer_mode = 0; pointer_mode < 2 && routine->id == ROUTINE_gemm &&
                                   !entry->is_ilp64 && is_representative;
             ++pointer_mode)
            time_entry(entry, (struct shape){300, 1, {0}, pointer_mode});
    }
    section_end();
}
