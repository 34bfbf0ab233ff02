#include "program/variant.h"

#include "base/atomic_list.h"
#include "base/text.h"
#include "base/types.h"
#include "launch/operand_macros.h"
#include "program/functions.h"

#include <stdlib.h>

struct loaded_variant {
    struct variant variant;
    CUkernel kernel;
    struct loaded_variant *next;
};

/* A program's fragments, compiled for one architecture. Every variant links these compiled inputs,
 * so later changes to headers on disk have no effect. */
struct program_target {
    int architecture;
    struct link_input link_inputs[MAX_FRAGMENTS];
    struct loaded_variant *_Atomic variants;
    struct program_target *next;
};

static void free_target(struct program_target *target)
{
    for (struct loaded_variant *loaded = target->variants, *next; loaded; loaded = next) {
        next = loaded->next;
        free(loaded);
    }
    for (int i = 0; i < MAX_FRAGMENTS; ++i)
        free(target->link_inputs[i].code.data);
    free(target);
}

void variants_free(struct program *program)
{
    for (struct program_target *target = program->targets, *next; target; target = next) {
        next = target->next;
        free_target(target);
    }
    program->targets = NULL;
}

static cublasStatus_t compile_fragment(const struct program *program, int index,
                                       struct program_target *target)
{
    char *appendix = NULL;
    cublasStatus_t status = write_fragment_adapters(program, index, &appendix);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = fragment_get_link_input(program->fragments[index], appendix, target->architecture,
                                         &target->link_inputs[index]);
    free(appendix);
    return status;
}

static cublasStatus_t get_target(struct program *program, int architecture,
                                 struct program_target **found)
{
    for (*found = program->targets; *found; *found = (*found)->next)
        if ((*found)->architecture == architecture)
            return CUBLAS_STATUS_SUCCESS;
    TRY(check_architecture(architecture));
    struct program_target *target = calloc(1, sizeof *target);
    if (!target)
        return FAIL_NO_HOST_MEMORY();
    target->architecture = architecture;
    for (int i = 0; i < program->fragment_count; ++i) {
        const cublasStatus_t status = compile_fragment(program, i, target);
        if (status != CUBLAS_STATUS_SUCCESS) {
            free_target(target);
            return status;
        }
    }
    ATOMIC_LIST_PUSH(&program->targets, target);
    *found = target;
    return CUBLAS_STATUS_SUCCESS;
}

static int get_elements_per_vector(int type)
{
    return type_is_struct(type) ? 1 : VECTOR_BYTES / get_type_size(type);
}

int get_max_vector_width(const struct program *program, unsigned array_mask,
                         bool reads_accumulators)
{
    int vector_width =
        reads_accumulators ? get_elements_per_vector(program->accumulator_type) : VECTOR_BYTES;
    for (; array_mask; array_mask &= array_mask - 1)
        vector_width = (int)min_i64(
            vector_width,
            get_elements_per_vector(program->type_combination.types[__builtin_ctz(array_mask)]));
    return vector_width;
}

static void write_operands(FILE *stream, const struct program *program,
                           const struct variant *variant)
{
    const struct routine *routine = program->routines;
    int position = 0;
    fputs("#define ARRAYS(X)", stream);
    if (variant->reads_accumulators)
        write_arrays_macro_entry(stream, position++, "sum", program->accumulator_type,
                                 OPERAND_READ);
    for (int i = 0; i < routine->operand_count; ++i)
        if (variant->array_mask >> i & 1U)
            write_arrays_macro_entry(stream, position++, routine->operand_specs[i].name,
                                     program->type_combination.types[i],
                                     routine->operand_specs[i].access);
    write_scalars_macro(stream, routine, &program->type_combination);
    fputs(program->can_fail || program->kind == REBLAS_PRODUCT ? " X(run, run_argument)\n" : "\n",
          stream);
}

