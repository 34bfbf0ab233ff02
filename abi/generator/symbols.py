"""Reads the export lists in abi/libraries/."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .descriptor import Library


@dataclass(frozen=True)
class Symbol:
    name: str
    library: Library
    suffixes: tuple[str, ...]  # of the sonames that export it
    header: str

    @property
    def is_private(self) -> bool:
        return self.library.is_private_dependency and self.header == "-"

    @property
    def is_forwarded(self) -> bool:
        """Whether the symbol has an entry in the core's vendor_functions."""
        return bool(self.library.status_codes) and not self.is_private


def read_export_list(directory: Path, library: Library) -> Iterator[Symbol]:
    path = directory / f"{library.name}.tsv"
    lines = path.read_text(encoding="utf-8").splitlines()
    known_suffixes = [release.suffix for release in library.releases]
    for line in [line for line in lines if not line.startswith("#")][1:]:
        name, sonames, header = line.split("\t")
        suffixes = tuple(sonames.split(","))
        if not set(suffixes) <= set(known_suffixes):
            raise ValueError(f"{path}: {name} has sonames {sonames}, expected {known_suffixes}")
        yield Symbol(name, library, suffixes, header)


def read_symbols(directory: Path, libraries: Iterable[Library]) -> dict[str, Symbol]:
    """Returns the symbols by name. Each library's symbols are consecutive."""
    return {s.name: s for library in libraries for s in read_export_list(directory, library)}
