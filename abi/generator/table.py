"""The notation of the routine table.

An argument's name gives its meaning: m, n, k, kl, ku and batch are sizes; trans, transa, transb,
uplo, side and diag are flags; incx, lda and stridea are the increment, leading dimension and batch
stride of x or A; alpha and beta are scalars; info is a host integer that cuBLAS writes. Any other
name is an operand of the routine.

Types are letters: S, D, C, Z, H (half), B (bfloat16), I (int32) and L (int64). A type combination
has a letter for each operand, in argument order, then optionally "/" and the execution type.
A typed name is a letter ("S" is Saxpy for the routine axpy), a name that starts with its letter
("Cdotu") or "name:combination". The prefix "real=" adds a separate native function, NAME_real.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

IN, OUT, INOUT = "in", "out", "inout"
SIZES = ("m", "n", "k", "kl", "ku", "batch")
FLAGS = ("trans", "transa", "transb", "uplo", "side", "diag")
REAL_TYPES = {"C": "S", "Z": "D"}


@dataclass(frozen=True)
class Operand:
    """A scalar or array. `footprint` is a C call that describes the accessed elements."""

    access: str
    footprint: str = ""
    kind: str = (
        "element"  # or "real", "index", "integer": selects how its type derives from the routine's
    )
    count: int = 1
    scale: str = ""  # names the scalar whose zero value leaves this operand unread
    optional: bool = False
    broadcasts: bool = False
    batching: str = ""  # "strided" or "pointers"

    @property
    def is_scalar(self) -> bool:
        return not self.footprint


def scalar(
    access: str = IN, kind: str = "element", count: int = 1, optional: bool = False
) -> Operand:
    """Defines a scalar operand. If `optional`, a null pointer means zero."""
    return Operand(access, kind=kind, count=count, optional=optional)


def vector(length: str, access: str = IN, broadcasts: bool = False) -> Operand:
    return Operand(access, f"make_vector_footprint({length}, ld_or_inc)", broadcasts=broadcasts)


def integers(length: str, access: str = IN, optional: bool = False) -> Operand:
    return replace(vector(length, access), kind="integer", optional=optional)


def packed(access: str = IN) -> Operand:
    return Operand(access, "make_packed_footprint(n)")


def general(
    rows: str, columns: str, access: str = IN, transposed: str = "", scale: str = ""
) -> Operand:
    if transposed:
        rows, columns = f"{transposed} ? {columns} : {rows}", f"{transposed} ? {rows} : {columns}"
    return Operand(access, f"make_general_footprint({rows}, {columns}, ld_or_inc)", scale=scale)


def triangle(order: str, access: str = IN) -> Operand:
    return Operand(access, f"make_triangular_footprint({order}, uplo, diag, ld_or_inc)")


def band() -> Operand:
    return Operand(IN, "make_band_footprint(m, n, kl, ku, ld_or_inc)")


def triangular_band() -> Operand:
    return Operand(IN, "make_triangular_band_footprint(n, k, uplo, diag, ld_or_inc)")


@dataclass(frozen=True)
class TypeCombination:
    types: str
    execution: str


@dataclass(frozen=True)
class TypedName:
    name: str
    combination: TypeCombination
    variant: str


@dataclass(frozen=True)
class ExFunction:
    """An Ex function: the routine's arguments, with a type argument after each operand in `typed`
    ("c+s" share one type), and then the arguments in `last`."""

    name: str
    typed: tuple[str, ...]
    last: tuple[str, ...]
    scalars: str  # the default execution type's letter; "" selects that of the first typed name


def ex(name: str, typed: str, last: str = "execution", scalars: str = "") -> ExFunction:
    return ExFunction(name, tuple(typed.split()), tuple(last.split()), scalars)


@dataclass
class Routine:
    name: str
    arguments: list[str]
    operands: dict[str, Operand]
    level: int  # the BLAS level, or 4 for cuBLAS's LAPACK-like routines
    empty: str
    k_extent: str
    family: str
    symmetry: str
    in_place: Mapping[str, str]
    extended: Sequence[ExFunction]
    unbatched: "Routine | None" = None
    typed: list[TypedName] = field(default_factory=list)
    combinations: list[TypeCombination] = field(default_factory=list)

    @property
    def primary_operand(self) -> int:
        """The index of the operand whose type gives the routine its S, D, C or Z prefix."""
        arrays = [i for i, operand in enumerate(self.operands.values()) if not operand.is_scalar]
        return arrays[0] if arrays else 0

    def make_uniform_combination(self, letter: str) -> TypeCombination:
        letters = {"element": letter, "real": REAL_TYPES.get(letter, letter), "integer": "I"}
        return TypeCombination(
            "".join(letters.get(o.kind, "I") for o in self.operands.values()), letter
        )

    def parse_combination(self, text: str) -> TypeCombination:
        types, _, execution = text.partition("/")
        if len(types) != len(self.operands):
            raise ValueError(f"{self.name}: the combination {text} needs a letter for each operand")
        return TypeCombination(types, execution or types[self.primary_operand])

    def add_typed_names(self, names: str, combinations: str, stem: str, suffix: str = "") -> None:
        for text in names.split():
            variant, _, text = text.rpartition("=")
            name, _, letters = text.partition(":")
            combination = (
                self.parse_combination(letters)
                if letters
                else self.make_uniform_combination(name[0])
            )
            self.typed.append(
                TypedName((name if name[1:] else name + stem) + suffix, combination, variant)
            )
        # The native API uses a type's first combination, which for half accumulates in float.
        self.combinations = [
            *map(self.parse_combination, combinations.split()),
            *(typed.combination for typed in self.typed),
        ]


def get_default_scale(operand: Operand, arguments: Sequence[str]) -> str:
    """Inputs are multiplied by alpha, and an output by beta."""
    scale = {IN: "alpha", INOUT: "beta"}.get(operand.access, "")
    return operand.scale or (scale if scale in arguments and not operand.is_scalar else "")


def row(
    name: str,
    arguments: str,
    names: str,
    *,
    level: int,
    operands: Mapping[str, Operand],
    empty: str = "",
    k_extent: str = "1",
    family: str = "",
    symmetry: str = "",
    combinations: str = "",
    in_place: Mapping[str, str] | None = None,
    extended: Sequence[ExFunction] = (),
) -> Routine:
    """Defines one routine.

    empty: the condition for an empty call; by default, that m or n is zero.
    k_extent: the number of multiplications per element of a level-3 routine's output.
    family: the routines that share its operand layout and algorithms (impl/call/routine.h).
    symmetry: the symmetry of its stored triangle, which also restricts a rank update's transposes.
    combinations: the types that only the Ex functions and the native API take.
    in_place: the arguments that legacy and Fortran callers omit, and the replacement for each.
    """
    argument_names = arguments.split()
    all_operands = {"alpha": scalar(), "beta": scalar(), **operands}
    ordered = {
        n: replace(all_operands[n], scale=get_default_scale(all_operands[n], argument_names))
        for n in argument_names
        if n in all_operands
    }
    empty = empty or " || ".join(f"{size} <= 0" for size in ("m", "n") if size in argument_names)
    routine = Routine(
        name,
        argument_names,
        ordered,
        level,
        empty,
        k_extent,
        family,
        symmetry,
        in_place or {},
        extended,
    )
    routine.add_typed_names(names, combinations, name)
    return routine


def batched(
    unbatched: Routine,
    batching: str,
    names: str,
    combinations: str = "",
    extended: Sequence[ExFunction] = (),
) -> Routine:
    """The batched form of `unbatched`, with strided operands or with pointer arrays."""
    strided = batching == "strided"
    arguments = []
    for argument in unbatched.arguments:
        arguments.append(argument)
        if strided and argument.startswith(("inc", "ld")):
            arguments.append("stride" + argument[-1])
    operands = {
        name: o if o.is_scalar or o.kind == "integer" else replace(o, batching=batching)
        for name, o in unbatched.operands.items()
    }
    routine = replace(
        unbatched,
        name=unbatched.name + ("_strided_batched" if strided else "_batched"),
        arguments=[*arguments, "batch"],
        operands=operands,
        # cuBLAS writes a factorization's info even for an empty matrix.
        empty="0" if unbatched.level == 4 else f"{unbatched.empty} || batch <= 0",
        family="gemm_gemv_batched" if unbatched.name.startswith("gem") else unbatched.family,
        extended=extended,
        unbatched=unbatched if unbatched.typed else None,
        typed=[],
    )
    routine.add_typed_names(
        names, combinations, unbatched.name, "StridedBatched" if strided else "Batched"
    )
    return routine
