"""Generates the Fortran module's constants and non-BLAS procedures from the C headers."""

import re
from collections.abc import Iterator

from .text import c_list

OPTIONAL_ARGUMENTS = [
    "type(c_ptr), intent(in), optional :: context",
    "integer, intent(out), optional :: status",
]
HANDLE_TYPES = (
    "reblas_build",
    "reblas_context",
    "reblas_fragment",
    "reblas_program",
    "reblas_tensor",
)
NULLABLE_PARAMETERS = {"value", "names", "transform", "combine", "identity", "tensors"}


def strip_comments(header: str) -> str:
    return re.sub(r"/\*.*?\*/", "", header, flags=re.DOTALL)


def format_constants(header: str) -> Iterator[str]:
    for name, value in re.findall(r"\b(REBLAS_\w+) = (-?\w+)", strip_comments(header)):
        yield f"integer, parameter, public :: {name} = {value}"


class Binding:
    """The interface of one C function, and the subroutine that wraps it for Fortran callers."""

    def __init__(self, name: str, parameters: str) -> None:
        self.name = name
        self.c_names: list[str] = []
        self.c_declarations: list[str] = []
        self.dummy_names: list[str] = []
        self.declarations: list[str] = []
        self.actual_arguments: list[str] = []
        self.setup_lines: list[str] = []
        self.cleanup_lines: list[str] = []
        pairs = re.findall(r"\s*([^,]*?)\s*(\w+)\s*(?:,|$)", parameters)
        for c_type, parameter in pairs:
            # `status` is reserved for every subroutine's optional result argument.
            self.add_parameter(
                " ".join(c_type.split()), "code" if parameter == "status" else parameter
            )

    def add_c_argument(self, c_declaration: str, name: str, value: str) -> None:
        self.c_names.append(name)
        self.c_declarations.append(c_declaration.replace("@", name))
        self.actual_arguments.append(value)

    def add_dummy_argument(self, declaration: str, name: str) -> None:
        self.dummy_names.append(name)
        self.declarations.append(declaration.replace("@", name))

    def add_string(self, name: str) -> None:
        optional = ", optional" * (name in NULLABLE_PARAMETERS)
        self.add_dummy_argument(f"character(len=*), intent(in){optional} :: @", name)
        self.add_c_argument(
            f"character(kind=c_char), intent(in){optional} :: @(*)", name, f"{name}_text"
        )
        self.declarations.append(f"character(len=:, kind=c_char), allocatable :: {name}_text")
        condition = f"if (present({name})) " * bool(optional)
        self.setup_lines.append(f"{condition}{name}_text = trim({name})//c_null_char")

    def add_addresses(self, name: str) -> None:
        optional = ", optional" * (name in NULLABLE_PARAMETERS)
        self.add_dummy_argument(f"type(c_ptr), intent(in), contiguous{optional} :: @(:)", name)
        self.add_c_argument(f"type(c_ptr), intent(in){optional} :: @(*)", name, name)
        self.declarations.append("integer(c_int) :: count")
        condition = f"if (present({name})) " * bool(optional)
        self.setup_lines += ["count = 0", f"{condition}count = size({name})"]

    def add_parameter(self, c_type: str, name: str) -> None:
        if c_type == "reblas_context":
            self.add_c_argument("type(c_ptr), value :: @", name, "resolve_context(context)")
        elif name == "count":
            self.add_c_argument("integer(c_int), value :: @", name, name)
        elif c_type in ("const void *const *", "const reblas_tensor *"):
            self.add_addresses(name)
        elif c_type == "const char *":
            self.add_string(name)
        elif c_type == "const char **":
            self.add_dummy_argument("character(len=:), allocatable, intent(out) :: @", name)
            self.add_c_argument("type(c_ptr), intent(inout) :: @", name, "address")
            self.declarations.append("type(c_ptr) :: address")
            self.cleanup_lines.append(
                f"if (c_status == REBLAS_SUCCESS) {name} = convert_c_string(address)"
            )
        elif c_type == "reblas_listener":
            self.add_dummy_argument("type(c_funptr), intent(in) :: @", name)
            self.add_c_argument("type(c_funptr), value :: @", name, name)
        elif c_type == "reblas_transpose":
            self.add_dummy_argument("character(len=*), intent(in) :: @", name)
            self.add_c_argument("integer(c_int), value :: @", name, f'parse_flag({name}, "NnTtCc")')
        else:
            self.add_numeric_or_handle(c_type, name)

    def add_numeric_or_handle(self, c_type: str, name: str) -> None:
        base = c_type.removeprefix("const ").removesuffix("*").strip()
        is_address = base in HANDLE_TYPES or base.startswith("void")
        kind = "integer(c_int64_t)" if base == "int64_t" else "integer(c_int)"
        kind = "type(c_ptr)" if is_address else kind
        if base == "void" or not c_type.endswith("*"):
            self.add_dummy_argument(f"{kind}, intent(in) :: @", name)
            self.add_c_argument(f"{kind}, value :: @", name, name)
            return
        intent = "in" if c_type == "const int64_t *" else "out"
        is_array = intent == "in" or name == "moved"
        declaration = f"{kind}, intent({intent}){', optional' * is_array} :: @{'(*)' * is_array}"
        self.add_dummy_argument(declaration, name)
        self.add_c_argument(declaration, name, name)

    def format_interface(self) -> Iterator[str]:
        names = c_list(self.c_names)
        yield f'integer(c_int) function c_{self.name}({names}) bind(c, name="{self.name}")'
        yield from (f"  {line}" for line in ["import", *self.c_declarations])
        yield "end function"

    def format_subroutine(self, name: str) -> Iterator[str]:
        optional = ["context", "status"][
            ("resolve_context(context)" not in self.actual_arguments) :
        ]
        yield f"subroutine {name}({c_list([*self.dummy_names, *optional])})"
        body = [*self.declarations, *OPTIONAL_ARGUMENTS[-len(optional) :]]
        body += ["integer(c_int) :: c_status", *self.setup_lines]
        body.append(f"c_status = c_{self.name}({c_list(self.actual_arguments)})")
        yield from (
            f"  {line}"
            for line in [*body, *self.cleanup_lines, "call report_status(c_status, status)"]
        )
        yield "end subroutine\n"


def parse_bindings(header: str) -> list[Binding]:
    prototypes = re.findall(
        r"reblas_status (reblas_\w+)\((.*?)\);", strip_comments(header), re.DOTALL
    )
    return [Binding(name, parameters) for name, parameters in prototypes]
