"""The level-3 symbols of Fortran BLAS and CBLAS, and the shims that export them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from libraries.host_blas import HOST_BLAS

from .entries import Catalog, Entry
from .exports import Shim, Slot, get_dependency_soname
from .symbols import Symbol
from .text import c_list, format_c_file

ROUTINES = ("gemm", "symm", "hemm", "syrk", "herk", "syr2k", "her2k", "trmm", "trsm")

# Maps the format of each symbol to the format of the Fortran symbols in the same library.
INTERPOSER_FORMATS = {
    "{}_": "{}_",
    "{}_64_": "{}_64_",
    "scipy_{}_": "scipy_{}_",
    "scipy_{}_64_": "scipy_{}_64_",
    "cblas_{}": "{}_",
    "cblas_{}64_": "{}_64_",
    "cblas_{}_64": "{}_64_",
    "scipy_cblas_{}": "scipy_{}_",
    "scipy_cblas_{}64_": "scipy_{}_64_",
}
# Only NVBLAS has symbols without an underscore, which may collide with a program's own functions.
FORMATS = INTERPOSER_FORMATS | {"{}": "{}"}


@dataclass(frozen=True)
class BlasSymbol:
    """A struct blas_symbol of the core."""

    name: str
    routine: str
    entry: Entry
    probe_name: str
    gemm_name: str

    @property
    def is_cblas(self) -> bool:
        return "cblas" in self.name

    def get_size_indices(self) -> list[int]:
        """Returns the argument indices of m, n and k. k's index is -1 if `side` selects k."""
        arguments = self.entry.routine.arguments
        sizes = ("m" if "m" in arguments else "n", "n", "k")
        return [arguments.index(s) + self.is_cblas if s in arguments else -1 for s in sizes]


def list_symbols(catalog: Catalog) -> list[BlasSymbol]:
    blas_symbols = []
    for entry in catalog.exported:
        legacy_name = catalog.get_legacy_name(entry)
        if legacy_name and entry.is_ilp64 and entry.routine.name in ROUTINES:
            routine = legacy_name.removeprefix("cublas").lower()
            blas_symbols += [
                BlasSymbol(
                    name.format(routine),
                    routine,
                    entry,
                    fortran_name.format("isamax"),
                    name.format(f"{routine[0]}gemm"),
                )
                for name, fortran_name in FORMATS.items()
            ]
    return blas_symbols


def make_slots(names: Iterable[str]) -> dict[str, Slot]:
    return {"dlclose": Slot("dlclose", HOST_BLAS, "interpose_dlclose", is_direct=True)} | {
        name: Slot(name, HOST_BLAS, f"blas_symbol_{name}", trampoline="blas_trampoline")
        for name in names
    }


def make_shims(
    blas_symbols: Sequence[BlasSymbol], symbols: Mapping[str, Symbol], cuda_major: int
) -> Iterator[Shim]:
    interposed = (symbol.name for symbol in blas_symbols if symbol.name != symbol.routine)
    yield Shim(HOST_BLAS.interposer, HOST_BLAS, make_slots(interposed))
    exports = [symbol for symbol in symbols.values() if symbol.library is HOST_BLAS]
    for release in HOST_BLAS.list_replaced_releases(cuda_major):
        slots = make_slots(symbol.name for symbol in exports if release.suffix in symbol.suffixes)
        needed_soname = get_dependency_soname(HOST_BLAS, release, cuda_major)
        yield Shim(HOST_BLAS.format_soname(release), HOST_BLAS, slots, release, needed_soname)


def format_symbol(catalog: Catalog, symbol: BlasSymbol) -> str:
    fields = [
        f'"{symbol.name}"',
        f'"{symbol.routine}"',
        f'"{symbol.probe_name}"',
        catalog.format_reference(symbol.entry),
        f"{{{c_list(symbol.get_size_indices())}}}",
        symbol.is_cblas,
        "64" in symbol.name,
        f"&blas_symbol_{symbol.routine}_" if symbol.name == symbol.routine else "NULL",
        f"&blas_symbol_{symbol.gemm_name}",
        "NULL",
    ]
    return f"struct blas_symbol blas_symbol_{symbol.name} = {{{c_list(fields)}}};"


def generate_files(catalog: Catalog, blas_symbols: Sequence[BlasSymbol]) -> dict[str, str]:
    # Each definition may refer to the gemm symbol of its type.
    ordered_symbols = sorted(blas_symbols, key=lambda symbol: "gemm" not in symbol.routine)
    definitions = (format_symbol(catalog, symbol) for symbol in ordered_symbols)
    return {"blas_symbols.c": format_c_file('#include "host_blas/blas_bindings.h"', definitions)}
