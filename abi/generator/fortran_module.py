"""Generates the Fortran module from api/fortran/, with a generic procedure for each routine."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .entries import Argument, Catalog
from .fortran_programs import OPTIONAL_ARGUMENTS, format_constants, parse_bindings
from .native import NativeFunction, list_native_functions
from .table import FLAGS
from .text import NOTICE, c_list

TYPES = {
    "S": ("real(c_float)", "REBLAS_R_32F", 4),
    "D": ("real(c_double)", "REBLAS_R_64F", 8),
    "C": ("complex(c_float_complex)", "REBLAS_C_32F", 8),
    "Z": ("complex(c_double_complex)", "REBLAS_C_64F", 16),
}
FLAG_LETTERS = {"uplo": "LlUu", "side": "LlRr", "diag": "NnUu"}
ARRAY_FORMS = {"increment": "AS_VECTOR", "leading": "AS_MATRIX"}
RESIDENT_ACTIONS = ("declare", "to_device", "to_host", "release", "discard")
CONTEXT_SHORT_NAMES = ("set_device", "set_stream", "set_pointer_mode", "synchronize")
ADDRESS = "P"


@dataclass(frozen=True)
class Specific:
    """One specific procedure: a type letter or ADDRESS per operand, and its supported types."""

    letters: str
    supported_types: tuple[str, ...]  # empty means any type

    @property
    def takes_type(self) -> bool:
        return ADDRESS in self.letters


def list_specifics(native: NativeFunction) -> list[Specific]:
    """Lists the overloads: Fortran arrays, addresses with Fortran scalars, and addresses only."""
    routine = native.routine
    if not native.takes_type:
        return [Specific(ADDRESS * len(routine.operands), ())]
    combinations = [
        e.combination.types
        for e in native.entries
        if e.combination.types[routine.primary_operand] in TYPES
    ]
    array_combinations = [] if "batch" in routine.arguments else combinations
    supported_types: dict[str, tuple[str, ...]] = {
        combination: (combination[routine.primary_operand],) for combination in array_combinations
    }
    for combination in combinations:
        pairs = zip(combination, routine.operands.values(), strict=True)
        letters = "".join(letter if o.is_scalar else ADDRESS for letter, o in pairs)
        if letters != combination:
            supported_types[letters] = (
                *supported_types.get(letters, ()),
                combination[routine.primary_operand],
            )
    supported_types[ADDRESS * len(routine.operands)] = ()
    # An index result is an integer for every array type, so its overload accepts half too.
    return [Specific(k, () if set(k) == {ADDRESS, "L"} else v) for k, v in supported_types.items()]


def is_type_code(argument: Argument) -> bool:
    return argument.kind == "type" or argument.name == "compute"


def format_c_declaration(argument: Argument) -> str:
    if argument.kind == "data":
        return "type(c_ptr), value"
    if argument.name == "info":
        return "integer(c_int), intent(out)"
    is_32_bit = argument.name in FLAGS or is_type_code(argument)
    return f"integer({'c_int' if is_32_bit else 'c_int64_t'}), value"


def format_c_interface(native: NativeFunction) -> Iterator[str]:
    leading_names = ["context"] + ["type"] * native.takes_type
    names = c_list([*leading_names, *(argument.name for argument in native.signature)])
    yield f'integer(c_int) function c_{native.name}({names}) bind(c, name="{native.name}")'
    yield "  import\n  type(c_ptr), value :: context"
    yield from ["  integer(c_int), value :: type"] * native.takes_type
    for argument in native.signature:
        yield f"  {format_c_declaration(argument)} :: {argument.name}"
    yield "end function"


class Procedure:
    """Collects the lines of one specific procedure."""

    def __init__(self, native: NativeFunction, specific: Specific) -> None:
        self.native, self.specific = native, specific
        self.name = f"{native.name.removeprefix('reblas_')}_{specific.letters.lower()}"
        self.letters = dict(zip(native.routine.operands, specific.letters, strict=True))
        self.declarations: list[str] = []
        self.setup_lines = ["code = REBLAS_SUCCESS"]
        self.cleanup_lines: list[str] = []
        self.values = [self.add_argument(argument) for argument in native.signature]

    def is_fortran_array(self, operand: str) -> bool:
        return (
            self.letters[operand] != ADDRESS and not self.native.routine.operands[operand].is_scalar
        )

    def add_argument(self, argument: Argument) -> str:
        """Declares the dummy argument for `argument`, and returns the expression passed to C."""
        name = argument.name
        if name in FLAGS:
            self.declarations.append(f"character(len=*), intent(in) :: {name}")
            return f'parse_flag({name}, "{FLAG_LETTERS.get(name, "NnTtCc")}")'
        if argument.kind == "data":
            return self.add_operand(name)
        if name == "info" or argument.kind == "stride" or is_type_code(argument):
            declared = format_c_declaration(argument).replace("value", "intent(in)")
            self.declarations.append(f"{declared} :: {name}")
            return name
        self.declarations.append(f"integer, intent(in) :: {name}")
        if argument.operand and self.is_fortran_array(argument.operand):
            return f"{argument.operand}_view%stride"
        return f"int({name}, c_int64_t)"

    def add_operand(self, name: str) -> str:
        operand, letter = self.native.routine.operands[name], self.letters[name]
        if letter == ADDRESS:
            self.declarations.append(f"type(c_ptr), intent(in) :: {name}")
            return name
        if letter == "L":
            self.declarations.append(f"integer, intent(out) :: {name}")
            self.declarations.append("integer(c_int64_t), target :: position")
            self.setup_lines.append("position = 0")
            self.cleanup_lines.append(f"{name} = int(position)")
            return "c_loc(position)"
        # Outputs are inout: elements keep their values if the call fails or a stride skips them.
        declared = (
            f"{TYPES[letter][0]}, intent({'in' if operand.access == 'in' else 'inout'}), target"
        )
        if operand.is_scalar:
            self.declarations.append(f"{declared} :: {name}{'(5)' if operand.count > 1 else ''}")
            return f"c_loc({name})"
        self.declarations += [
            f"{declared} :: {name}(..)",
            f"type(array_view), target :: {name}_view",
        ]
        strides = [a for a in self.native.signature if a.operand == name and a.kind != "data"]
        layout = (
            f"{ARRAY_FORMS[strides[0].kind]}, {strides[0].name}" if strides else "AS_CONTIGUOUS, 1"
        )
        self.setup_lines.append(
            f"call open_view_{letter.lower()}({name}_view, {name}, {layout}, code)"
        )
        if operand.access != "in":
            self.cleanup_lines.append(f"call close_view_{letter.lower()}({name}_view, {name})")
        return f"{name}_view%address"

    def format_lines(self) -> Iterator[str]:
        supported_types = [TYPES[letter][1] for letter in self.specific.supported_types]
        takes_type = self.specific.takes_type and self.native.takes_type
        names = ["type"] * takes_type + [a.name for a in self.native.signature]
        body = ["integer, intent(in) :: type"] * takes_type + self.declarations
        body += [*OPTIONAL_ARGUMENTS, "integer(c_int) :: code", *self.setup_lines]
        if takes_type and supported_types:
            rejection = 'reject_argument("the kind of the scalars does not match type")'
            body.append(f"if (all(type /= [{c_list(supported_types)}])) code = {rejection}")
        types = [
            f"int({name}, c_int)" for name in (["type"] if takes_type else supported_types[:1])
        ]
        values = c_list(["resolve_context(context)", *types, *self.values])
        body.append(f"if (code == REBLAS_SUCCESS) code = c_{self.native.name}({values})")
        body += [*self.cleanup_lines, "call report_status(code, status)"]
        yield f"subroutine {self.name}({c_list([*names, 'context', 'status'])})"
        yield from (f"  {line}" for line in body)
        yield "end subroutine\n"


def format_generic(name: str, procedures: list[str]) -> Iterator[str]:
    yield f"public :: {name}\ninterface {name}"
    yield f"  module procedure {c_list(procedures)}"
    yield "end interface"


def format_resident_procedure(action: str, letter: str) -> Iterator[str]:
    has_intent = action == "declare"
    yield f"subroutine {action}_{letter.lower()}(x, {'intent, ' * has_intent}context, status)"
    yield f"  {TYPES[letter][0]}, target :: x(..)"
    yield from ["  integer, intent(in) :: intent"] * has_intent
    yield from (f"  {line}" for line in OPTIONAL_ARGUMENTS)
    intent = "intent" if has_intent else "0"
    yield f'  call apply_resident_action_{letter.lower()}("{action}", x, {intent}, context, status)'
    yield "end subroutine\n"


def wrap_lines(parts: list[str]) -> str:
    """Indents the lines, and splits long ones after a comma with a continuation."""
    lines = []
    for line in "\n".join(parts).split("\n"):
        segments = textwrap.wrap(
            line.replace(" ", "~").replace(",~", ", "), 110, break_long_words=False
        )
        lines.append(("  " + " &\n      ".join(segments).replace("~", " ")).rstrip())
    return "\n".join(lines)


def generate_files(catalog: Catalog, api: Path) -> dict[str, str]:
    templates = api / "fortran"
    headers = "".join(
        (api / "include" / name).read_text(encoding="ascii")
        for name in ("reblas.h", "reblas_build.h", "reblas_programs.h")
    )
    declarations = list(format_constants(headers))
    procedures: list[str] = []
    for binding in parse_bindings(headers):
        declarations += ["interface", *binding.format_interface(), "end interface"]
        action = binding.name.removeprefix("reblas_resident_")
        if action in RESIDENT_ACTIONS:
            names = [f"{action}_{letter.lower()}" for letter in (ADDRESS, *TYPES)]
            declarations += format_generic(binding.name, names)
            procedures += binding.format_subroutine(names[0])
            procedures += (
                line for letter in TYPES for line in format_resident_procedure(action, letter)
            )
        else:
            declarations.append(f"public :: {binding.name}")
            procedures += binding.format_subroutine(binding.name)
    for name in CONTEXT_SHORT_NAMES:
        declarations += format_generic(f"reblas_{name}", [f"reblas_context_{name}"])
    for routine in catalog.routines:
        for native in list_native_functions(catalog, routine):
            overloads = [Procedure(native, specific) for specific in list_specifics(native)]
            declarations += ["interface", *format_c_interface(native), "end interface"]
            declarations += format_generic(native.name, [procedure.name for procedure in overloads])
            procedures += (line for procedure in overloads for line in procedure.format_lines())
    arrays = (templates / "arrays.f90.in").read_text(encoding="ascii")
    typed = "\n".join(
        arrays.replace("@L@", letter.lower()).replace("@TYPE@", name).replace("@BYTES@", str(size))
        for letter, (name, _, size) in TYPES.items()
    )
    module = (templates / "reblas.f90.in").read_text(encoding="ascii")
    module = module.replace("@DECLARATIONS@", wrap_lines(declarations))
    module = module.replace("@PROCEDURES@", f"{typed}\n{wrap_lines(procedures)}")
    return {"include/reblas.f90": f"! {NOTICE}\n{module}"}
