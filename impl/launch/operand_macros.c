#include "launch/operand_macros.h"

#include "base/types.h"

void write_arrays_macro_entry(FILE *text, int index, const char *name, int type, int access)
{
    fprintf(text, " X(%d, %s, %s, %d)", index, name, get_type_kernel_name(type).text, access);
}

void write_scalars_macro(FILE *text, const struct routine *routine,
                         const struct type_combination *types)
{
    const struct operand_spec *specs = routine->operand_specs;
    fputs("\n#define SCALARS(X)", text);
    for (int i = 0; i < routine->operand_count; ++i)
        if (specs[i].kind == OPERAND_SCALAR && specs[i].access == OPERAND_READ)
            fprintf(text, specs[i].count == 5 ? " X(%s, RotmParameters<%s>)" : " X(%s, %s)",
                    specs[i].name, get_type_kernel_name(types->types[i]).text);
}
