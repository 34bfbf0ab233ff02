#include "blas/kernel_source.h"

#include "base/text.h"
#include "launch/operand_macros.h"
#include "selection_rules.h"

int get_vector_width(const struct routine *routine, const struct type_combination *types)
{
    int max_bytes = 1;
    for (int i = 0; i < routine->operand_count; ++i)
        if (routine->operand_specs[i].kind != OPERAND_SCALAR)
            max_bytes = (int)max_i64(max_bytes, get_type_size(types->types[i]));
    return VECTOR_BYTES / max_bytes;
}

static void write_operands(FILE *text, const struct routine *routine,
                           const struct type_combination *types)
{
    const struct operand_spec *specs = routine->operand_specs;
    fputs("#define ARRAYS(X)", text);
    for (int i = 0, array_index = 0; i < routine->operand_count; ++i)
        if (specs[i].kind != OPERAND_SCALAR)
            write_arrays_macro_entry(text, array_index++, specs[i].name, types->types[i],
                                     specs[i].access);
    write_scalars_macro(text, routine, types);
    fprintf(text, "\n#define VECTOR_WIDTH %d\n", get_vector_width(routine, types));
}

static void write_level1_kernel(FILE *text, const struct routine *routine,
                                const struct type_combination *types)
{
    write_operands(text, routine, types);
    fprintf(text,
            "#include \"common/operands.cuh\"\n#include \"level1/operations.cuh\"\n"
            "using Operation = level1::%s<Element, Scalars>;\n",
            routine->name);
    if (routine->family == FAMILY_ELEMENTWISE)
        fputs("#include \"common/map.cuh\"\n", text);
    else
        fprintf(text, "using Result = %s;\n#include \"level1/reduce_commutative.cuh\"\n",
                get_type_kernel_name(types->types[routine->output_operand]).text);
}

static void write_matrix_kernel(FILE *text, const struct prebuilt_kernel *kernel)
{
    const struct kernel_spec *spec = kernel->spec;
    const struct tile tile = get_tile(spec, kernel->tile_index, kernel->type);
    fprintf(text, "#include \"common/numbers.cuh\"\nusing T = %s;\n",
            get_type_kernel_name(kernel->type).text);
    if (tile.rows)
        fprintf(text, "constexpr int TILE_ROWS = %d, TILE_COLUMNS = %d, MIN_BLOCKS_PER_SM = %d;\n",
                tile.rows, tile.columns, tile.min_blocks_per_sm);
    if (tile.k_unroll)
        fprintf(text, "constexpr int K_UNROLL = %d;\n", tile.k_unroll);
    if (tile.group_size)
        fprintf(text, "constexpr int GROUP_SIZE = %d;\n", tile.group_size);
    fprintf(text, "%s#include \"%s\"\n", spec->defines ? spec->defines : "", spec->source);
}

/* The kernel name is reblas_STEM_TYPE, where STEM is the routine's name or the source file's
 * stem. */
static void set_kernel_name(const struct prebuilt_kernel *kernel, struct kernel_source *source)
{
    const struct routine *routine = kernel->routine;
    const char *stem = routine ? routine->name : strrchr(kernel->spec->source, '/') + 1;
    const cudaDataType_t type =
        routine ? kernel->types->types[routine->primary_operand] : kernel->type;
    snprintf(source->name, sizeof source->name, "reblas_%.*s_%s", (int)strcspn(stem, "."), stem,
             get_type_info(type)->name + strlen("CUDA_"));
}

cublasStatus_t make_prebuilt_source(const struct prebuilt_kernel *kernel,
                                    struct kernel_source *source)
{
    *source = (struct kernel_source){.is_arch_specific =
                                         !kernel->routine && kernel->spec->required_architecture};
    set_kernel_name(kernel, source);
    size_t size;
    FILE *text = open_text_stream(&source->text, &size);
    if (!text)
        return FAIL_NO_HOST_MEMORY();
    fprintf(text, "#define KERNEL %s\n", source->name);
    if (kernel->routine)
        write_level1_kernel(text, kernel->routine, kernel->types);
    else
        write_matrix_kernel(text, kernel);
    return close_text_stream(text);
}

static bool get_matrix_instance(int architecture, int index, struct prebuilt_kernel *kernel)
{
    static const cudaDataType_t types[] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F,
                                           CUDA_C_64F, CUDA_R_16F, CUDA_R_16BF};
    for (int spec_index = 0; spec_index < MATRIX_KERNEL_COUNT; ++spec_index) {
        const struct kernel_spec *spec = matrix_kernel_specs[spec_index];
        if (!can_build_kernel(spec, architecture))
            continue;
        for (int i = 0; i < spec->tile_table->count * COUNT_OF(types); ++i) {
            *kernel = (struct prebuilt_kernel){.spec = spec,
                                               .tile_index = i / COUNT_OF(types),
                                               .type = types[i % COUNT_OF(types)]};
            if (get_tile(spec, kernel->tile_index, kernel->type).min_blocks_per_sm && index-- == 0)
                return true;
        }
    }
    return false;
}

bool get_prebuilt_kernel(int architecture, int index, struct prebuilt_kernel *kernel)
{
    for (const struct routine *routine = routines; routine < routines + ROUTINE_COUNT; ++routine) {
        if (routine->level != 1 || routine->family == FAMILY_OTHER)
            continue;
        if (index < routine->type_combination_count) {
            *kernel = (struct prebuilt_kernel){.routine = routine,
                                               .types = &routine->type_combinations[index]};
            return true;
        }
        index -= routine->type_combination_count;
    }
    return get_matrix_instance(architecture, index, kernel);
}
