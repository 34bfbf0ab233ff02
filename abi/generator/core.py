"""Generates the routine table as C."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from .entries import Argument, Catalog, Entry, make_typed_signature
from .table import FLAGS, SIZES, Operand, Routine, TypeCombination
from .text import c_list, format_c_file, format_c_header

DATA_TYPES = {
    "S": "CUDA_R_32F",
    "D": "CUDA_R_64F",
    "C": "CUDA_C_32F",
    "Z": "CUDA_C_64F",
    "H": "CUDA_R_16F",
    "B": "CUDA_R_16BF",
    "I": "CUDA_R_32I",
    "L": "CUDA_R_64I",
}
ACCESS = {"in": "OPERAND_READ", "out": "OPERAND_WRITTEN", "inout": "OPERAND_READ | OPERAND_WRITTEN"}
BATCHING = {
    "": "OPERAND_ARRAY",
    "strided": "OPERAND_STRIDED_BATCH",
    "pointers": "OPERAND_POINTER_BATCH",
}


def get_parameter_constant(name: str) -> str:
    return "PARAMETER_" + ("transa" if name == "trans" else name).upper()


def translate_expression(text: str) -> str:
    names = "|".join((*SIZES, *FLAGS))
    return re.sub(
        rf"\b({names})\b", lambda m: f"call->parameters[{get_parameter_constant(m[1])}]", text
    )


def format_arguments(routine: Routine, arguments: tuple[Argument, ...]) -> str:
    def format_argument(argument: Argument) -> str:
        index = (
            list(routine.operands).index(argument.operand)
            if argument.operand
            else get_parameter_constant(argument.name)
        )
        return f'{{"{argument.name}", ARGUMENT_{argument.kind.upper()}, {index}}}'

    return f"{{{c_list(map(format_argument, arguments))}}}"


def format_operand_spec(routine: Routine, name: str, operand: Operand) -> str:
    fields = [
        f'"{name}"',
        "OPERAND_SCALAR" if operand.is_scalar else BATCHING[operand.batching],
        ACCESS[operand.access],
        list(routine.operands).index(operand.scale) if operand.scale else "NO_SCALE_OPERAND",
        operand.count,
        operand.footprint.startswith(("make_vector_footprint", "make_packed_footprint")),
        operand.optional,
        operand.broadcasts,
    ]
    return f"{{{c_list(fields)}}}"


def format_combination(catalog: Catalog, combination: TypeCombination, entry: Entry) -> str:
    legacy = catalog.get_legacy_name(entry)
    blas_name = f'"{legacy.removeprefix("cublas").lower()}_"' if legacy else "NULL"
    return (
        f"    {{.types = {{{c_list(DATA_TYPES[letter] for letter in combination.types)}}}, "
        f".execution = {DATA_TYPES[combination.execution]}, "
        f".entry = {catalog.format_reference(entry)}, .blas_name = {blas_name}}},"
    )


def generate_signature(index: int, arguments: str) -> Iterator[str]:
    constants = f"arguments_{index}, COUNT_OF(arguments_{index})"
    yield f"static const struct argument arguments_{index}[] = {arguments};"
    yield f"static cublasStatus_t unpack_{index}(struct call *call, const raw_argument *values)"
    yield f"{{ return unpack_arguments(call, {constants}, values); }}"
    yield f"static int pack_{index}(CALL, raw_argument *values)"
    yield f"{{ return pack_arguments(call, {constants}, values); }}"


def generate_routine_functions(
    catalog: Catalog, routine: Routine, argument_lists: list[str]
) -> Iterator[str]:
    name = routine.name
    empty = translate_expression(routine.empty).replace(
        "incx", f"call->operands[{routine.primary_operand}].ld_or_inc"
    )
    yield f"static bool {name}_is_empty(CALL) {{ return {empty}; }}"
    k_extent = translate_expression(routine.k_extent)
    yield f"static int64_t {name}_k_extent(CALL) {{ return {k_extent}; }}"
    yield f"static struct footprint {name}_footprint(CALL, int operand)\n{{"
    yield "    switch (operand) {"
    for i, operand in enumerate(routine.operands.values()):
        if not operand.is_scalar:
            footprint = translate_expression(operand.footprint).replace(
                "ld_or_inc", f"call->operands[{i}].ld_or_inc"
            )
            yield f"    case {i}: return {footprint};"
    yield "    default: return make_vector_footprint(1, 1);\n    }\n}"
    list_index = argument_lists.index(format_arguments(routine, make_typed_signature(routine)))
    arguments = f"arguments_{list_index}"
    constants = f"&routines[ROUTINE_{name}], {arguments}, COUNT_OF({arguments})"
    yield f"static int {name}_check(CALL) {{ return find_invalid_argument(call, {constants}); }}"
    yield f"static struct type_combination {name}_combinations[] = {{"
    yield from (
        format_combination(catalog, *pair) for pair in catalog.entry_by_combination[name].items()
    )
    yield "};"


def format_signature(
    routine: Routine, arguments: tuple[Argument, ...], argument_lists: list[str]
) -> str:
    index = argument_lists.index(format_arguments(routine, arguments))
    return f"{{arguments_{index}, {len(arguments)}, unpack_{index}, pack_{index}}}"


def format_routine(routine: Routine, argument_lists: list[str]) -> str:
    name = routine.name
    specs = c_list(format_operand_spec(routine, *pair) for pair in routine.operands.items())
    fields = [
        f"ROUTINE_{name}",
        f'"{name}"',
        routine.level,
        format_signature(routine, make_typed_signature(routine), argument_lists),
        f"(const struct operand_spec[]){{{specs}}}",
        len(routine.operands),
        routine.primary_operand,
        len(routine.operands) - 1,
        f"{name}_combinations",
        f"COUNT_OF({name}_combinations)",
        f"FAMILY_{(routine.family or 'other').upper()}",
        f"SYMMETRY_{(routine.symmetry or 'none').upper()}",
        f"&routines[ROUTINE_{routine.unbatched.name}]" if routine.unbatched else "NULL",
        *(f"{name}_{function}" for function in ("is_empty", "k_extent", "footprint", "check")),
        "NULL",
    ]
    return f"    {{{c_list(fields)}}},"


def format_entry(catalog: Catalog, entry: Entry, argument_lists: list[str]) -> str:
    name = entry.routine.name
    combination_index = list(catalog.entry_by_combination[name]).index(entry.combination)
    fields = [
        f'"{entry.name}"',
        f"&routines[ROUTINE_{name}]",
        format_signature(entry.routine, entry.signature, argument_lists),
        f"&{name}_combinations[{combination_index}]",
        f"VENDOR_{entry.name}",
        entry.is_ilp64,
    ]
    return f"    {{{c_list(fields)}}},"


def generate_table(catalog: Catalog) -> Iterator[str]:
    yield '#include "vendor/library.h"\n#include "call/unrolled.h"'
    yield "#define CALL __attribute__((unused)) const struct call *call"
    argument_lists = list(
        dict.fromkeys(format_arguments(e.routine, e.signature) for e in catalog.entries)
    )
    for index, arguments in enumerate(argument_lists):
        yield from generate_signature(index, arguments)
    for routine in catalog.routines:
        yield from generate_routine_functions(catalog, routine, argument_lists)
    yield "const struct routine routines[ROUTINE_COUNT] = {"
    yield from (format_routine(routine, argument_lists) for routine in catalog.routines)
    yield "};"
    yield "const struct entry entries[ENTRY_COUNT] = {"
    yield from (format_entry(catalog, entry, argument_lists) for entry in catalog.entries)
    yield "};"


def make_operand_indices(routines: Sequence[Routine]) -> dict[str, int]:
    """Returns a constant for each operand's index in a routine (GEMM_BETA). A family (RANK_K_A) and
    unbatched level 3 (LEVEL3_B) also get a constant if the index is the same in all their routines.
    """
    indices: defaultdict[str, set[int]] = defaultdict(set)
    for routine in routines:
        is_level3 = routine.level == 3 and routine.family and not routine.unbatched
        for prefix in filter(None, (routine.name, routine.family, "level3" if is_level3 else "")):
            for index, name in enumerate(routine.operands):
                indices[f"{prefix}_{name}".upper()].add(index)
    return {name: min(values) for name, values in indices.items() if len(values) == 1}


def generate_files(catalog: Catalog) -> dict[str, str]:
    routine_ids = c_list(f"ROUTINE_{routine.name}" for routine in catalog.routines)
    indices = make_operand_indices(catalog.routines)
    return {
        "routine_ids.h": format_c_header(
            "REBLAS_ROUTINE_IDS_H",
            f"enum routine_id {{ {routine_ids}, ROUTINE_COUNT }};",
            f"enum {{ ENTRY_COUNT = {len(catalog.entries)} }};",
            f"enum {{ {c_list(f'{name} = {index}' for name, index in indices.items())} }};",
        ),
        "routines.c": format_c_file(generate_table(catalog)),
    }
