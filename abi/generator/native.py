"""Generates the native API's routines: reblas_routines.h and their entry points."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from .entries import Argument, Catalog, Entry, apply_index_width, make_typed_signature
from .table import Routine
from .text import c_list, format_c_file, format_c_header
from .wrappers import format_raw_arguments

VALUE_TYPES = {
    "trans": "reblas_transpose ",
    "transa": "reblas_transpose ",
    "transb": "reblas_transpose ",
    "uplo": "reblas_fill ",
    "side": "reblas_side ",
    "diag": "reblas_diagonal ",
    "compute": "reblas_compute_type ",
    "info": "int *",
}


@dataclass(frozen=True)
class NativeFunction:
    """A native function. Its `type` selects one of `entries`, or it takes each operand's type."""

    name: str
    routine: Routine
    signature: tuple[Argument, ...]
    entries: tuple[Entry, ...]
    takes_type: bool = True


def list_native_functions(catalog: Catalog, routine: Routine) -> Iterator[NativeFunction]:
    by_variant: dict[str, dict[str, Entry]] = {}
    for combination, entry in catalog.entry_by_combination[routine.name].items():
        if apply_index_width(routine, combination, True) == combination:
            variant = entry.typed.variant if entry.typed else ""
            by_variant.setdefault(variant, {}).setdefault(
                combination.types[routine.primary_operand], entry
            )
    for variant, entries in by_variant.items():
        name = "_".join(filter(None, ("reblas", routine.name, variant)))
        yield NativeFunction(name, routine, make_typed_signature(routine), tuple(entries.values()))
    for entry in catalog.exported:
        if entry.routine is routine and entry.is_ilp64 and entry.signature[-1].name == "algo":
            name = f"reblas_{routine.name}_ex"
            yield NativeFunction(name, routine, entry.signature[:-1], (entry,), takes_type=False)


def format_c_type(routine: Routine, argument: Argument) -> str:
    if argument.kind == "type":
        return "reblas_type "
    if argument.kind != "data":
        return VALUE_TYPES.get(argument.name, "int64_t ")
    operand = routine.operands[argument.name]
    element = {"index": "int64_t", "integer": "int"}.get(operand.kind, "void")
    const = "const " if operand.access == "in" else ""
    return f"{const}{element} *{'const *' if operand.batching == 'pointers' else ''}"


def format_prototype(native: NativeFunction) -> str:
    leading_parameters = ["reblas_context context"] + ["reblas_type type"] * native.takes_type
    parameters = leading_parameters + [
        format_c_type(native.routine, a) + a.name for a in native.signature
    ]
    return f"reblas_status {native.name}({c_list(parameters)})"


def format_declaration(native: NativeFunction) -> str:
    letters = " ".join(
        entry.combination.types[native.routine.primary_operand] for entry in native.entries
    )
    text = textwrap.fill(f"REBLAS_API {format_prototype(native)};", 100, subsequent_indent="    ")
    types = letters if native.takes_type else "Any type combination that cuBLAS supports"
    return f"\n/* {types} */\n{text}"


def format_definition(catalog: Catalog, native: NativeFunction) -> str:
    entries = c_list(catalog.format_reference(entry) for entry in native.entries)
    values = [argument.name for argument in native.signature]
    type_argument, signature_source = "type", f"routines[ROUTINE_{native.routine.name}]"
    if not native.takes_type:
        type_argument, signature_source = (
            "CUDA_R_32F",
            catalog.format_reference(native.entries[0]).removeprefix("&"),
        )
        values.append("CUBLAS_GEMM_DEFAULT")
    signature = f"&{signature_source}.signature"
    return f"""{format_prototype(native)}
{{
    static const struct entry *const by_type[] = {{{entries}, NULL}};
    static const struct native_function native = {{"{native.name}", {signature}, by_type}};
    return dispatch_native(&native, context, {type_argument}, {format_raw_arguments(values)});
}}"""


def generate_files(catalog: Catalog) -> dict[str, str]:
    functions = [
        native for routine in catalog.routines for native in list_native_functions(catalog, routine)
    ]
    return {
        "include/reblas_routines.h": format_c_header(
            "REBLAS_ROUTINES_H",
            "/* Include reblas.h, not this file. Each routine's comment lists its types:",
            " * S, D, C and Z as in BLAS, H for half and B for bfloat16. */",
            map(format_declaration, functions),
            "",
        ),
        "native.c": format_c_file(
            '#include "native_dispatch.h"', (format_definition(catalog, n) for n in functions)
        ),
    }