static void write_source(FILE *stream, const struct program *program, const struct variant *variant)
{
    static const char *const templates[] = {"common/map",
                                            "program/strided_map",
                                            "program/transpose_map",
                                            "program/reduce_all",
                                            "program/reduce_axes",
                                            "program/block_simt",
                                            "program/block_mma_f16",
                                            "program/block_mma_f64",
                                            "program/loop"};
    static const char *const operations[] = {"Map", "Reduction", "Gemm", "Map"};
    const bool is_gemm = program->kind == REBLAS_PRODUCT,
               is_reduction = program->kind == REBLAS_REDUCE;
    fprintf(stream, "%s#line 1 \"kernel\"\n#define KERNEL %s\n", program->functions_source,
            program->routines->name);
#define WRITE(name, macro) fprintf(stream, "#define " #macro " %d\n", variant->name);
    VARIANT_FIELDS(WRITE)
#undef WRITE
    fprintf(
        stream,
        "#define CAN_FAIL %d\n#define REDUCES %d\n#define IS_GEMM %d\n#define HAS_ALPHA_BETA %d\n",
        program->can_fail, program_has_accumulator(program), is_gemm, program->has_alpha_beta);
    fprintf(stream, "using Result = %s;\n",
            is_reduction
                ? get_type_kernel_name(program->type_combination.types[program->output]).text
                : "ComputeType");
    if (is_gemm)
        fprintf(stream, "#define IS_PLUS_TIMES %d\nusing ElementA = %s;\nusing ElementB = %s;\n",
                is_plus_times_gemm(program),
                get_type_kernel_name(get_gemm_input_type(program, 0)).text,
                get_type_kernel_name(get_gemm_input_type(program, 1)).text);
    write_operands(stream, program, variant);
    fprintf(stream,
            "#include \"program/operation.cuh\"\nusing Operation = %s;\n#include \"%s.cuh\"\n",
            operations[program->kind], templates[variant->template]);
}

/* Builds the kernel for `variant`, and also loads it unless `kernel` is null. */
static cublasStatus_t make_kernel(const struct program *program,
                                  const struct program_target *target,
                                  const struct variant *variant, CUkernel *kernel)
{
    struct kernel_source source = {.link_inputs = target->link_inputs,
                                   .link_input_count = program->fragment_count,
                                   .prototypes = program->prototypes,
                                   .prototype_count = program->prototype_count};
    snprintf(source.name, sizeof source.name, "%s", program->routines->name);
    for (int i = 0; i < program->fragment_count; ++i)
        source.precompiled_input_mask |= (unsigned long long)!program->fragments[i]->source << i;
    size_t size;
    FILE *stream = open_text_stream(&source.text, &size);
    if (!stream)
        return FAIL_NO_HOST_MEMORY();
    write_source(stream, program, variant);
    TRY(close_text_stream(stream));
    struct blob cubin = {0};
    const cublasStatus_t status = kernel ? kernel_load(&source, target->architecture, kernel)
                                         : kernel_build(&source, target->architecture, &cubin);
    free(cubin.data);
    free(source.text);
    return status;
}

cublasStatus_t variant_build(struct program *program, const struct variant *variant,
                             int architecture)
{
    struct program_target *target;
    TRY(get_target(program, architecture, &target));
    return make_kernel(program, target, variant, NULL);
}

cublasStatus_t variant_load(struct program *program, const struct variant *variant,
                            int architecture, CUkernel *kernel)
{
    struct program_target *target;
    TRY(get_target(program, architecture, &target));
    for (const struct loaded_variant *cached = target->variants; cached; cached = cached->next)
        if (memcmp(&cached->variant, variant, sizeof *variant) == 0) {
            *kernel = cached->kernel;
            return CUBLAS_STATUS_SUCCESS;
        }
    TRY(make_kernel(program, target, variant, kernel));
    struct loaded_variant *loaded = malloc(sizeof *loaded);
    if (loaded) {
        *loaded = (struct loaded_variant){*variant, *kernel, NULL};
        ATOMIC_LIST_PUSH(&target->variants, loaded);
    }
    return CUBLAS_STATUS_SUCCESS;
}
