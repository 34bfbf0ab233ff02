"""The entry points of cuBLAS's interfaces: v2, legacy, and thunking and non-thunking Fortran."""

from collections.abc import Iterator
from dataclasses import dataclass

from .core import DATA_TYPES
from .entries import Argument, Catalog, Entry
from .selection import format_no_kernel_conditions
from .table import FLAGS
from .text import c_list, format_c_file

HEADERS = (
    "blas/rule_table.h",
    "call/flags.h",
    "cublas/legacy.h",
    "cublas/v2.h",
    "cublas/xt.h",
    "dispatch/fast_path.h",
    "vendor/library.h",
)
C_TYPES = {"S": "float", "D": "double", "C": "cuComplex", "Z": "cuDoubleComplex", "I": "int"}


@dataclass(frozen=True)
class Function:
    """An entry point in the core library that a shim's export jumps to."""

    interface: str  # "cublas", "fortran" or "thunking"
    symbol: str
    name: str
    text: str
    result_convention: str = "value"  # or "hidden" (first argument), or "double" (for a float)


def format_raw_arguments(values: list[str]) -> str:
    return f"(const raw_argument[]){{{c_list(f'(raw_argument){value}' for value in values)}}}"


def format_v2_type(entry: Entry, argument: Argument) -> str:
    if argument.kind == "data" or argument.name == "info":
        return "void *"
    return (
        "int64_t " if argument.kind == "stride" or (argument.is_size and entry.is_ilp64) else "int "
    )


def format_fast_path(entry: Entry) -> str:
    """Forwards a call directly to cuBLAS if it selects no built-in kernel and needs no staging."""
    routine = entry.routine
    names = [argument.name for argument in entry.signature]
    data_type = (
        "Atype"
        if "Atype" in names
        else DATA_TYPES[entry.combination.types[routine.primary_operand]]
    )
    conditions = format_no_kernel_conditions(routine, data_type, "compute" in names)
    if conditions is None:
        return ""
    conditions += ["compute >= CUBLAS_COMPUTE_16F"] if "compute" in names else []
    scalars = [name for name, operand in routine.operands.items() if operand.is_scalar]
    pointers = scalars + [name for name in routine.operands if name not in scalars]
    counts = f"{len(scalars)}, {len(pointers)}"
    conditions.append(f"can_forward_directly(handle, {counts}, (void *[]){{{c_list(pointers)}}})")
    function = f"((__typeof__(&v2_{entry.name}))vendor_functions[VENDOR_{entry.name}])"
    return f"if ({' && '.join(conditions)}) return {function}(handle, {c_list(names)});\n"


def make_v2_function(catalog: Catalog, entry: Entry) -> Function:
    parameters = c_list(format_v2_type(entry, a) + a.name for a in entry.signature)
    values = format_raw_arguments([argument.name for argument in entry.signature])
    text = (
        f"cublasStatus_t v2_{entry.name}(cublasHandle_t handle, {parameters})\n{{ "
        f"{format_fast_path(entry)}"
        f"return dispatch_v2_call({catalog.format_reference(entry)}, handle, {values}); }}"
    )
    return Function("cublas", entry.name, f"v2_{entry.name}", text)


def make_xt_function(catalog: Catalog, entry: Entry, symbol: str) -> Function:
    """A cublasXt function has the parameters of the 64-bit v2 function."""
    parameters = c_list(format_v2_type(entry, a) + a.name for a in entry.signature)
    values = format_raw_arguments([argument.name for argument in entry.signature])
    arguments = f"{catalog.format_reference(entry)}, VENDOR_{symbol}, handle, {values}"
    prototype = f"cublasStatus_t xt_{symbol}(void *handle, {parameters})"
    text = f"{prototype}\n{{ return dispatch_xt_call({arguments}); }}"
    return Function("cublas", symbol, f"xt_{symbol}", text)


