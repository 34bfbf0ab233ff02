"""Expands the routine table into the functions of cuBLAS's v2 interface."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from .symbols import Symbol
from .table import FLAGS, SIZES, ExFunction, Routine, TypeCombination, TypedName

PARAMETERS = (*SIZES, *FLAGS, "execution", "compute", "algo", "info")


@dataclass(frozen=True)
class Argument:
    name: str
    kind: str  # an enum argument_kind, in lower case
    operand: str = ""

    @property
    def is_size(self) -> bool:
        """Whether the argument is 32-bit in LP64 functions and 64-bit in ILP64 ones."""
        return self.kind in ("increment", "leading") or self.name in SIZES


def parse_argument(routine: Routine, name: str) -> Argument:
    if name in PARAMETERS:
        return Argument(name, "value")
    if name in routine.operands:
        return Argument(name, "data", name)
    for prefix, kind in (("inc", "increment"), ("ld", "leading"), ("stride", "stride")):
        for operand in routine.operands:
            if name == prefix + operand.lower():
                return Argument(name, kind, operand)
    raise ValueError(f"{routine.name}: the argument {name} is neither a size nor of an operand")


def make_typed_signature(routine: Routine) -> tuple[Argument, ...]:
    return tuple(parse_argument(routine, name) for name in routine.arguments)


def make_extended_signature(routine: Routine, extended: ExFunction) -> tuple[Argument, ...]:
    kinds = {t.split("+")[-1]: "shared_type" if "+" in t else "type" for t in extended.typed}
    arguments = []
    for argument in make_typed_signature(routine):
        arguments.append(argument)
        if argument.name in kinds:
            arguments.append(Argument(argument.name + "type", kinds[argument.name], argument.name))
    return (*arguments, *(Argument(name, "value") for name in extended.last))


def apply_index_width(
    routine: Routine, combination: TypeCombination, is_ilp64: bool
) -> TypeCombination:
    """Gives an index result the integer width of the function's sizes."""
    has_index = any(operand.kind == "index" for operand in routine.operands.values())
    return (
        replace(combination, types=combination.types.replace("I", "L"))
        if is_ilp64 and has_index
        else combination
    )


@dataclass(frozen=True, eq=False)
class Entry:
    """A struct entry of the core."""

    name: str
    routine: Routine
    signature: tuple[Argument, ...]
    combination: TypeCombination
    is_ilp64: bool
    typed: TypedName | None


class Catalog:
    """The exported entries, then an entry per type combination that only Ex functions accept."""

    def __init__(self, routines: Sequence[Routine], symbols: Mapping[str, Symbol]) -> None:
        self.routines = routines
        self.symbols = symbols
        self.exported = [entry for routine in routines for entry in self._expand_routine(routine)]
        self.entries = list(self.exported)
        self.entry_by_combination = {
            routine.name: {
                combination: self._find_entry(routine, combination)
                for combination in self._list_combinations(routine)
            }
            for routine in routines
        }
        self._indices = {entry: i for i, entry in enumerate(self.entries)}

    def format_reference(self, entry: Entry) -> str:
        return f"&entries[{self._indices[entry]}]"

    def get_legacy_name(self, entry: Entry) -> str | None:
        """The entry's name in cublas.h, whose routines are those of the reference BLAS."""
        symbol = self.symbols.get(f"cublas{entry.typed.name}") if entry.typed else None
        return symbol.name if symbol and symbol.header == "cublas.h" else None

    def _expand_routine(self, routine: Routine) -> list[Entry]:
        lp64_entries = []
        for typed in routine.typed:
            name = f"cublas{typed.name}"
            name += "_v2" if f"{name}_v2" in self.symbols else ""
            lp64_entries.append(
                Entry(name, routine, make_typed_signature(routine), typed.combination, False, typed)
            )
        for extended in routine.extended:
            combination = next(
                t.combination
                for t in routine.typed
                if t.combination.execution.startswith(extended.scalars)
            )
            signature = make_extended_signature(routine, extended)
            lp64_entries.append(
                Entry(f"cublas{extended.name}", routine, signature, combination, False, None)
            )
        for entry in lp64_entries:
            if entry.name not in self.symbols:
                raise ValueError(f"{routine.name}: cuBLAS has no {entry.name}")
        return lp64_entries + [
            replace(
                e,
                name=f"{e.name}_64",
                combination=apply_index_width(routine, e.combination, True),
                is_ilp64=True,
            )
            for e in lp64_entries
            if f"{e.name}_64" in self.symbols
        ]

    @staticmethod
    def _list_combinations(routine: Routine) -> list[TypeCombination]:
        combinations = [
            apply_index_width(routine, combination, is_ilp64)
            for is_ilp64 in (True, False)
            for combination in routine.combinations
        ]
        return list(dict.fromkeys(combinations))

    def _find_entry(self, routine: Routine, combination: TypeCombination) -> Entry:
        fits_ilp64 = apply_index_width(routine, combination, True) == combination
        candidates = [
            e for e in self.exported if e.routine is routine and (fits_ilp64 or not e.is_ilp64)
        ]
        candidates.sort(key=lambda entry: not entry.is_ilp64)
        for entry in candidates:
            if entry.typed and entry.combination == combination:
                return entry
        self.entries.append(
            replace(next(e for e in candidates if not e.typed), combination=combination)
        )
        return self.entries[-1]