def format_legacy_argument(entry: Entry, argument: Argument, interface: str) -> tuple[str, str]:
    """An argument's declaration in a legacy or Fortran function, and its value for the core."""
    name = argument.name
    by_value = interface == "cublas"
    declarator, value = (name, name) if by_value else (f"const *{name}", f"*{name}")
    if name in FLAGS:
        return f"char {declarator}", f"parse_{name.removesuffix('a').removesuffix('b')}({value})"
    if argument.kind != "data":
        return f"int {declarator}", value
    operand = entry.routine.operands[name]
    if not operand.is_scalar:
        if interface == "fortran":
            return f"void *const *{name}", f"*{name}"
        return f"void *{name}", name
    letter = entry.combination.types[list(entry.routine.operands).index(name)]
    # In the legacy and Fortran interfaces, complex rotg must not modify b.
    preserves_b = entry.routine.name == "rotg" and name == "b" and letter in "CZ"
    is_input_scalar = (
        operand.access == "in" and operand.count == 1 and entry.routine.name != "rotmg"
    )
    c_type = C_TYPES[letter]
    if by_value and (preserves_b or is_input_scalar):
        return f"{c_type} {name}", f"&{name}"
    if preserves_b:
        # Fortran aligns a complex variable only to the size of its real part.
        return f"void *{name}", f"memcpy(&({c_type}){{0}}, {name}, sizeof({c_type}))"
    return f"void *{name}", name


def make_legacy_functions(catalog: Catalog, entry: Entry, interface: str) -> Iterator[Function]:
    symbol = catalog.get_legacy_name(entry) or ""
    if interface != "cublas":
        symbol = f"cublas_{symbol.removeprefix('cublas').lower()}_"
    omitted = entry.routine.in_place
    arguments = {
        argument.name: format_legacy_argument(entry, argument, interface)
        for argument in entry.signature
        if argument.name not in omitted and argument.name != "result"
    }
    parameters = c_list(declaration for declaration, _ in arguments.values())
    values = [
        "&result" if a.name == "result" else arguments[omitted.get(a.name, a.name)][1]
        for a in entry.signature
    ]
    dispatcher = "dispatch_thunking_call" if interface == "thunking" else "dispatch_legacy_call"
    entry_reference = catalog.format_reference(entry)
    call = f'{dispatcher}({entry_reference}, "{symbol}", {format_raw_arguments(values)});'
    name = f"{interface}_{symbol}"
    if "result" not in entry.routine.operands:
        yield Function(interface, symbol, name, f"void {name}({parameters})\n{{ {call} }}")
        return
    result = C_TYPES[entry.combination.types[-1]]
    body = f"{result} result = {{0}}; {call}"
    text = f"{result} {name}({parameters})\n{{ {body} return result; }}"
    yield Function(interface, symbol, name, text)
    if interface != "cublas" and entry.combination.types[-1] in "CZ":
        # Fortran aligns a complex variable only to the size of its real part.
        body += " memcpy(hidden, &result, sizeof result);"
        text = f"void {name}hidden(void *hidden, {parameters})\n{{ {body} }}"
        yield Function(interface, symbol, f"{name}hidden", text, "hidden")
    if interface != "cublas" and result == "float":
        text = f"double {name}double({parameters})\n{{ {body} return result; }}"
        yield Function(interface, symbol, f"{name}double", text, "double")


def make_functions(catalog: Catalog) -> list[Function]:
    all_functions = [make_v2_function(catalog, entry) for entry in catalog.exported]
    for entry in catalog.exported:
        if entry.is_ilp64 and entry.typed and f"cublasXt{entry.typed.name}" in catalog.symbols:
            all_functions.append(make_xt_function(catalog, entry, f"cublasXt{entry.typed.name}"))
    for interface in ("cublas", "fortran", "thunking"):
        for entry in catalog.exported:
            if catalog.get_legacy_name(entry) and not entry.is_ilp64:
                all_functions += make_legacy_functions(catalog, entry, interface)
    return all_functions


def generate_files(all_functions: list[Function]) -> dict[str, str]:
    includes = (f'#include "{header}"' for header in HEADERS)
    return {"wrappers.c": format_c_file(includes, (f.text for f in all_functions))}
